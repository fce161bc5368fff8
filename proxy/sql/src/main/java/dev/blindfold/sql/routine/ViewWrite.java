package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.StoredView;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A write to a view whose place is taken by triggers or by a rule, as two queries. Their slots are the statement's
 * parameters, and then one for each of the view's columns.
 *
 * @param rows gives each old row, and then the new values of the columns that are assigned. A column's slot holds a NULL
 *     that its values are combined with, so that they are secret if it is.
 * @param constant the assigned columns that get only literals and parameters
 * @param returning takes a row in the slots
 */
public record ViewWrite(
        Relation view,
        Trigger.Event event,
        String tag,
        List<SqlType> types,
        CallPlan.Piece rows,
        List<Integer> assigned,
        Set<Integer> constant,
        CallPlan.@Nullable Piece returning) {
    /** What a statement writes to, and how. */
    public record Aim(Relation view, Trigger.Event event) {}

    /** Empty unless it is an INSERT, an UPDATE or a DELETE of a view that the proxy may have to write itself. */
    public static Optional<Aim> aimOf(ParsedStatement statement, Catalog catalog) {
        Node node = statement.node();
        if (!Set.of("InsertStmt", "UpdateStmt", "DeleteStmt").contains(node.type()) || node.has("onConflictClause")) {
            return Optional.empty();
        }
        Trigger.Event event = node.is("InsertStmt")
                ? Trigger.Event.INSERT
                : node.is("UpdateStmt") ? Trigger.Event.UPDATE : Trigger.Event.DELETE;
        return catalog.relation(node.child("relation").relationName())
                .filter(it -> it.kind() == 'v' && it.hazard() == null)
                .filter(it -> it.fires(event)
                        || (it.view() != null
                                && it.view().intercepted().contains(StoredView.Access.valueOf(event.name()))))
                .map(it -> new Aim(it, event));
    }

    /** The defaults are those of the view's columns, by name. */
    public static ViewWrite plan(
            Aim aim, Map<String, String> defaults, ParsedStatement statement, List<SqlType> declared, Catalog catalog) {
        return new ViewWritePlanner(aim.view(), defaults, statement, declared, catalog).plan(aim.event());
    }

    public int parameters() {
        return types.size() - view.columns().size();
    }
}
