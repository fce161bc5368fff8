package dev.blindfold.server.e2e;

import static dev.blindfold.server.e2e.Jdbc.execute;
import static dev.blindfold.server.e2e.Jdbc.rows;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.sql.Blob;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import javax.sql.rowset.serial.SerialClob;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;
import org.postgresql.largeobject.LargeObject;
import org.postgresql.largeobject.LargeObjectManager;

/** Large objects in a database that has labels. */
class LargeObjectTest {
    private static final String SECRET = "Wombat-diagnosis";

    private Twins sides;

    @BeforeEach
    void makeTable() throws SQLException {
        sides = new Twins(Stack.shared());
        sides.table("paper", "id integer, body oid, title text", "body store", "title equality");
        sides.stack().tap().drain();
    }

    @AfterEach
    void requireNothingSent() throws SQLException {
        boolean sent = sides.stack().tap().drain().contains(SECRET);
        sides.closeAndDrop();
        assertThat(sent).as("plaintext on the wire").isFalse();
    }

    @Test
    void aDriversClobAndBlobAreEncrypted() {
        String outcome = inTransaction(connection -> {
            try (PreparedStatement insert = connection.prepareStatement("INSERT INTO paper VALUES (1, ?, 'a')")) {
                insert.setClob(1, new SerialClob(SECRET.repeat(1000).toCharArray()));
                insert.executeUpdate();
            }
            connection.commit();
            try (Statement select = connection.createStatement();
                    ResultSet row = select.executeQuery("SELECT body FROM paper WHERE title = 'a'")) {
                row.next();
                Blob blob = row.getBlob(1);
                blob.setBytes(2000, SECRET.getBytes(UTF_8));
                blob.truncate(2020);
                return blob.length() + " " + blob.position("diag".getBytes(UTF_8), 1990) + " "
                        + row.getClob(1).getSubString(1, 16);
            }
        });
        assertThat(outcome).startsWith("2020 ").endsWith(SECRET);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void randomCallsAgreeWithPlainPostgresql(int seed) {
        String outcome = inTransaction(connection -> {
            Random random = new Random(seed);
            LargeObjectManager manager = connection.unwrap(PGConnection.class).getLargeObjectAPI();
            long number = manager.createLO();
            List<LargeObject> open = List.of(manager.open(number), manager.open(number));
            StringBuilder log = new StringBuilder("done");
            for (int step = 0; step < 120; step++) {
                LargeObject object = open.get(random.nextInt(2));
                // Mostly near the edges of pages.
                int amount = random.nextInt(4) * 2008 + random.nextInt(random.nextBoolean() ? 3 : 2008);
                switch (random.nextInt(7)) {
                    case 0, 1 -> {
                        byte[] bytes = new byte[amount];
                        random.nextBytes(bytes);
                        object.write(bytes);
                    }
                    case 2 -> log.append(' ').append(Arrays.hashCode(object.read(amount)));
                    case 3 -> object.seek(amount * random.nextInt(4), LargeObject.SEEK_SET);
                    case 4 -> object.seek64(-Math.min(amount, object.size64()), LargeObject.SEEK_END);
                    case 5 -> object.truncate(amount * random.nextInt(4));
                    default -> log.append(' ').append(rows(connection, "SELECT md5(lo_get(" + number + "))"));
                }
                log.append('@').append(object.tell());
            }
            return log.toString();
        });
        assertThat(outcome).startsWith("done");
    }

    @Test
    void aSparseObjectStaysSmall() throws SQLException {
        sides.both("INSERT INTO paper VALUES (1, lo_create(4000000001), 'a')");
        sides.both("SELECT lo_put(4000000001, n * 40000000000, 'x') FROM generate_series(1, 20) n");
        assertThat(sides.query("SELECT lo_get(body, 79999999999, 3), lo_get(body, 799999999999, 9) FROM paper"))
                .isEqualTo("\\x007800|\\x0078|");
        sides.both("SELECT lo_put(body, 0, '') FROM paper");
        // More ranges than the header has room for.
        sides.both("SELECT lo_put(4000000001, n * 6000, 'y') FROM generate_series(1, 130) n");
        assertThat(sides.query(
                        "SELECT length(replace(encode(lo_get(body, 0, 800000), 'escape'), '\\000', '')) FROM paper"))
                .isEqualTo("130|");
    }

    @Test
    void sqlFunctionsAgreeWithPlainPostgresql() throws SQLException {
        // Named like a parameter of the function that stands for lo_from_bytea.
        sides.table("wanted", "name text", "name store");
        sides.both("INSERT INTO paper VALUES (1, lo_from_bytea(0, '%1$s one'), 'a'), (2, lo_from_bytea(0, NULL), 'b')"
                .formatted(SECRET));
        sides.sameOutcome("a parameter", connection -> {
            try (PreparedStatement insert =
                    connection.prepareStatement("INSERT INTO paper VALUES (?, lo_from_bytea(0, ?), ?)")) {
                insert.setInt(1, 3);
                insert.setBytes(2, SECRET.getBytes(UTF_8));
                insert.setString(3, SECRET);
                return "rows " + insert.executeUpdate();
            }
        });
        assertThat(sides.query("SELECT id, convert_from(lo_get(body), 'UTF8'), title FROM paper ORDER BY id"))
                .isEqualTo("1|%1$s one|a|2|null|b|3|%1$s|%1$s|".formatted(SECRET));
        for (String sql : List.of(
                "SELECT lo_put(body, 3, convert_to(title, 'UTF8')) FROM paper WHERE id = 3",
                "SELECT length(lo_get(body)), lo_get(body, 2, 5) AS part FROM paper WHERE title = '" + SECRET + "'",
                "SELECT CASE WHEN id > 1 THEN position('" + SECRET + "' IN lo_get(body)) END FROM paper ORDER BY id",
                "SELECT loread(lo_open(body, 262144), 4) FROM paper ORDER BY id",
                "UPDATE paper SET body = lo_from_bytea(0, '" + SECRET + "') WHERE id < 3 RETURNING id",
                "SELECT id, lo_get(body) FROM paper ORDER BY id",
                "SELECT lo_get(1)",
                "SELECT lo_get(body, -1, 1) FROM paper",
                "SELECT lo_get(body, 0, -1) FROM paper",
                "SELECT lowrite(lo_open(body, 262144), 'x') FROM paper",
                "SELECT lowrite(77, 'x')",
                "SELECT lo_unlink(body) FROM paper")) {
            sides.query(sql);
        }
    }

    @Test
    void anUpsertTakesTheProposedObject() throws SQLException {
        sides.both("CREATE UNIQUE INDEX ON paper (id)");
        for (String content : List.of("old", SECRET)) {
            sides.both("""
                    INSERT INTO paper VALUES (1, lo_from_bytea(0, '%1$s'), '%1$s')
                    ON CONFLICT (id) DO UPDATE SET body = excluded.body, title = excluded.title""".formatted(content));
        }
        assertThat(sides.query("SELECT encode(lo_get(body), 'escape'), title FROM paper"))
                .isEqualTo("%1$s|%1$s|".formatted(SECRET));
    }

    @Test
    void aSavepointUndoesWrites() {
        assertThat(inTransaction(connection -> {
                    execute(connection, "INSERT INTO paper VALUES (1, lo_from_bytea(0, 'first'), 'a')");
                    execute(connection, "SAVEPOINT s; SELECT lo_put(body, 2, '" + SECRET + "') FROM paper");
                    execute(connection, "ROLLBACK TO s");
                    return rows(connection, "SELECT encode(lo_get(body), 'escape') FROM paper");
                }))
                .isEqualTo("first|");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id FROM paper WHERE lo_get(body) = '%s'",
                "SELECT * FROM (SELECT lo_put(body, 0, '%s') FROM paper) inner_query",
                "SELECT lo_get(body) FROM paper ORDER BY 1",
                "SELECT lo_put(body, 0, '%s'), lo_get(body) FROM paper",
                "SELECT data FROM pg_largeobject",
                "SELECT lo_import('/etc/hostname')",
                "COPY (SELECT lo_get(body) FROM paper) TO STDOUT",
                "CREATE VIEW contents AS SELECT lo_get(1)",
                "DO $$BEGIN PERFORM lo_from_bytea(0, '%s'); END$$"
            })
    void contentThatTheDatabaseWouldHandleIsRefused(String sql) {
        assertThat(stateOf(sql.formatted(SECRET))).isEqualTo("0A000");
    }

