package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.bind.PartAssignments;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.scheme.BoundTests;
import dev.blindfold.sql.scheme.Candidates;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserType;
import dev.blindfold.values.UserTypes;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites expressions. Only the nodes that {@link #operand} lists can take encrypted operands; any other has its
 * operands rewritten as plain, which throws for one that is not. So a node that nobody thought of cannot slip through.
 */
final class ExpressionRewriter {
    private final Rewriter rewriter;

    /** For each enclosing grouped query, what its encrypted grouping keys are outside aggregates. */
    private final Deque<Map<Expr, Operand>> groups = new ArrayDeque<>();

    private final Deque<Query.Select> selects = new ArrayDeque<>();

    ExpressionRewriter(Rewriter rewriter) {
        this.rewriter = rewriter;
    }

    Operand operand(Expr expr) {
        for (Map<Expr, Operand> keys : groups) {
            if (!keys.isEmpty() && keys.containsKey(expr)) {
                return keys.get(expr);
            }
        }
        if (rewriter.effects().isConstant(expr)) {
            return new Operand.Constant(expr);
        }
        requireNoPartAssignment(expr);
        EncryptedColumn drawnFor =
                expr instanceof Expr.Call ? rewriter.secrets().reason(expr) : null;
        if (drawnFor != null) {
            throw Obstacle.of(drawnFor, "drawing a random value", null);
        }
        Operand special = switch (expr) {
            case Expr.Column it -> rewriter.column(it);
            case Expr.Star it -> wholeRow(it);
            case Expr.Cast it -> cast(it);
            case Expr.Operator it
            when Comparisons.isComparison(it) -> new Operand.Plain(new Comparisons(rewriter).operator(it));
            case Expr.Operator it -> new Operators(rewriter).rewrite(it);
            case Expr.Quantified it -> new Operand.Plain(new Comparisons(rewriter).quantified(it));
            case Expr.Form it -> form(it);
            case Expr.Call it
            when !Candidates.testsOf(it).isEmpty() ->
                new Operand.Plain(new Filters(rewriter).candidates(it.arguments()));
            case Expr.Call it
            when BoundTests.isNarrowing(it) ->
                new Operand.Plain(rewriter.boundReads().trusting(() -> condition(BoundTests.testOf(it))));
            case Expr.Call it when BucketWindow.isTest(it) -> new Operand.Plain(BucketWindow.rewrite(it, rewriter));
            case Expr.Call it -> new Calls(rewriter).rewrite(it);
            case Expr.Subquery it -> new Subqueries(rewriter).rewrite(it);
            default -> null;
        };
        return special != null ? special : new Operand.Plain(withPlainOperands(expr, "this expression"));
    }

    List<Operand> operands(List<Expr> exprs) {
        return Lists.map(exprs, this::operand);
    }

    Expr plain(Expr expr, String operation) {
        return plain(operand(expr), operation);
    }

    Expr plain(Operand operand, String operation) {
        return plain(operand, operation, null);
    }

    /** The operand in the clear; the capability is the one that would make that unnecessary. */
    Expr plain(Operand operand, String operation, @Nullable Capability needed) {
        return switch (operand) {
            case Operand.Plain it -> it.expr();
            case Operand.Constant it -> plainConstant(it.expr(), operation);
            case Operand.Encrypted it -> throw Obstacle.of(it.column(), operation, needed);
            case Operand.Folded it ->
                throw Obstacle.of(it.column(), it.facet().name().toLowerCase(Locale.ROOT) + "()", null);
            case Operand.Computed it -> throw Obstacle.of(it.column(), operation + " over " + it.operation(), null);
        };
    }

    /** A truth value, which an encrypted boolean gives by comparison with true. */
    Expr condition(Expr expr) {
        Operand operand = operand(expr);
        if (operand instanceof Operand.Encrypted it && it.type().is(SqlType.BOOLEAN)) {
            return new Comparisons(rewriter).compare(operand, "=", new Operand.Constant(Expr.Literal.TRUE));
        }
        return plain(operand, "a condition");
    }

    @Nullable
    Expr optionalCondition(@Nullable Expr expr) {
        return expr == null ? null : condition(expr);
    }

    /** Copies a node whose operands must all be plain. */
    Expr withPlainOperands(Expr parent, String operation) {
        return new TreeMapper() {
            @Override
            @SuppressWarnings("ReferenceEquality") // The node itself, not an equal one inside it.
            public Expr expr(Expr expr) {
                return expr == parent ? super.expr(expr) : plain(expr, operation);
            }
        }.expr(parent);
    }

    /** Maps whole clauses, such as LIMIT, whose expressions must all be plain. */
    TreeMapper plainMapper(String operation) {
        return new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return plain(expr, operation);
            }
        };
    }

    <T> T withGroupKeys(Query.Select select, Map<Expr, Operand> keys, Supplier<T> work) {
        selects.push(select);
        groups.push(keys);
        try {
            return work.get();
        } finally {
            groups.pop();
            selects.pop();
        }
    }

    /** The SELECT whose outputs are being rewritten, if any. */
    Query.@Nullable Select select() {
        return selects.peek();
    }

    /** An aggregate's arguments see the rows before grouping. */
    <T> T insideAggregate(Supplier<T> work) {
        Map<Expr, Operand> keys = groups.poll();
        try {
            return work.get();
        } finally {
            if (keys != null) {
                groups.push(keys);
            }
        }
    }

    /** The database lacks the function, even for plain operands. */
    private void requireNoPartAssignment(Expr expr) {
        if (PartAssignments.isCall(expr)) {
            EncryptedColumn column = rewriter.secrets().influence(expr).orElseGet(rewriter.analysis()::anyColumn);
            throw Obstacle.of(column, "assigning to an element or a field", null);
        }
    }

    private Expr plainConstant(Expr constant, String operation) {
        requireNoPartAssignment(constant);
        if (isTestOfInput(constant)) {
            return rewriter.slot(new Slot.Outcome(rewriter.analysis()
                    .constants()
                    .compile(constant, SqlType.BOOLEAN, rewriter.analysis().anyColumn())
                    .source()));
        }
        EncryptedColumn reason = rewriter.secrets().reason(constant);
        if (reason != null) {
            throw Obstacle.of(reason, operation + " of a value that is also used", null);
        }
        return constant instanceof Expr.Param param
                ? rewriter.slot(new Slot.Plain(param.index()))
                : withPlainOperands(constant, operation);
    }

    /**
     * A driver may send one value twice, as parameters or as literals, so in {@code $1 IS NULL OR name = $2} the first is
     * secret too. Such a test is made on the trusted side.
     */
    private boolean isTestOfInput(Expr constant) {
        boolean test = switch (constant) {
            case Expr.Form it -> it.syntax().isPredicate() && !it.syntax().isLogical();
            case Expr.Operator it -> Comparisons.isComparison(it);
            case Expr.Phrase it -> it.isPredicate();
            default -> false;
        };
        return test
                && Trees.contains(
                        constant,
                        it -> it instanceof Expr.Param
                                || (it instanceof Expr.Literal literal && mayBeInput(literal, constant)))
                && (rewriter.analysis().constants().simple(constant, SqlType.BOOLEAN) != null
                        || (!Trees.contains(constant, rewriter.effects()::needsDatabase)
                                && !rewriter.effects().isVolatile(Trees.inventory(constant))));
    }

    /** Leaves out what query builders write themselves, such as {@code 1 = 1}. */
    private static boolean mayBeInput(Expr.Literal literal, Expr test) {
        boolean nullTest = test instanceof Expr.Form form && form.syntax().isNullTest();
        return literal.kind() != Expr.Literal.Kind.NULL
                && (nullTest
                        || literal.kind() == Expr.Literal.Kind.STRING
                        || !literal.text().matches("-?[012]|true|false"));
    }

    private Operand form(Expr.Form form) {
        Syntax syntax = form.syntax();
        // Whether a row is there at all needs none of its values.
        if (syntax == Syntax.IS_DISTINCT_FROM
                && form.operands().getFirst() instanceof Expr.Star
                && form.operands().getLast().equals(Expr.Literal.NULL)) {
            return new Operand.Plain(form);
        }
        if (syntax.isLogical()) {
            List<Expr> operands = syntax == Syntax.AND
                    ? Candidates.merged(form.operands(), rewriter.secrets(), rewriter.effects())
                    : form.operands();
            List<Expr> conditions = Lists.map(operands, this::condition);
            return new Operand.Plain(
                    operands.size() < form.operands().size()
                            ? requireNonNull(Expr.Form.join(syntax, conditions))
                            : new Expr.Form(syntax, conditions));
        }
        return switch (syntax) {
            case IS_NULL, IS_NOT_NULL -> {
                Operand operand = operand(form.operands().getFirst());
                // A row is NULL if all its fields are.
                UserTypes types = rewriter.effects().catalog().userTypes();
                yield new Operand.Plain(Expr.Form.of(
                        syntax,
                        operand instanceof Operand.Encrypted it && !types.is(it.type(), UserType.Kind.COMPOSITE)
                                ? it.cell()
                                : plain(operand, syntax.words())));
            }
            case IS_DISTINCT_FROM,
                    IS_NOT_DISTINCT_FROM,
                    IN,
                    NOT_IN,
                    BETWEEN,
                    NOT_BETWEEN,
                    BETWEEN_SYMMETRIC,
                    NOT_BETWEEN_SYMMETRIC -> new Operand.Plain(new Comparisons(rewriter).form(form));
            case CASE, SIMPLE_CASE, COALESCE, GREATEST, LEAST, NULLIF -> new Choices(rewriter).rewrite(form);
            case GROUPING ->
                new Operand.Plain(new Expr.Form(
                        syntax,
                        Lists.map(
                                form.operands(),
                                key -> new Comparisons(rewriter).key(operand(key), Capability.EQUALITY, "GROUPING"))));
            default -> new Operand.Plain(withPlainOperands(form, syntax.words()));
        };
    }

    /** A cast that cannot change a value only changes the type that the client sees. */
    private Operand cast(Expr.Cast cast) {
        Operand operand = operand(cast.value());
        if (operand instanceof Operand.Encrypted it) {
            SqlType type = rewriter.effects().type(cast.type());
            if (Family.of(type) == Family.of(it.type()) && BuiltinTypes.alwaysFits(it.type(), type)) {
                return it.withType(type);
            }
        }
        return new Operand.Plain(new Expr.Cast(plain(operand, "a cast"), cast.type()));
    }

    private Operand wholeRow(Expr.Star row) {
        List<Expr> columns = Lists.map(
                rewriter.columnsOf(row.qualifier().getFirst()), column -> plain(column, "a whole-row reference"));
        // The proposed row of an upsert has another alias in the rewritten statement.
        List<String> alias = !columns.isEmpty() && columns.getFirst() instanceof Expr.Column first
                ? List.of(first.alias())
                : row.qualifier();
        return new Operand.Plain(new Expr.Star(alias, row.at()).asValue());
    }
}
