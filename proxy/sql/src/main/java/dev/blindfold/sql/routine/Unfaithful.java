package dev.blindfold.sql.routine;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Callee;
import dev.blindfold.sql.bind.Callees;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** Refuses the calls that no plan would make as PostgreSQL does. */
record Unfaithful(Bound bound, Callees callees, Effects effects, Predicate<Callee> hasEffects) {
    /** The catalogs' names have the collation C, which nobody chose. */
    private static final SqlType NAME = SqlType.of(19);

    void refuse() {
        Trees.Inventory parts = Trees.inventory(bound.statement());
        Lineage lineage = new Lineage(parts);
        for (Expr expr : parts.expressions()) {
            Callee callee = callees.of(expr);
            if (callee != null) {
                refuseCollation(callee, ((Expr.Call) expr).arguments(), lineage);
            } else if (expr instanceof Expr.Form form) {
                refuseEffects(repeatedOrFolded(form));
            }
        }
        parts.queries().forEach(query -> refuseEffects(miscounted(query)));
    }

    /** PostgreSQL runs a function under its arguments' collation. Variables here have the database's. */
    private void refuseCollation(Callee callee, List<Expr> arguments, Lineage lineage) {
        for (int i = 0; i < arguments.size(); i++) {
            if (BuiltinTypes.isCollatable(callee.code().passed().get(i).type())
                    && isCollated(arguments.get(i), lineage, new HashSet<>())) {
                throw Callees.refusal(callee.code(), "with a text that has a collation of its own");
            }
        }
    }

    private boolean isCollated(Expr value, Lineage lineage, Set<Expr> seen) {
        return switch (value) {
            case Expr.Collate it -> !it.collation().getLast().equals("default");
            case Expr.Column it ->
                bound.column(it)
                                .filter(column -> column.collation() != null
                                        && !column.type().is(NAME))
                                .isPresent()
                        || (seen.add(it) && Lists.any(lineage.of(it), source -> isCollated(source, lineage, seen)));
            default -> Lists.any(Trees.children(value), part -> isCollated(part, lineage, seen));
        };
    }

    /** PostgreSQL writes BETWEEN and some lists out as several comparisons, and folds a constant into AND and OR. */
    private List<Expr> repeatedOrFolded(Expr.Form form) {
        List<Expr> operands = form.operands();
        boolean repeats = form.syntax().shape() == Syntax.Shape.RANGE
                || (form.syntax().shape() == Syntax.Shape.MEMBERSHIP
                        && operands.size() > 2
                        && !Lists.rest(operands).stream().allMatch(effects::isConstant));
        boolean folds = (form.syntax() == Syntax.OR && operands.contains(Expr.Literal.TRUE))
                || (form.syntax() == Syntax.AND && operands.contains(Expr.Literal.FALSE));
        return repeats ? operands.subList(0, 1) : folds ? operands : List.of();
    }

    /** The outputs that PostgreSQL also computes for skipped rows, shares with a sort key, or may never ask for. */
    private List<Expr> miscounted(Query query) {
        if (!(query.body() instanceof Query.Select select)) {
            return List.of();
        }
        List<Expr> outputs = Target.values(select.targets());
        List<Expr> found = new ArrayList<>();
        for (Expr output : outputs) {
            if (query.limit().offset() != null
                    || Lists.any(query.order(), key -> key.value().equals(output))
                    || Lists.any(outputs, other -> !other.equals(output) && Trees.contains(other, this::isBuiltinSet))
                    || (select.from().isEmpty() && select.where() != null && output instanceof Expr.Subquery)) {
                found.add(output);
            }
        }
        return found;
    }

    private boolean isBuiltinSet(Expr expr) {
        return expr instanceof Expr.Call call
                && call.over() == null
                && callees.of(call) == null
                && effects.spansRows(call)
                && !effects.isAggregate(call);
    }

    private void refuseEffects(List<Expr> exprs) {
        exprs.stream()
                .flatMap(expr -> callees.in(Trees.inventory(expr)).stream())
                .filter(hasEffects)
                .findFirst()
                .ifPresent(callee -> {
                    throw Callees.refusal(callee.code(), "here as often as PostgreSQL would, and it has effects");
                });
    }
}
