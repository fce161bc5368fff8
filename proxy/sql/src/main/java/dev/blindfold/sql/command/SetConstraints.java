package dev.blindfold.sql.command;

import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import java.util.List;

/**
 * SET CONSTRAINTS.
 *
 * @param names without their schemas; none for ALL
 */
public record SetConstraints(List<String> names, boolean deferred) {
    public static SetConstraints of(ParsedStatement statement) {
        Node node = statement.node();
        return new SetConstraints(
                Lists.map(node.children("constraints"), it -> it.text("relname")), node.flag("deferred"));
    }

    public boolean covers(String constraint) {
        return names.isEmpty() || names.contains(constraint);
    }
}
