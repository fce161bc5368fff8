package dev.blindfold.sql.planner;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.rewrite.Unnesting;
import dev.blindfold.sql.secrecy.Flow;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * What the database holds for a view that it cannot run, and that the proxy expands instead. It has the view's columns
 * and depends on what the view would, so catalogs and DROP behave, and it fails if it is read.
 */
public final class ViewStub {
    private ViewStub() {}

    /** For each output of the view's query, the collations other than the default that its value is made from. */
    public static List<Set<String>> collations(Bound query) {
        Lineage lineage = new Lineage(Trees.inventory(query.statement()));
        return Lists.generate(((Query) query.statement()).names().size(), i -> {
            Set<String> found = new HashSet<>();
            Set<Expr> seen = new HashSet<>();
            Deque<Expr> left = new ArrayDeque<>(Lineage.outputs(query.statement(), i));
            while (!left.isEmpty()) {
                switch (left.pop()) {
                    case Expr.Collate it -> found.add(it.collation().getLast());
                    case Expr.Column it -> {
                        query.column(it).map(ViewStub::collationOf).ifPresent(found::addAll);
                        left.addAll(seen.add(it) ? lineage.of(it) : List.of());
                    }
                    case Expr other -> left.addAll(Flow.sources(other));
                }
            }
            found.remove("default");
            return found;
        });
    }

    public static Set<String> collationOf(Relation.Column column) {
        return column.collation() == null ? Set.of() : Set.of(column.collation().name());
    }

    /** From the view's query, bound with no view expanded, and its outputs. */
    public static String sql(Bound query, List<Description.Field> fields, Function<SqlType, TypeName> typeNames) {
        List<Target> outputs = Lists.map(
                fields,
                field -> new Target(new Expr.Cast(Expr.Literal.NULL, Unnesting.nameOf(field.type())), field.name()));
        // concat is not immutable, so the cast fails when the view is read, not when it is made.
        Expr failure = new Expr.Cast(
                Expr.Call.of(
                        "pg_catalog", "concat", Expr.Literal.string("this view can be read only through Blindfold")),
                TypeName.builtin("bool"));
        List<Expr> conditions = List.of(failure, Outline.of(query, typeNames));
        return Printer.print(Query.of(Query.Select.of(outputs, List.of(), Expr.Form.join(Syntax.AND, conditions))))
                .sql();
    }
}
