package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Write;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** A rule that the proxy can apply: one that has no condition, and takes the place of a write with writes of its own. */
public record ViewRule(String name, Trigger.Event event, List<Action> actions) {
    /**
     * One of its writes.
     *
     * @param code a trigger's function whose only SQL is the write
     * @param isSameRowByRow whether it reads nothing that it may have changed for an earlier row
     */
    public record Action(Code code, String tag, boolean returns, boolean isSameRowByRow) {}

    /** Empty for any other CREATE RULE. */
    public static Optional<ViewRule> of(ParsedStatement statement) {
        Node node = statement.node();
        if (!node.flag("instead")
                || node.has("whereClause")
                || node.text("event").equals("CMD_SELECT")) {
            return Optional.empty();
        }
        List<Action> actions = new ArrayList<>();
        for (Node action : node.children("actions")) {
            if (!StatementBuilder.isRowStatement(action)
                    || !(StatementBuilder.statement(action) instanceof Write write)) {
                return Optional.empty();
            }
            // One that does not use the row would run once, however many rows there are.
            if (!(write instanceof Write.Insert) && !uses(action, ViewRule::isOfRow)) {
                return Optional.empty();
            }
            String body = "BEGIN " + Printer.print(write).sql() + "; END";
            actions.add(new Action(
                    Code.unnamed("plpgsql", body, Code.TRIGGER, List.of()),
                    write.tag(),
                    !write.returning().isEmpty(),
                    isSameRowByRow(action)));
        }
        return Optional.of(new ViewRule(
                node.text("rulename"), Trigger.Event.valueOf(node.text("event").substring("CMD_".length())), actions));
    }

    /** The statement as the database prints it, with a schema for every relation. */
    public static String declaration(ParsedStatement statement, Catalog catalog) {
        SqlText text = new SqlText(statement);
        CreateRoutine.qualify(statement, List.of(statement.node()), text, catalog);
        return text.text(text.whole())
                .strip()
                .replaceFirst("(?i)^CREATE\\s+OR\\s+REPLACE", "CREATE")
                .replaceFirst(";?$", ";");
    }

    /** Whether a column of some relation may be meant by this name. */
    public static boolean mayName(ParsedStatement statement, String column) {
        return uses(
                statement.node(),
                node -> (node.is("String") && node.text("sval").equals(column))
                        || (node.is("ResTarget") && column.equals(node.optionalText("name"))));
    }

    public static boolean replaces(ParsedStatement statement) {
        return statement.node().flag("replace");
    }

    private static boolean isSameRowByRow(Node action) {
        Predicate<Node> readsTable = node -> node.is("ColumnRef") && !isOfRow(node);
        return !uses(
                        action,
                        node -> node.is("SubLink")
                                || node.has("fromClause")
                                || node.has("usingClause")
                                || node.has("onConflictClause"))
                && action.children("targetList").stream().noneMatch(target -> uses(target, readsTable));
    }

    private static boolean isOfRow(Node node) {
        return node.is("ColumnRef")
                && Set.of(Write.OLD, Write.NEW).contains(node.names("fields").getFirst());
    }

    private static boolean uses(Node tree, Predicate<Node> test) {
        List<Node> parts = new ArrayList<>();
        tree.walk(parts::add);
        return parts.stream().anyMatch(test);
    }
}
