package dev.blindfold.sql.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;

/**
 * BEGIN, COMMIT and their relatives.
 *
 * @param name of the savepoint or the prepared transaction, or empty
 * @param modes the isolation level and so on, as written, or empty
 */
public record Transaction(Action action, String name, boolean chain, String modes) {
    public enum Action {
        BEGIN,
        START,
        COMMIT,
        ROLLBACK,
        SAVEPOINT,
        RELEASE,
        ROLLBACK_TO,
        PREPARE,
        COMMIT_PREPARED,
        ROLLBACK_PREPARED
    }

    public static Transaction of(ParsedStatement statement) {
        Node node = statement.node();
        int modes = node.has("options") ? node.children("options").getFirst().location() : statement.end();
        return new Transaction(
                Action.valueOf(node.text("kind").substring("TRANS_STMT_".length())),
                node.text(node.has("gid") ? "gid" : "savepoint_name"),
                node.flag("chain"),
                new String(statement.source(), modes, statement.end() - modes, UTF_8));
    }

    public boolean begins() {
        return action == Action.BEGIN || action == Action.START;
    }
}
