package dev.blindfold.sql.bind;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Statement;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What names mean at one place in a statement.
 *
 * @param items the FROM items of this query level that are visible here
 * @param ctes the CTEs that this level adds
 */
record Scope(@Nullable Scope parent, List<Item> items, Map<String, Cte> ctes) {
    static final Scope EMPTY = new Scope(null, List.of(), Map.of());

    /** A column under the name that the statement sees. */
    record Visible(String name, Expr value) {}

    /**
     * A FROM item.
     *
     * @param name null for a join or a subquery with no alias
     * @param alias the bound alias; null for a join
     * @param exposed false inside a join, where only qualified names reach it
     */
    record Item(
            @Nullable String name,
            @Nullable String alias,
            @Nullable Relation relation,
            List<Visible> columns,
            boolean exposed) {
        Item hidden() {
            return new Item(name, alias, relation, columns, false);
        }

        List<Visible> named(String column) {
            List<Visible> found = columns.stream()
                    .filter(visible -> visible.name().equals(column))
                    .toList();
            if (found.isEmpty()
                    && alias != null
                    && relation != null
                    && relation.kind() != 'v'
                    && Typing.isSystemColumn(column)) {
                return List.of(new Visible(
                        column,
                        columns.isEmpty()
                                ? Expr.Column.of(alias, column)
                                : ((Expr.Column) columns.getFirst().value()).sibling(column)));
            }
            return found;
        }
    }

    /** A CTE's bound name, and its columns as the statement sees them and as bound. SEARCH and CYCLE have added the last few. */
    record Cte(String name, List<String> visible, List<String> columns, int added, Statement body) {}

    Scope nested(List<Item> levelItems) {
        return new Scope(this, levelItems, Map.of());
    }

    @Nullable
    Cte cte(String name) {
        return ctes.containsKey(name) || parent == null ? ctes.get(name) : parent.cte(name);
    }

    static Set<String> aliases(List<From> items) {
        return items.stream()
                .flatMap(item -> item.leaves().stream())
                .map(From.Leaf::name)
                .collect(Collectors.toSet());
    }

    /** The columns that an unqualified name matches at this level. */
    List<Visible> local(String name) {
        return items.stream()
                .filter(Item::exposed)
                .flatMap(item -> item.named(name).stream())
                .toList();
    }

    /** The columns that an unqualified name matches, at the nearest level that has any. */
    List<Visible> columns(String name) {
        List<Visible> found = local(name);
        return found.isEmpty() && parent != null ? parent.columns(name) : found;
    }

    /** The items that a qualifier matches, at the nearest level that has any. */
    List<Item> items(List<String> qualifier) {
        Name name = Name.of(qualifier);
        List<Item> found = items.stream()
                .filter(item -> name.name().equals(item.name()))
                .filter(item -> name.schema() == null
                        || (item.relation() != null && item.relation().name().equals(name)))
                .toList();
        return found.isEmpty() && parent != null ? parent.items(qualifier) : found;
    }
}
