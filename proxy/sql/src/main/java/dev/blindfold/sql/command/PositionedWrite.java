package dev.blindfold.sql.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Token;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** UPDATE or DELETE WHERE CURRENT OF. */
public record PositionedWrite(ParsedStatement statement) {
    public static boolean isOne(ParsedStatement statement) {
        Node condition = statement.node().optionalChild("whereClause");
        return condition != null && condition.is("CurrentOfExpr");
    }

    public String cursor() {
        return statement.node().child("whereClause").text("cursor_name");
    }

    public Name table() {
        return statement.node().child("relation").relationName();
    }

    public int highestParameter() {
        int[] highest = {0};
        statement
                .node()
                .walk(node -> highest[0] = Math.max(highest[0], node.is("ParamRef") ? node.number("number") : 0));
        return highest[0];
    }

    /** The same write, on the row whose table and ctid follow the given number of parameters. */
    public ParsedStatement addressed(int given) {
        byte[] text = statement.sql().getBytes(UTF_8);
        List<Token> tokens = new ArrayList<>();
        Lexer lexer = new Lexer(text, 0);
        for (Token token = lexer.next(); token != null; token = lexer.next()) {
            tokens.add(token);
        }
        List<String> words = Lists.map(tokens, token -> token.text(text).toUpperCase(Locale.ROOT));
        int where = Collections.lastIndexOfSubList(words, List.of("WHERE", "CURRENT", "OF"));
        return statement.replacing(
                tokens.get(where).end(),
                tokens.get(where + 3).end(),
                " %1$s.tableoid = $%2$s::pg_catalog.oid AND %1$s.ctid = $%3$s::pg_catalog.tid"
                        .formatted(
                                Name.quote(CursorTables.aliasOf(statement.node().child("relation"))),
                                given + 1,
                                given + 2));
    }
}