    @Test
    void aViewMadeDirectlyIsRefused() {
        sides.stack()
                .behind()
                .execute(
                        "CREATE VIEW " + sides.schema() + ".inner_view AS SELECT lo_get(1) AS content",
                        "CREATE VIEW " + sides.schema() + ".outer_view AS TABLE " + sides.schema() + ".inner_view");
        assertThat(stateOf("TABLE outer_view")).isEqualTo("0A000");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "lo_put(body, 2100, 'altered')",
                "lo_put(body, 2048, lo_get(body, 4096, 2048))",
                "lo_truncate(lo_open(body, 131072), 4096)"
            })
    void tamperingIsNoticed(String change) throws SQLException {
        execute(sides.proxied(), "INSERT INTO paper VALUES (1, lo_from_bytea(0, repeat('ab', 2000)::bytea), 'a')");
        sides.stack().behind().execute("SELECT " + change + " FROM " + sides.schema() + ".paper");
        assertThat(stateOf("SELECT lo_get(body) FROM paper")).isEqualTo("XX001");
    }

    private String stateOf(String sql) {
        return Jdbc.outcome(sides.proxied(), connection -> {
                    execute(connection, sql);
                    return "no error";
                })
                .split(" ", -1)[0];
    }

    private String inTransaction(Jdbc.Work work) {
        return sides.sameOutcome("one transaction", connection -> {
            connection.setAutoCommit(false);
            try {
                return work.run(connection);
            } finally {
                connection.rollback();
                connection.setAutoCommit(true);
            }
        });
    }
}
