package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.sql.tree.Lists;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Stack;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The expressions that the proxy computes itself give what PostgreSQL gives, in few round trips. */
class SimpleRowsTest {
    private static final List<String> INTEGERS =
            List.of("0", "1", "-1", "2", "3", "-7", "10", "255", "32767", "-32768", "2147483647", "-2147483648");
    private static final List<String> DECIMALS = List.of(
            "0.0",
            "0.5",
            "-0.5",
            "1.50",
            "2.675",
            "-2.665",
            "0.0001",
            "9999.99",
            "10000.0",
            "9223372036854775807",
            "-9223372036854775808",
            "123456789012345678901234.5678");
    private static final List<String> TEXTS = List.of("", " ", "a", "Ida", " iI z  ", "ß é", "𝒳y𝒴", "12", "a''b");
    private static final int ROWS = 30;

    private final Random random = new Random(Long.getLong("blindfold.seed", 1));
    private final List<Object> parameters = new ArrayList<>();

    @Test
    void randomExpressionsAgreeWithPostgresql() throws SQLException {
        try (Twins twins = new Twins(Stack.shared(), "prepareThreshold=2")) {
            twins.table(
                    "t",
                    "id int PRIMARY KEY, s smallint, i int, b bigint, n numeric, m numeric(8,2), x text, v varchar(8), f bool",
                    Stream.of("s", "i", "b", "n", "m", "x", "v", "f")
                            .map(column -> column + " store")
                            .toArray(String[]::new));
            for (int id = 0; id < ROWS; id++) {
                twins.same("INSERT INTO t VALUES (%d, %s, %s, %s, %s, %s, %s, %s, %s)"
                        .formatted(
                                id,
                                orNull(pick(INTEGERS.subList(0, 10))),
                                orNull(pick(INTEGERS)),
                                orNull(id % 5 == 0 ? DECIMALS.get(9 + id % 2) : pick(INTEGERS)),
                                orNull(id == 0 ? "'NaN'" : pick(DECIMALS)),
                                orNull(pick(DECIMALS.subList(0, 9))),
                                orNull("'" + pick(TEXTS) + "'"),
                                orNull("'" + pick(TEXTS) + "'"),
                                orNull(pick(List.of("true", "false")))));
            }
            int answered = 0;
            int statements = Integer.getInteger("blindfold.simple.statements", 200);
            for (int i = 0; i < statements; i++) {
                parameters.clear();
                String output = List.<IntFunction<String>>of(this::number, this::text, this::truth)
                        .get(i % 3)
                        .apply(2);
                String sql =
                        "SELECT " + output + ", s FROM t WHERE " + (i % 5 == 0 ? truth(1) + " AND " : "") + "id = ?";
                // One row at a time, since an error in any row leaves all of them to the finishing database.
                for (int row = 0; row < 6; row++) {
                    Object[] values = Lists.concat(parameters, List.of(random.nextInt(ROWS + 1)))
                            .toArray();
                    Answer expected = Answer.of(twins.plain(), sql, List.of(values));
                    Answer actual = Answer.of(twins.proxied(), sql, List.of(values));
                    // Which rows a failing condition meets depends on the plan.
                    if (i % 5 != 0 || (expected.state() + actual.state()).isEmpty()) {
                        assertThat(List.of(actual.rows(), actual.state()))
                                .as(sql + " with " + List.of(values))
                                .isEqualTo(List.of(expected.rows(), expected.state()));
                    }
                    answered += expected.rows().size();
                }
            }
            assertThat(answered).isGreaterThan(3 * statements);
        }
    }

    @Test
    void shortWorkTakesFewRoundTrips() throws SQLException {
        try (Twins twins = new Twins(Stack.shared(), "prepareThreshold=1")) {
            // A name that another schema shares would cost a round trip more.
            twins.table("tally", "id int PRIMARY KEY, n int, name text", "n store", "name store");
            twins.same("INSERT INTO tally VALUES (1, 0, 'Ida')");
            assertThat(roundTrips(twins, "SELECT upper(name) FROM tally WHERE id = 1"))
                    .isOne();
            assertThat(roundTrips(twins, "UPDATE tally SET n = n + 1 WHERE id = 1"))
                    .isEqualTo(2);
            assertThat(roundTrips(twins, "SELECT name FROM tally WHERE id = 1;".repeat(20)))
                    .isOne();
            assertThat(roundTrips(twins, "UPDATE tally SET n = n + 1 WHERE id = 1;".repeat(20)))
                    .isEqualTo(21);
            twins.same("TABLE tally");
        }
    }

