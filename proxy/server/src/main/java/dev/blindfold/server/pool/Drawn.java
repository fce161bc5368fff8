package dev.blindfold.server.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.parse.Token;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a client drew from sequences on other connections, since the database cannot be told a session's {@code currval}. */
final class Drawn {
    /** The key of {@code lastval}. The others are the sequences' OIDs. */
    private static final String LAST = "last";

    private static final Set<String> ROW_STATEMENTS =
            Set.of("select", "insert", "update", "delete", "merge", "with", "values", "call", "(");

    private final Map<String, Long> values = new HashMap<>();

    /** What was drawn before may be out of date if a connection was lost, and an error is better than an old value. */
    void leave(Stay stay) {
        Map<String, Long> latest = stay.drawn();
        if (latest == null) {
            values.clear();
        } else {
            values.putAll(latest);
        }
    }

    /** Code that the proxy does not see may draw from these again. */
    void enter(Stay stay) {
        if (!values.isEmpty()) {
            stay.mayDraw(values.keySet().stream()
                    .filter(key -> !key.equals(LAST))
                    .map(Integer::parseUnsignedInt)
                    .collect(Collectors.toSet()));
        }
    }

    void forget() {
        values.clear();
    }

    /** The statement with calls that fall back on these values. A definition stays as it is. */
    String supply(String statement) {
        byte[] sql = statement.getBytes(UTF_8);
        Lexer lexer = new Lexer(sql, 0);
        Token first = lexer.next();
        if (values.isEmpty() || first == null || !ROW_STATEMENTS.contains(TraceReader.value(first, sql))) {
            return statement;
        }
        StringBuilder result = new StringBuilder();
        int copied = 0;
        // Where the dotted name that ends with the last token starts, and that name.
        int start = 0;
        String name = "";
        for (Token token = lexer.next(); token != null; token = lexer.next()) {
            String word = token.kind() == Token.Kind.STRING ? "" : TraceReader.value(token, sql);
            String call = word.equals("(") ? replacement(name) : null;
            if (call != null) {
                result.append(new String(sql, copied, start - copied, UTF_8)).append(call);
                copied = token.end();
            }
            if (word.equals(".") || name.endsWith(".")) {
                name += word;
            } else {
                start = token.start();
                name = word;
            }
        }
        return result + new String(sql, copied, sql.length - copied, UTF_8);
    }

    private @Nullable String replacement(String function) {
        return switch (function) {
            case "lastval", "pg_catalog.lastval" ->
                values.containsKey(LAST) ? " blindfold.lastval('" + values.get(LAST) + "'" : null;
            case "currval", "pg_catalog.currval" ->
                values.entrySet().stream()
                        .map(value -> "\"" + value.getKey() + "\":" + value.getValue())
                        .collect(Collectors.joining(",", " blindfold.currval('{", "}', "));
            default -> null;
        };
    }
}
