package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Comparison;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserTypes;
import dev.blindfold.values.Values;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Everything that compares or sorts: comparable cells take PostgreSQL's own bytea operators. */
final class Comparisons {
    private static final Map<String, Capability> NEEDS = Map.of(
            "=",
            Capability.EQUALITY,
            "<>",
            Capability.EQUALITY,
            "<",
            Capability.ORDER,
            "<=",
            Capability.ORDER,
            ">",
            Capability.ORDER,
            ">=",
            Capability.ORDER);

    record Pair(Expr left, Expr right) {}

    private final Rewriter rewriter;
    private final ExpressionRewriter exprs;

    Comparisons(Rewriter rewriter) {
        this.rewriter = rewriter;
        this.exprs = rewriter.exprs();
    }

    static boolean isComparison(Expr.Operator operator) {
        return operator.operands().size() == 2 && NEEDS.containsKey(operator.symbol());
    }

    Expr operator(Expr.Operator operator) {
        Pair pair = pairFields(
                operator.operands().getFirst(),
                operator.symbol(),
                operator.operands().getLast());
        return new Expr.Operator(operator.name(), List.of(pair.left(), pair.right()), operator.at());
    }

    Expr compare(Operand left, String symbol, Operand right) {
        Pair pair = pair(left, symbol, right);
        return Expr.Operator.of(pair.left(), symbol, pair.right());
    }

    Expr form(Expr.Form form) {
        Syntax syntax = form.syntax();
        Expr first = form.operands().getFirst();
        List<Expr> others = Lists.rest(form.operands());
        boolean membership = syntax.shape() == Syntax.Shape.MEMBERSHIP;
        String symbol = syntax.shape() == Syntax.Shape.RANGE ? "<=" : "=";
        List<Expr> typed = membership ? withListType(first, others) : others;
        List<Pair> pairs = Lists.map(typed, other -> pairFields(first, symbol, other));
        if (pairs.stream().allMatch(pair -> pair.left().equals(pairs.getFirst().left()))) {
            return new Expr.Form(syntax, Lists.concat(List.of(pairs.getFirst().left()), Lists.map(pairs, Pair::right)));
        }
        // A constant on the left is encrypted differently for each column that it meets.
        Expr any;
        if (membership) {
            any = new Expr.Form(Syntax.OR, Lists.map(pairs, pair -> Expr.Operator.of(pair.left(), "=", pair.right())));
        } else if (syntax == Syntax.BETWEEN || syntax == Syntax.NOT_BETWEEN) {
            any = between(pairs.getFirst(), pairs.getLast());
        } else {
            any = Expr.Form.of(
                    Syntax.OR, between(pairs.getFirst(), pairs.getLast()), between(pairs.getLast(), pairs.getFirst()));
        }
        return syntax.name().startsWith("NOT_") ? Expr.Form.of(Syntax.NOT, any) : any;
    }

    Expr quantified(Expr.Quantified it) {
        Operand left = exprs.operand(it.left());
        String symbol = Expr.Operator.symbolOf(it.operator());
        String operation = "operator " + it.operator().getLast() + (it.all() ? " ALL" : " ANY");
        if (!(left instanceof Operand.Encrypted value)
                || !NEEDS.containsKey(symbol)
                || !rewriter.effects().isConstant(it.array())) {
            return new Expr.Quantified(
                    exprs.plain(left, operation), it.operator(), it.all(), exprs.plain(it.array(), operation));
        }
        requireOwnOperator(value, symbol);
        Expr check = saltedCheck(value, symbol);
        Expr compared = check != null ? digest(check) : key(value, requireNonNull(NEEDS.get(symbol)), operation);
        rewriter.boundReads().requireRecheck(value);
        Expr probes = rewriter.slot(
                new Slot.Probe(value.column(), value.stored(), comparands(value, symbol, it.array(), operation), true));
        return new Expr.Quantified(
                compared,
                it.operator(),
                it.all(),
                check != null ? Expr.Call.of("blindfold", "salted_each", probes, check) : probes);
    }

    /** A constant that compares with the value exactly as it would in PostgreSQL. */
    Source comparand(Operand.Encrypted value, String symbol, Expr constant) {
        requireOwnOperator(value, symbol);
        Constants.Typed typed = Instants.localized(
                rewriter.constant(constant, openType(value), value.column()), value.type(), rewriter.analysis());
        if (!isExact(value, typed.type())) {
            throw Obstacle.of(
                    value.column(),
                    "operator " + symbol + " with a value of type " + BuiltinTypes.displayName(typed.type()),
                    null);
        }
        return typed.source();
    }