    @Test
    void aPipelinedWriteFailsInItsOwnPlace() throws Exception {
        List<List<String>> transcripts = new ArrayList<>();
        try (Twins twins = new Twins(Stack.shared())) {
            twins.table("queued", "id int PRIMARY KEY, n int, small smallint UNIQUE", "n store");
            twins.same("INSERT INTO queued VALUES (1, 0, 1), (2, 2147483646, 2)");
            String table = twins.schema() + ".queued";
            for (Database database :
                    List.of(twins.stack().plain(), twins.stack().proxied())) {
                List<String> transcript = new ArrayList<>();
                try (RawClient client = new RawClient(database)) {
                    client.parse("add", "UPDATE " + table + " SET n = n + 1, small = $2 WHERE id = $1");
                    // The second of each batch meets no row, fails in the database, and fails in the proxy.
                    for (List<Integer> second : List.of(List.of(3, 3), List.of(1, 2), List.of(2, 2))) {
                        client.bind("", "add", 2, 2).execute("", 1);
                        client.bind("", "add", second.toArray())
                                .describe('P', "")
                                .execute("", 0);
                        client.bind("", "add", 1, 1).execute("", 1);
                        client.run("UPDATE " + table + " SET n = n - 1 WHERE id = 2");
                        transcript.addAll(client.sync().until('Z'));
                    }
                    transcript.addAll(client.run("SELECT id, n FROM " + table + " ORDER BY id")
                            .sync()
                            .until('Z'));
                }
                transcripts.add(transcript);
            }
        }
        assertThat(transcripts.getLast()).isEqualTo(transcripts.getFirst());
    }

