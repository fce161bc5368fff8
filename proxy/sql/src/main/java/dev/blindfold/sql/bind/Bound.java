package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Write;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A bound statement.
 *
 * @param tables the relation behind each alias of a table or view
 * @param expanded the view behind each alias of a subquery that stands in for one
 * @param checks by the alias of a write's target, the CHECK OPTIONs of the views that the write came through
 */
public record Bound(
        Statement statement,
        Map<String, Relation> tables,
        Map<String, Relation> expanded,
        Map<String, List<RowCheck>> checks) {
    public Bound(Statement statement, Map<String, Relation> tables, Map<String, Relation> expanded) {
        this(statement, tables, expanded, Map.of());
    }

    public Bound(Statement statement, Map<String, Relation> tables) {
        this(statement, tables, Map.of());
    }

    /** The relation whose type a whole row has; null for an anonymous record. */
    public @Nullable Relation typeOf(Expr.Star row) {
        String alias = row.qualifier().getFirst();
        return tables.getOrDefault(alias, expanded.get(alias));
    }
    /** The table's column that a reference names, unless it is a system column or of a derived table. */
    public Optional<Relation.Column> column(Expr.Column reference) {
        return Optional.ofNullable(tables.get(reference.alias())).flatMap(table -> table.column(reference.name()));
    }

    public Relation table(From.Table table) {
        return requireNonNull(tables.get(table.name()));
    }

    /** The column of a statement's target table that it writes under this name. */
    public Relation.Column written(Write write, String column) {
        return table(write.table()).column(column).orElseThrow();
    }
}
