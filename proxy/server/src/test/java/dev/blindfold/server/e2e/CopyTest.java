package dev.blindfold.server.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.pgwire.upstream.Handshake;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import dev.blindfold.testkit.Stack;
import java.io.IOException;
import java.io.OutputStream;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.copy.CopyIn;

/** COPY with labels, constraints and real clients, against plain PostgreSQL. */
class CopyTest {
    private static final String SECRET = "Wqzjx7";

    private Twins sides;

    @BeforeEach
    void connect() throws SQLException {
        sides = new Twins(Stack.shared());
        sides.stack().tap().drain();
    }

    @AfterEach
    void sendsNoSecret() throws SQLException {
        sides.closeAndDrop();
        assertThat(sides.stack().tap().drain().text())
                .doesNotContain(SECRET, HexFormat.of().formatHex(SECRET.getBytes(UTF_8)));
    }

    @Test
    void writesCellsAndCompanionsInEveryFormat() throws SQLException {
        sides.table(
                "t",
                "id int, day date, name varchar(30), pay numeric(9,2), ratio float8, doc jsonb, twice int GENERATED ALWAYS AS (id * 2) STORED",
                "name equality, search, like, nocase",
                "pay order, sum",
                "ratio order",
                "doc store");
        sides.copyIn(
                "COPY t FROM STDIN",
                "1\t2024-02-29\tAda " + SECRET + "\t10.555\t-0\t{\"b\":1,  \"a\":2}\n2\t\\N\t\\N\t\\N\t\\N\t\\N\n");
        sides.copyIn("COPY t (name, id, pay) FROM STDIN CSV", "Bo " + SECRET + ",3,-4\n");
        assertThat(sides.copyIn(
                        "COPY t FROM STDIN BINARY",
                        sides.copyOut("COPY t TO STDOUT BINARY").getBytes(ISO_8859_1)))
                .isEqualTo("COPY 3");
        assertThat(sides.copyIn("COPY t (twice) FROM STDIN", "")).startsWith("42P10");
        sides.copyOut("COPY t TO STDOUT");
        assertThat(sides.query("SELECT sum(pay), count(DISTINCT name) FROM t WHERE ratio = 0 OR pay < 0"))
                .isEqualTo("13.12|2|");
        assertThat(sides.query("SELECT id FROM t WHERE name LIKE '%da W%' OR lower(name) = lower('BO " + SECRET
                        + "') ORDER BY id"))
                .isEqualTo("1|1|3|3|");
    }

    @Test
    void keepsTheOrderOfManyRowsAndNamesTheRightLine() throws SQLException {
        sides.table("t", "id serial, n int NOT NULL, word text UNIQUE", "word order");
        String rows = "n,word\n"
                + IntStream.range(0, 5000)
                        .mapToObj(n -> n + ",\"" + SECRET + (n % 7 == 0 ? "\n" : "") + n + "\"\n")
                        .collect(Collectors.joining());
        String sql = "COPY t (n, word) FROM STDIN CSV HEADER";
        assertThat(sides.copyIn(sql, rows + "x,y\n")).isEqualTo("22P02 COPY t, line 5717, column n: \"x\"");
        assertThat(sides.copyIn(sql, rows + ",y\n1,z\nx,y\n")).isEqualTo("23502 COPY t, line 5717: \",y\"");
        assertThat(sides.copyIn(sql, rows + "1," + SECRET + "1\n")).isEqualTo("23505 COPY t, line 5717");
        assertThat(sides.copyIn(sql, rows)).isEqualTo("COPY 5000");
        sides.copyOut("COPY (SELECT n, word FROM t ORDER BY id) TO STDOUT");
    }

    @Test
    void aMalformedLineStaysInTheProxy() throws SQLException {
        sides.table("t", "id int, day date, note text, word text", "word store");
        for (String line : List.of(
                SECRET + ",2024-01-01,a,1",
                "1," + SECRET + ",a,b",
                "1,2024-01-01," + SECRET,
                "1,2024-01-01," + SECRET + ",a,b",
                "1,2024-01-01,\"a," + SECRET)) {
            assertThat(sides.copyIn("COPY t FROM STDIN CSV", line + "\n")).startsWith("22");
        }
        assertThat(sides.copyIn("COPY t FROM STDIN CSV HEADER", "1,," + SECRET + ",x\n2,today,a,b\n"))
                .isEqualTo("COPY 1");
    }

