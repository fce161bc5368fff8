package dev.blindfold.sql.write;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What a locked row was judged with: the columns of the query's other items, and the subqueries that do not read it. */
final class Partners {
    private final Analysis analysis;
    private final Set<String> others = new HashSet<>();
    private final List<From.Join> optional = new ArrayList<>();
    private final Set<Expr> values = new LinkedHashSet<>();

    Partners(Analysis analysis, Query.Select select, List<String> locked) {
        this.analysis = analysis;
        select.from().forEach(item -> item.leaves().forEach(leaf -> others.add(leaf.name())));
        locked.forEach(others::remove);
        select.from().forEach(item -> noteOptional(item, locked));
    }

    /** A partner that a LEFT JOIN has brought is lost if the changed row no longer meets the join's condition. */
    private void noteOptional(From item, List<String> locked) {
        if (item instanceof From.Join join) {
            noteOptional(join.left(), locked);
            noteOptional(join.right(), locked);
            if (join.kind() == From.Join.Kind.LEFT
                    && join.left().leaves().stream().anyMatch(leaf -> locked.contains(leaf.name()))
                    && join.right().leaves().stream().noneMatch(leaf -> locked.contains(leaf.name()))) {
                optional.add(join);
                collect(requireNonNull(join.on()));
            }
        }
    }

    void collect(Expr expr) {
        Trees.Inventory parts = Trees.inventory(expr);
        boolean conditional = expr instanceof Expr.Form form
                && (form.syntax().shape() == Syntax.Shape.CASE
                        || form.syntax() == Syntax.COALESCE
                        || form.syntax() == Syntax.OR);
        if (expr instanceof Expr.Subquery
                && others.containsAll(parts.freeAliases())
                && !analysis.effects().isVolatile(parts)
                && parts.queries().stream().allMatch(query -> query.locks().isEmpty())) {
            values.add(expr);
        } else if (conditional || expr instanceof Expr.Subquery || expr instanceof Expr.Column) {
            // A subquery in there might fail where it is not reached.
            parts.expressions().stream()
                    .filter(part -> part instanceof Expr.Column column && others.contains(column.alias()))
                    .forEach(values::add);
        } else {
            Trees.children(expr).forEach(this::collect);
        }
    }

    List<Expr> values() {
        return List.copyOf(values);
    }

    /** Puts a new parameter, of the type in its place, for each of the values. */
    TreeMapper pinned(List<SqlType> types) {
        Map<Expr, Expr> parameters = new HashMap<>();
        for (Expr value : values) {
            Expr parameter = analysis.parameters().add(types.get(parameters.size()));
            analysis.secrets()
                    .influence(value)
                    .ifPresent(column -> analysis.secrets().conceal(parameter, column));
            parameters.put(value, parameter);
        }
        TreeMapper pinned = new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return (expr instanceof Expr.Column || expr instanceof Expr.Subquery) && parameters.containsKey(expr)
                        ? requireNonNull(parameters.get(expr))
                        : super.expr(expr);
            }
        };
        for (From.Join join : optional) {
            Expr holds = pinned.expr(requireNonNull(join.on()));
            List<String> aliases = Lists.map(join.right().leaves(), From.Leaf::name);
            parameters.replaceAll((value, parameter) -> value instanceof Expr.Column it && aliases.contains(it.alias())
                    ? Expr.Form.of(Syntax.CASE, holds, parameter, Expr.Literal.NULL)
                    : parameter);
        }
        return pinned;
    }
}
