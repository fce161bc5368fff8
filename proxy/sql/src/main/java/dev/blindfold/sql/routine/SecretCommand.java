package dev.blindfold.sql.routine;

import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.sql.parse.Token;
import java.util.HashSet;
import java.util.Set;

/**
 * The string of an EXECUTE that was built from a secret. Planning keeps its literals from the database, but not its names.
 *
 * @param sql without comments
 * @param names those of its words that are no keywords
 */
public record SecretCommand(String sql, Set<String> names) {
    public static SecretCommand of(ParsedStatement statement) {
        Set<String> texts = new HashSet<>();
        statement
                .node()
                .walk(node -> node.fields().values().forEach(value -> {
                    if (value instanceof String text) {
                        texts.add(text);
                    }
                }));
        Set<String> names = new HashSet<>();
        Tokens tokens = new Tokens(statement.sql());
        StringBuilder sql = new StringBuilder();
        while (!tokens.atEnd()) {
            int at = tokens.position();
            if (tokens.at(Token.Kind.WORD) || tokens.at(Token.Kind.QUOTED_NAME)) {
                names.add(tokens.name());
            } else {
                tokens.next();
            }
            sql.append(tokens.text(at, at + 1)).append(tokens.spaceAfter(at));
        }
        names.retainAll(texts);
        return new SecretCommand(sql.toString(), names);
    }

    /** Whether a statement that neither reads nor writes rows is planned all the same, and so can keep a secret. */
    public static boolean isPlanned(ParsedStatement statement) {
        return switch (statement.kind()) {
            case DECLARE, CALL, EXPLAIN -> true;
            // The database keeps the query of a materialized view, and a prepared statement is planned with no secrets.
            case CREATE_TABLE_AS ->
                !statement.node().text("objtype").equals("OBJECT_MATVIEW")
                        && !statement.query().is(StatementKind.EXECUTE);
            default -> false;
        };
    }

    @Override
    public String toString() {
        return "SecretCommand";
    }
}