    @Test
    void appliesDefaultsAndChecks() throws SQLException {
        sides.table(
                "t",
                "id int, tier text DEFAULT 'basic' CHECK (tier <> 'banned'), seen timestamptz DEFAULT now(), token uuid DEFAULT gen_random_uuid(), pin int CHECK (pin IS NOT NULL)",
                "tier equality",
                "seen order",
                "token equality",
                "pin store");
        assertThat(sides.copyIn(
                        "COPY t (id, pin) FROM STDIN",
                        IntStream.range(0, 600).mapToObj(n -> n + "\t1\n").collect(Collectors.joining())))
                .isEqualTo("COPY 600");
        assertThat(sides.query("SELECT tier, count(DISTINCT seen), count(DISTINCT token) FROM t GROUP BY tier"))
                .isEqualTo("basic|1|600|");
        assertThat(sides.copyIn("COPY t (tier, pin) FROM STDIN", "gold\t1\nbanned\t1\n"))
                .startsWith("23514 COPY t, line 2");
        assertThat(sides.copyIn("COPY t (id) FROM STDIN", "1\n")).startsWith("23514");
    }

    @Test
    void storesLargeSpliceValuesInOneTransaction() throws SQLException {
        sides.table("t", "id int PRIMARY KEY, body text", "body splice");
        String rows = "1\tsmall\n2\t" + SECRET.repeat(20_000) + "\n3\t\\N\n4\t" + SECRET.repeat(30_000) + "\n";
        assertThat(sides.copyIn("COPY t FROM STDIN", rows + "1\tagain\n")).isEqualTo("23505 COPY t, line 5");
        assertThat(sides.copyIn("COPY t FROM STDIN", rows)).isEqualTo("COPY 4");
        assertThat(sides.copyOut("COPY t TO STDOUT")).isEqualTo(rows);

        sides.table("tree", "id int PRIMARY KEY, parent int REFERENCES tree, body text", "body splice");
        assertThat(sides.copyIn("COPY tree FROM STDIN", "1\t2\ta\n2\t\\N\tb\n")).isEqualTo("COPY 2");
        assertThat(sides.copyIn("COPY tree FROM STDIN", "3\t4\t" + SECRET.repeat(20_000) + "\n4\t\\N\tb\n"))
                .isEqualTo("COPY 2");
    }

    @Test
    void countsTheRowsThatAnInsteadOfTriggerTakes() throws SQLException {
        sides.table("t", "word text", "word store");
        sides.both("CREATE VIEW inlet AS SELECT ''::text AS word");
        sides.both(
                "CREATE FUNCTION take() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN INSERT INTO t VALUES (NEW.word); RETURN NULL; END$$");
        sides.both("CREATE TRIGGER take INSTEAD OF INSERT ON inlet FOR EACH ROW EXECUTE FUNCTION take()");
        assertThat(sides.copyIn("COPY inlet FROM STDIN", "a\nb\n")).isEqualTo("COPY 2");
        assertThat(sides.copyOut("COPY t TO STDOUT")).isEqualTo("a\nb\n");
    }

    @Test
    void namesTheLineThatFailsACheckOfTheWholeRow() throws SQLException {
        sides.table("t", "low int, high int, CHECK (low < high)", "low store");
        assertThat(sides.copyIn("COPY t FROM STDIN", "1\t2\n3\t2\n4\t5\n")).startsWith("23514 COPY t, line 2");
    }

    @Test
    void filtersRowsWithTheirDefaults() throws SQLException {
        sides.table("t", "id serial, n int, word text DEFAULT 'none', tags int[]", "n order", "word store");
        String rows = IntStream.range(0, 5000)
                .mapToObj(n -> n + "\t" + SECRET + n % 10 + "\t{1,2}\n")
                .collect(Collectors.joining());
        assertThat(sides.copyIn("COPY t (n, word, tags) FROM STDIN WHERE word = '" + SECRET + "7' AND id > n", rows))
                .isEqualTo("COPY 500");
        assertThat(sides.copyIn("COPY t (n) FROM STDIN WHERE word = 'none' AND n > 1", "1\n2\n"))
                .isEqualTo("COPY 1");
        assertThat(sides.copyIn("COPY t (n) FROM STDIN WHERE n > 1", "2\nx\n")).startsWith("22P02 COPY t, line 2");
        assertThat(sides.copyIn("COPY t FROM STDIN WHERE n > (SELECT 1)", "")).startsWith("0A000");
        assertThat(sides.copyOut("COPY (SELECT * FROM t ORDER BY id) TO STDOUT"))
                .hasLineCount(501);
    }

