package dev.blindfold.server.finisher;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.parse.Token;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Points a statement's COLLATE clauses at copies, in the private database, of the collations that users have made. */
final class UserCollations {
    private static final Set<String> BUILT_IN = Set.of("\"pg_catalog\"", "\"C\"", "\"POSIX\"", "\"default\"");

    /** The arguments of blindfold.copy_collation, then the version. */
    private static final String DEFINITION = """
            SELECT collprovider,
              coalesce(j OPERATOR(pg_catalog.->>) 'colllocale', j OPERATOR(pg_catalog.->>) 'colliculocale'),
              collcollate, collctype, collisdeterministic, j OPERATOR(pg_catalog.->>) 'collicurules',
              coalesce(pg_catalog.pg_collation_actual_version(oid), '')
            FROM pg_catalog.pg_collation c, pg_catalog.to_jsonb(c) j
            WHERE oid OPERATOR(pg_catalog.=) pg_catalog.to_regcollation($1)
              AND collnamespace OPERATOR(pg_catalog.<>) 'pg_catalog'::pg_catalog.regnamespace""";

    private static final int VERSION = 6;

    private final @Nullable SqlChannel database;
    private final boolean mayBeUnlike;
    private final Function<Function<SqlChannel, Row>, Row> aside;
    private final Map<String, String> copies = new ConcurrentHashMap<>();

    /**
     * @param database asked once about each name; with none, names stay as they are
     * @param aside does work on another connection to the private database
     */
    UserCollations(@Nullable SqlChannel database, boolean mayBeUnlike, Function<Function<SqlChannel, Row>, Row> aside) {
        this.database = database;
        this.mayBeUnlike = mayBeUnlike;
        this.aside = aside;
    }

    SqlChannel around(SqlChannel channel) {
        return new SqlChannel() {
            @Override
            public Description describe(String sql, List<SqlType> parameterTypes) {
                return channel.describe(withCopies(sql), parameterTypes);
            }

            @Override
            public String run(Request request, Consumer<Row> sink) {
                return channel.run(withCopies(request), sink);
            }

            @Override
            public Cursor open(Request request) {
                return channel.open(withCopies(request));
            }
        };
    }

    Request withCopies(Request request) {
        return new Request(withCopies(request.sql()), request.parameters(), request.results(), request.changed());
    }

    /** The printer quotes every name, and closes a parenthesis after a collation's. */
    String withCopies(String sql) {
        if (!sql.contains(" COLLATE \"")) {
            return sql;
        }
        byte[] source = sql.getBytes(UTF_8);
        StringBuilder changed = new StringBuilder();
        int copied = 0;
        Lexer lexer = new Lexer(source, 0);
        for (Token token = lexer.next(); token != null; token = lexer.next()) {
            Token first = token.text(source).equals("COLLATE") ? lexer.next() : null;
            if (first != null && first.kind() == Token.Kind.QUOTED_NAME && !BUILT_IN.contains(first.text(source))) {
                int end = first.end();
                for (Token part = lexer.next();
                        part != null && (part.kind() == Token.Kind.QUOTED_NAME || source[part.start()] == '.');
                        part = lexer.next()) {
                    end = part.end();
                }
                String name = new String(source, first.start(), end - first.start(), UTF_8);
                changed.append(new String(source, copied, first.start() - copied, UTF_8))
                        .append(copies.computeIfAbsent(name, this::copyOf));
                copied = end;
            }
        }
        return changed.append(new String(source, copied, source.length - copied, UTF_8))
                .toString();
    }

    private String copyOf(String name) {
        List<Row> found = database == null ? List.of() : database.query(DEFINITION, name);
        if (found.isEmpty()) {
            return name;
        }
        Row definition = found.getFirst();
        Object[] arguments =
                IntStream.range(0, VERSION).mapToObj(definition::optionalText).toArray();
        Row copy;
        try {
            copy = aside.apply(finishing -> {
                finishing.execute("COMMIT");
                finishing.execute("BEGIN READ WRITE");
                List<Row> made =
                        finishing.query("SELECT * FROM blindfold.copy_collation($1, $2, $3, $4, $5, $6)", arguments);
                finishing.execute("COMMIT");
                return made.getFirst();
            });
        } catch (SqlException e) {
            throw e.state().startsWith("5") ? e : unlike(name, e.text());
        }
        if (!mayBeUnlike && !copy.text(1).equals(definition.text(VERSION))) {
            throw unlike(
                    name,
                    "it has version \"%s\" where the database has \"%s\""
                            .formatted(copy.text(1), definition.text(VERSION)));
        }
        return copy.text(0);
    }

    private static SqlException unlike(String name, String reason) {
        return SqlException.refusal(
                "this statement must be finished outside the database, and the proxy cannot reproduce collation " + name
                        + ": " + reason,
                "Run the proxy with the database's version of PostgreSQL, its locales, and its ICU and C library.");
    }
}