    /** An array of such constants. */
    Source comparands(Operand.Encrypted value, String symbol, Expr constant, String operation) {
        requireOwnOperator(value, symbol);
        Constants.Typed array =
                rewriter.constant(constant, types().arrayOf(openType(value)).orElseThrow(), value.column());
        if (types().elementOf(array.type())
                .filter(element -> isExact(value, element))
                .isEmpty()) {
            throw Obstacle.of(value.column(), operation + " with an array of another type", null);
        }
        return array.source();
    }

    boolean hasBuckets(Operand operand) {
        return operand instanceof Operand.Encrypted it && it.facets().containsKey(Facet.BUCKET);
    }

    /** The companion of {@code lookup}, if it answers this comparison with a constant. */
    private static @Nullable Expr saltedCheck(Operand operand, String symbol) {
        return operand instanceof Operand.Encrypted it && NEEDS.get(symbol) == Capability.EQUALITY
                ? it.facets().get(Facet.CHECK)
                : null;
    }

    /** What follows the salt. */
    private static Expr digest(Expr check) {
        return Expr.Call.of("pg_catalog", "substr", check, Expr.Literal.number(17));
    }

    /** What stands for the operand where only its equality, or its order, matters. */
    Expr key(Operand operand, Capability needed, String operation) {
        if (operand instanceof Operand.Encrypted it) {
            CellFormat format = it.column().key().format();
            boolean onlyTiesAreLeft = rewriter.isLenient() && it.facets().containsKey(Facet.RANK);
            if (needed == Capability.ORDER ? format.isOrdered() || onlyTiesAreLeft : format.isComparable()) {
                return it.cell();
            }
        }
        return exprs.plain(operand, operation, needed);
    }

    List<SortKey> order(List<SortKey> keys, Function<Expr, Operand> operands) {
        return Lists.map(keys, key -> {
            Operand operand = operands.apply(key.value());
            return key.with(
                    key.using().isEmpty()
                            ? key(operand, Capability.ORDER, "ORDER BY")
                            : exprs.plain(operand, "ORDER BY ... USING"));
        });
    }

    /** The two sides as the database must compare them. */
    Pair pair(Operand left, String symbol, Operand right) {
        String operation = symbol.isEmpty() ? "a user's operator" : "operator " + symbol;
        Capability needed = NEEDS.get(symbol);
        if (needed == null || (left.origin() == null && right.origin() == null)) {
            return new Pair(exprs.plain(left, operation), exprs.plain(right, operation));
        }
        if (left.origin() == null) {
            Pair swapped = pair(right, symbol, left);
            return new Pair(/* left= */ swapped.right(), /* right= */ swapped.left());
        }
        EncryptedColumn column = requireNonNull(left.origin());
        EncryptedColumn other = right.origin();
        if (left instanceof Operand.Folded folded && needed == Capability.EQUALITY) {
            return new Pair(folded.expr(), foldedMatch(folded, right));
        }
        Expr check = right instanceof Operand.Constant ? saltedCheck(left, symbol) : null;
        Expr cell = check != null ? digest(check) : key(left, needed, operation);
        Operand.Encrypted value = (Operand.Encrypted) left;
        requireOwnOperator(value, symbol);
        if (right instanceof Operand.Constant constant && constant.expr().equals(Expr.Literal.NULL)) {
            // It stays a literal, for transform_null_equals to see.
            return new Pair(cell, Expr.Literal.NULL);
        }
        if (right instanceof Operand.Constant constant) {
            rewriter.boundReads().requireRecheck(value);
            Expr probe = rewriter.slot(
                    new Slot.Probe(column, value.stored(), comparand(value, symbol, constant.expr()), false));
            return new Pair(cell, check != null ? Expr.Call.of("blindfold", "salted", probe, check) : probe);
        }
        if (other == null) {
            throw Obstacle.of(column, operation + " with a plain column", null);
        }
        if (right instanceof Operand.Encrypted it
                && !(column.key().equals(other.key()) && Comparison.areComparable(value.type(), it.type()))) {
            throw Obstacle.acrossKeys(column, other, operation);
        }
        return new Pair(cell, key(right, needed, operation));
    }

    private UserTypes types() {
        return rewriter.effects().catalog().userTypes();
    }

    /** Where the search path does not find citext's operators, it is compared as text. */
    static boolean hasOwnOperator(Operand.Encrypted value, String symbol, Rewriter rewriter) {
        List<Integer> own = List.of(value.type().oid(), value.type().oid());
        return !value.column().ignoresCase()
                || rewriter.effects().catalog().operators(new Name(null, symbol)).stream()
                        .anyMatch(it -> it.parameters().equals(own));
    }