    @Test
    void followsTransactionsPartitionsAndViews() throws SQLException {
        sides.table("t", "id int, word text", "word equality");
        sides.both("BEGIN; TRUNCATE t");
        // This leaves a portal behind, as pgbench does from version 18.
        assertThat(sides.query("SELECT 1")).isEqualTo("1|");
        assertThat(sides.copyIn("COPY t FROM STDIN (FREEZE)", "1\t" + SECRET + "\n"))
                .isEqualTo("COPY 1");
        sides.both("SAVEPOINT s");
        sides.copyIn("COPY t FROM STDIN", "2\tgone\nbad\n");
        assertThat(sides.query("SELECT 1")).startsWith("25P02");
        sides.both("ROLLBACK TO s; COMMIT; CREATE VIEW v AS SELECT * FROM t");
        sides.sameOutcome("a cancelled COPY", connection -> {
            CopyIn copy = Jdbc.copier(connection).copyIn("COPY t FROM STDIN");
            copy.writeToCopy("3\tgone\n".getBytes(UTF_8), 0, 7);
            copy.cancelCopy();
            return "";
        });
        assertThat(sides.query("SELECT * FROM t")).isEqualTo("1|" + SECRET + "|");
        assertThat(sides.copyOut("COPY v TO STDOUT")).startsWith("42809");
        assertThat(sides.copyIn("COPY v FROM STDIN", "1\t" + SECRET + "\n")).startsWith("42809");
        sides.copyOut("COPY (UPDATE t SET id = 5 RETURNING word, id) TO STDOUT");
        assertThat(sides.copyOut("COPY (DELETE FROM t WHERE word = 'x') TO STDOUT"))
                .startsWith("0A000");
        sides.copyOut("COPY (SELECT upper(word) || id FROM v) TO STDOUT");

        sides.both(
                "CREATE TABLE p (id int, word text) PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF p FOR VALUES FROM (0) TO (10)");
        Jdbc.execute(sides.proxied(), "SECURITY LABEL FOR blindfold ON COLUMN p.word IS 'equality, search'");
        sides.copyIn("COPY p FROM STDIN", "1\t" + SECRET + "\n");
        sides.copyIn("COPY low FROM STDIN", "2\t" + SECRET + "\n");
        assertThat(sides.copyIn("COPY p FROM STDIN", "10\t" + SECRET + "\n")).startsWith("23514");
        assertThat(sides.copyOut("COPY p TO STDOUT")).startsWith("42809");
        assertThat(sides.copyOut("COPY low TO STDOUT")).hasLineCount(2);
    }

    @Test
    void refusesWhatWouldRunInTheDatabase() throws SQLException {
        sides.table("t", "id int, word text", "word equality");
        for (String sql : List.of(
                "COPY t FROM '/nonexistent'",
                "COPY t TO PROGRAM 'true'",
                "COPY (SELECT id FROM t WHERE word = '" + SECRET + "') TO '/nonexistent/file'",
                "COPY t FROM STDIN (ENCODING 'SJIS')")) {
            assertThat(proxiedCopy(sql, "")).as(sql).startsWith("0A000");
        }
    }

    @Test
    void relaysPlainTablesWithTheirNotices() throws SQLException {
        sides.table("t", "id int, note text");
        sides.both(
                "CREATE FUNCTION chatter() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE 'row %', NEW.id; RETURN NEW; END$$");
        sides.both("CREATE TRIGGER chatter BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION chatter()");
        assertThat(sides.copyIn("COPY t FROM STDIN WHERE id > 1", "1\ta\n2\tb\n"))
                .isEqualTo("COPY 1");
        assertThat(sides.sameOutcome("notices", connection -> String.valueOf(connection.getWarnings())))
                .contains("row 2");
        assertThat(sides.copyIn("COPY t FROM STDIN", "x\ta\n" + "1\tb\n".repeat(100_000)))
                .startsWith("22P02");
        assertThat(sides.copyOut("COPY t TO STDOUT")).isEqualTo("2\tb\n");
        assertThat(sides.copyOut("COPY (SELECT 1 / (2 - n) FROM generate_series(1, 2) n) TO STDOUT"))
                .startsWith("22012");
    }