    @Test
    void aComparisonWithNullFollowsTheSetting() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE c (id int PRIMARY KEY, n int)
                label c.n store
                INSERT INTO c VALUES (1, NULL)
                SELECT n + 1 = NULL FROM c WHERE id = 1
                SET transform_null_equals = on
                SELECT n + 1 = NULL FROM c WHERE id = 1
                SELECT id FROM c WHERE NULL = n + 1
                """);
    }

    @Test
    void aFailureAfterAnEarlySyncStillUndoesTheTransaction() throws SQLException {
        SchemaScript.check("""
                CREATE TABLE parents (id int PRIMARY KEY)
                CREATE TABLE c (id int PRIMARY KEY, n int, parent int REFERENCES parents DEFERRABLE INITIALLY DEFERRED)
                label c.n store
                INSERT INTO c VALUES (1, 0, NULL)
                23503 UPDATE c SET n = n + 1, parent = 7 WHERE id = 1
                23502 UPDATE c SET n = n + 1, id = NULL WHERE id = 1
                22012 INSERT INTO parents VALUES (1); SELECT 1 / n FROM c WHERE id = 1
                CREATE FUNCTION adopt() RETURNS int LANGUAGE sql AS 'INSERT INTO parents VALUES (3) RETURNING id'
                CREATE FUNCTION steady() RETURNS int LANGUAGE sql STABLE AS 'SELECT adopt()'
                22012 SELECT steady(), 1 / n FROM c WHERE id = 1
                BEGIN
                INSERT INTO parents VALUES (2)
                UPDATE c SET n = n * 2 WHERE id = 1 RETURNING n
                22012 SELECT 1 / n FROM c WHERE id = 1
                25P02 SELECT 1
                COMMIT
                TABLE c
                TABLE parents
                """);
    }

    /** The fewest times that the proxy asks for answers. It looks names up again now and then. */
    private static long roundTrips(Twins twins, String sql) throws SQLException {
        long fewest = Long.MAX_VALUE;
        try (PreparedStatement proxied = twins.proxied().prepareStatement(sql);
                PreparedStatement plain = twins.plain().prepareStatement(sql)) {
            for (int i = 0; i < 20; i++) {
                twins.stack().tap().drain();
                proxied.execute();
                String sent = twins.stack().tap().drain().text();
                fewest = Math.min(
                        fewest,
                        Pattern.compile("[HS]\0\0\0\4").matcher(sent).results().count());
                plain.execute();
            }
        }
        return fewest;
    }

    private String number(int depth) {
        return switch (random.nextInt(depth == 0 ? 5 : 18)) {
            case 0, 1, 2 -> pick(List.of("s", "i", "b", "n", "m"));
            case 3 -> "(" + pick(random.nextBoolean() ? INTEGERS : DECIMALS) + ")";
            case 4 ->
                parameter(random.nextBoolean() ? Integer.valueOf(pick(INTEGERS)) : new BigDecimal(pick(DECIMALS)));
            case 5, 6, 7, 8, 9 ->
                "(" + number(depth - 1) + pick(List.of(" + ", " - ", " * ", " / ", " % ")) + number(depth - 1) + ")";
            case 10 -> pick(List.of("-(", "abs(")) + number(depth - 1) + ")";
            case 11 -> "round(" + number(depth - 1) + "::numeric" + pick(List.of("", ", 1", ", 5", ", -2")) + ")";
            case 12 -> number(depth - 1) + pick(List.of("::int2", "::int", "::bigint", "::numeric", "::numeric(6,1)"));
            case 13, 14 ->
                pick(List.of("coalesce(", "greatest(", "least(")) + number(depth - 1) + ", " + number(depth - 1) + ")";
            case 15 -> "length(" + text(depth - 1) + ")";
            case 16 -> "(" + pick(List.of("s", "i", "n")) + " + '2')";
            default -> choice(depth, this::number);
        };
    }

    private String text(int depth) {
        return switch (random.nextInt(depth == 0 ? 4 : 14)) {
            case 0, 1, 2 -> pick(List.of("x", "v"));
            case 3 -> parameter(pick(TEXTS));
            case 4 ->
                "(" + text(depth - 1) + " || " + (random.nextBoolean() ? text(depth - 1) : number(depth - 1)) + ")";
            case 5, 6 -> pick(List.of("upper(", "lower(", "trim(")) + text(depth - 1) + ")";
            case 7, 8 -> pick(List.of("left(", "right(", "substr(")) + text(depth - 1) + ", " + position() + ")";
            case 9 -> "substring(" + text(depth - 1) + " FROM " + position() + " FOR " + position() + ")";
            case 10 -> "concat(" + text(depth - 1) + ", '-', " + number(depth - 1) + ")";
            case 11 ->
                (random.nextBoolean() ? text(depth - 1) : number(depth - 1)) + pick(List.of("::text", "::varchar(2)"));
            case 12 -> "coalesce(" + text(depth - 1) + ", '" + pick(TEXTS) + "')";
            default -> choice(depth, this::text);
        };
    }

    private String truth(int depth) {
        return switch (random.nextInt(depth == 0 ? 1 : 8)) {
            case 0 -> "f";
            case 1, 2, 3 ->
                "(" + number(depth - 1) + pick(List.of(" = ", " <> ", " < ", " <= ", " > ", " >= ")) + number(depth - 1)
                        + ")";
            case 4 -> "(" + text(depth - 1) + pick(List.of(" = ", " <> ")) + text(depth - 1) + ")";
            case 5 -> "(" + number(depth - 1) + pick(List.of(" IS NULL)", " IS NOT NULL)"));
            case 6 -> "(NOT " + truth(depth - 1) + ")";
            default -> "(" + truth(depth - 1) + pick(List.of(" AND ", " OR ")) + truth(depth - 1) + ")";
        };
    }

    private String choice(int depth, IntFunction<String> kind) {
        return "CASE WHEN " + truth(depth - 1) + " THEN " + kind.apply(depth - 1)
                + (random.nextBoolean() ? " ELSE " + kind.apply(depth - 1) : "") + " END";
    }

    private String position() {
        return random.nextInt(4) == 0 ? "i" : "(" + (random.nextInt(9) - 3) + ")";
    }

    private String parameter(Object value) {
        parameters.add(value);
        return "?";
    }

    private String orNull(String value) {
        return random.nextInt(8) == 0 ? "NULL" : value;
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