    private void requireOwnOperator(Operand.Encrypted value, String symbol) {
        if (!hasOwnOperator(value, symbol, rewriter)) {
            throw Obstacle.of(value.column(), "operator " + symbol + " of text", null);
        }
    }

    /** Two rows compare field by field, so each pair of fields is encrypted on its own. */
    private Pair pairFields(Expr left, String symbol, Expr right) {
        if (left instanceof Expr.Form(var one, var lefts)
                && one == Syntax.ROW
                && right instanceof Expr.Form(var other, var rights)
                && other == Syntax.ROW
                && lefts.size() == rights.size()) {
            List<Pair> pairs = Lists.generate(
                    lefts.size(), i -> pair(exprs.operand(lefts.get(i)), symbol, exprs.operand(rights.get(i))));
            return new Pair(
                    new Expr.Form(Syntax.ROW, Lists.map(pairs, Pair::left)),
                    new Expr.Form(Syntax.ROW, Lists.map(pairs, Pair::right)));
        }
        return pair(exprs.operand(left), symbol, exprs.operand(right));
    }

    private Expr foldedMatch(Operand.Folded left, Operand right) {
        if (right instanceof Operand.Folded it
                && it.facet() == left.facet()
                && it.column().key().equals(left.column().key())) {
            return it.expr();
        }
        if (right instanceof Operand.Constant constant) {
            Constants.Typed text = rewriter.constant(constant.expr(), SqlType.TEXT, left.column());
            if (Family.of(text.type()) == Family.TEXT) {
                rewriter.boundReads().requireRecheck(left);
                return rewriter.slot(
                        new Slot.Search(left.column(), left.facet(), text.as(SqlType.TEXT, Values.Coercion.IMPLICIT)));
            }
        }
        return exprs.plain(left, "operator =");
    }

    /**
     * Unlike a single comparison, an IN list of several constants first converts them to a type in common with the
     * left side: 0.1 becomes a real, and 'a' a number if another item is one.
     */
    List<Expr> withListType(Expr left, List<Expr> items) {
        List<Expr> constants =
                items.stream().filter(rewriter.effects()::isConstant).toList();
        if (constants.size() < 2
                || rewriter.secrets().origin(left).isEmpty()
                || Expr.Form.parts(Syntax.ROW, left).size() > 1
                || !(exprs.operand(left) instanceof Operand.Encrypted value)) {
            return items;
        }
        Set<SqlType> types = new HashSet<>();
        constants.stream()
                .filter(it -> !rewriter.analysis().constants().isOpen(it))
                .forEach(it -> types.add(rewriter.constant(it, value.type(), value.column())
                        .type()
                        .unmodified()));
        if (types.stream().allMatch(type -> type.is(value.type()))) {
            return items;
        }
        boolean padded =
                value.type().is(SqlType.CHAR) && types.stream().allMatch(type -> Family.of(type) == Family.TEXT);
        boolean single = value.type().is(SqlType.REAL)
                && types.stream().allMatch(type -> type.is(SqlType.REAL) || Operators.isExactNumber(type));
        if (padded || single) {
            TypeName type = TypeName.builtin(padded ? "bpchar" : "float4");
            return Lists.map(items, item -> rewriter.effects().isConstant(item) ? new Expr.Cast(item, type) : item);
        }
        boolean anyOpen = constants.stream().anyMatch(rewriter.analysis().constants()::isOpen);
        boolean harmless = types.stream()
                .allMatch(type -> Family.of(type) == Family.TEXT
                        ? !type.is(SqlType.CHAR)
                        : !anyOpen
                                && (Operators.isExactNumber(type) || types.size() == 1)
                                && !(Family.of(type) == Family.FLOAT && !type.is(SqlType.DOUBLE)));
        if (!harmless) {
            throw Obstacle.of(value.column(), "IN with values of several types", null);
        }
        return items;
    }

    private static Expr between(Pair low, Pair high) {
        return Expr.Form.of(
                Syntax.AND,
                Expr.Operator.of(low.left(), ">=", low.right()),
                Expr.Operator.of(high.left(), "<=", high.right()));
    }

    /** A cast may have changed the type; the stored one must compare as exactly. */
    static boolean isExact(Operand.Encrypted value, SqlType constant) {
        return Comparison.isExact(value.type(), constant)
                && Comparison.isExact(value.stored(), constant)
                && !(constant.is(SqlType.CHAR) && !value.type().is(value.stored()));
    }

    /** The type that a quoted literal takes beside the value. */
    static SqlType openType(Operand.Encrypted value) {
        return value.type().is(SqlType.VARCHAR) ? SqlType.TEXT : value.type().unmodified();
    }
}