    @Test
    void servesPsql(@TempDir Path folder) throws SQLException, IOException {
        sides.table("t", "id int, word text", "word order");
        Files.writeString(folder.resolve("good.csv"), "\uFEFFid,word\r\n1,\"" + SECRET + "\r\ntwo\"\r\n");
        Files.writeString(folder.resolve("bad.csv"), "2,a\n3,b,c\n");
        String script = """
                SET search_path = %s;
                \\copy t FROM good.csv CSV HEADER
                \\copy t FROM bad.csv CSV
                COPY t FROM STDIN \\; SELECT count(*) FROM t;
                4\tinline
                \\.
                \\copy t TO STDOUT CSV
                """.formatted(sides.schema());
        Function<Database, String> psql = database -> Machine.run(
                        new ProcessBuilder(Cluster.binaries().resolve("psql").toString(), "-X", database.uri())
                                .directory(folder.toFile()),
                        script)
                .output();
        assertThat(psql.apply(sides.stack().proxied()))
                .isEqualTo(psql.apply(sides.stack().plain()))
                .contains("4,inline", "extra data");
    }

    @Test
    void servesTheExtendedProtocol() throws SQLException {
        sides.table("t", "id int, word text", "word equality");
        String table = sides.schema() + ".t";
        // As libpq sends it: a first Sync that COPY ignores, and another after the data.
        Function<Database, String> conversation = database -> {
            StringBuilder heard = new StringBuilder();
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), database.port())) {
                Wire wire = Wire.of(socket);
                Handshake.logIn(
                        wire,
                        Map.of("user", database.user(), "database", database.name()),
                        database.password(),
                        () -> wire);
                for (String data : List.of("1\t" + SECRET + "\n", "x\n", "")) {
                    new Parse("", "COPY " + table + (data.isEmpty() ? " TO STDOUT" : " FROM STDIN"), List.of())
                            .write(wire.out());
                    new Bind("", "", List.of(), Formats.TEXT).write(wire.out());
                    wire.out().begin('D').int8('P').string("").end();
                    wire.out().begin('E').string("").int32(0).end();
                    wire.out().begin('S').end();
                    for (char type = 0; type != 'Z'; heard.append(type)) {
                        wire.out().flush();
                        type = wire.in().read(Integer.MAX_VALUE).type();
                        if (type == 'G') {
                            wire.out().begin('d').bytes(data.getBytes(UTF_8)).end();
                            wire.out().begin('c').end();
                            wire.out().begin('S').end();
                        }
                    }
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return heard.toString();
        };
        assertThat(conversation.apply(sides.stack().proxied()))
                .isEqualTo(conversation.apply(sides.stack().plain()))
                .isEqualTo("12nGCZ12nGEZ12nHdcCZ");
    }

    @Test
    @Tag("long")
    void streamsMoreThanTheHeapHolds() throws SQLException, IOException {
        int rows = 100_000;
        byte[] row = ("1\t" + "x".repeat(997) + "\n").getBytes(UTF_8);
        try (ProxyProcess small = ProxyProcess.init(Cluster.shared().newDatabase())
                        .withJvmOptions("-Xmx80m", "-XX:+UseSerialGC")
                        .serve();
                Connection connection = small.database().connect()) {
            small.database()
                    .execute(
                            "CREATE UNLOGGED TABLE big (id int, body text)",
                            "SECURITY LABEL FOR blindfold ON COLUMN big.body IS 'store'");
            CopyIn copy = Jdbc.copier(connection).copyIn("COPY big FROM STDIN");
            for (int i = 0; i < rows; i++) {
                copy.writeToCopy(row, 0, row.length);
            }
            assertThat(copy.endCopy()).isEqualTo(rows);
            assertThat(Jdbc.copier(connection).copyOut("COPY big TO STDOUT", OutputStream.nullOutputStream()))
                    .isEqualTo(rows);
            Jdbc.execute(connection, "DROP TABLE big");
        }
    }

    private String proxiedCopy(String sql, String data) {
        return Jdbc.outcome(
                sides.proxied(), connection -> "COPY " + Jdbc.copier(connection).copyIn(sql, new StringReader(data)));
    }
}
