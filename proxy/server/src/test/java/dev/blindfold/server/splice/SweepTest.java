package dev.blindfold.server.splice;

import static dev.blindfold.server.splice.Sweep.Outcome.BLOCKED;
import static dev.blindfold.server.splice.Sweep.Outcome.OUTWAITED;
import static dev.blindfold.server.splice.Sweep.Outcome.SETTLED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Machine;
import dev.blindfold.values.Datum;
import dev.blindfold.values.SqlType;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SweepTest {
    /** Its own cluster, because a transaction in any database holds the horizon back. */
    private static final Cluster CLUSTER = Cluster.start("max_prepared_transactions = 2", "autovacuum = off");

    private static final Fixture FIXTURE = new Fixture(CLUSTER);
    private static final Duration BRIEFLY = Duration.ofMillis(100);
    private static final Duration PATIENTLY = Duration.ofMinutes(1);

    /** 20 leaves, under 5, 2 and 1 branches. */
    private static final Datum VALUE = Fixture.noise(new Random(5), 1200);

    private static final int PAGES = 28;

    private final Backend first = FIXTURE.connect();
    private final Backend second = FIXTURE.connect();
    private final Backend third = FIXTURE.connect();
    private final Backend sweeping = FIXTURE.connect();
    private final Sweep sweep = new Sweep(sweeping);

    @BeforeEach
    void storeOneValue() {
        run(first, "DROP SCHEMA public CASCADE", "CREATE SCHEMA public", "TRUNCATE blindfold.splice_page");
        run(first, "CREATE TABLE docs (id integer PRIMARY KEY, body blindfold.cell_1)");
        insert(first, 1, splices(first).write(VALUE));
    }

    @AfterEach
    void disconnect() {
        run(first, "DISCARD ALL");
        FIXTURE.close();
    }

    @AfterAll
    static void stop() {
        CLUSTER.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DELETE FROM docs",
                "TRUNCATE docs",
                "DROP TABLE docs",
                "ALTER TABLE docs DROP body",
                "UPDATE docs SET body = NULL"
            })
    void freesAValueThatIsGone(String removal) {
        assertThat(sweep.run(BRIEFLY)).isEqualTo(SETTLED);
        assertThat(pages()).isEqualTo(PAGES);

        run(first, removal);
        assertThat(sweep.run(BRIEFLY)).isEqualTo(SETTLED);
        assertThat(pages()).isZero();
    }

    @Test
    void freesWhatEditsReplacedAndWhatNoRowTook() {
        byte[] edited = splices(first).overlay(cell(first), new Datum(SqlType.BYTEA, new byte[3]), 30, null);
        first.channel().execute("UPDATE docs SET body = $1", edited);
        splices(first).write(VALUE);
        first.sync();
        assertThat(pages()).isEqualTo(2 * PAGES + 4);

        sweep.run(BRIEFLY);
        assertThat(pages()).isEqualTo(PAGES);
        assertThat(splices(first).read(edited).bytes()).hasSize(1200);
        first.sync();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CREATE TABLE copy AS TABLE docs",
                "CREATE MATERIALIZED VIEW copy AS TABLE docs",
                "CREATE TABLE copy AS SELECT ARRAY[body] FROM docs",
                "CREATE TABLE copy AS SELECT docs FROM docs",
                "CREATE TEMPORARY TABLE copy AS TABLE docs",
                "CREATE TABLE copy (LIKE docs) PARTITION BY LIST (id); CREATE TABLE one PARTITION OF copy FOR VALUES IN (1);"
                        + " CREATE TABLE two PARTITION OF copy DEFAULT; INSERT INTO copy TABLE docs; UPDATE copy SET id = 2"
            })
    void keepsAValueThatWasCopied(String copy) {
        run(first, copy.split(";", -1));
        run(first, "DELETE FROM docs");

        sweep.run(BRIEFLY);
        assertThat(pages()).isEqualTo(PAGES);
    }

    @ParameterizedTest
    @ValueSource(strings = {"READ COMMITTED", "REPEATABLE READ"})
    void waitsForATransactionThatReadTheCell(String isolation) {
        run(second, "BEGIN ISOLATION LEVEL " + isolation);
        byte[] cell = cell(second);
        run(first, "DELETE FROM docs");

        assertThat(sweep.run(BRIEFLY)).isEqualTo(OUTWAITED);
        assertThat(splices(second).read(cell)).isEqualTo(VALUE);
        run(second, "COMMIT");
        assertThat(sweep.run(BRIEFLY)).isEqualTo(SETTLED);
        assertThat(pages()).isZero();
    }

    /** No row has the cell when the round starts, and none when it scans, yet it is in use throughout. */
    @Test
    void keepsACellThatPassesFromHandToHand() {
        run(second, "BEGIN");
        byte[] cell = cell(second);
        run(first, "DELETE FROM docs", "BEGIN");
        run(FIXTURE.connect(), "VACUUM docs");
        CompletableFuture<Sweep.Outcome> round = CompletableFuture.supplyAsync(() -> sweep.run(PATIENTLY));
        Backend observer = awaitWaitingRound();
        assertThat(new Sweep(observer).run(BRIEFLY)).isEqualTo(BLOCKED);

        insert(second, 2, cell);
        run(second, "COMMIT");
        run(third, "BEGIN");
        byte[] again = cell(third);
        run(second, "DELETE FROM docs", "VACUUM docs");
        run(first, "COMMIT");

        assertThat(round.join()).isEqualTo(Sweep.Outcome.UNSETTLED);
        assertThat(splices(third).read(again)).isEqualTo(VALUE);
        run(third, "COMMIT");
    }

    @Test
    void waitsForASnapshotThatWasHandedOn() {
        run(second, "BEGIN ISOLATION LEVEL REPEATABLE READ");
        String snapshot = second.transact(channel ->
                channel.query("SELECT pg_export_snapshot()").getFirst().text(0));
        run(first, "DELETE FROM docs");
        CompletableFuture<Sweep.Outcome> round = CompletableFuture.supplyAsync(() -> sweep.run(Duration.ofSeconds(1)));
        awaitWaitingRound();
        run(third, "BEGIN ISOLATION LEVEL REPEATABLE READ", "SET TRANSACTION SNAPSHOT '" + snapshot + "'");
        run(second, "COMMIT");

        assertThat(round.join()).isEqualTo(OUTWAITED);
    }

    @Test
    void waitsForAPreparedTransaction() {
        run(second, "BEGIN");
        byte[] cell = cell(second);
        run(first, "DELETE FROM docs");
        insert(second, 2, splices(second).keep(cell, 1, 1199));
        run(second, "PREPARE TRANSACTION 'edit'");

        assertThat(sweep.run(BRIEFLY)).isEqualTo(OUTWAITED);
        run(second, "COMMIT PREPARED 'edit'");
        assertThat(sweep.run(BRIEFLY)).isEqualTo(SETTLED);
        assertThat(splices(first).read(cell(first)).bytes()).isEqualTo(Arrays.copyOf(VALUE.bytes(), 1199));
        first.sync();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            ALTER TABLE blindfold.splice_page DROP CONSTRAINT splice_page_pkey | ALTER TABLE blindfold.splice_page ADD PRIMARY KEY (id)
            UPDATE pg_extension SET extname = 'citus' WHERE extname = 'plpgsql' | UPDATE pg_extension SET extname = 'plpgsql' WHERE extname = 'citus'
            INSERT INTO pg_subscription_rel VALUES (1, 'blindfold.splice_page'::regclass, 'i') | DELETE FROM pg_subscription_rel
            """)
    void freesNothingWhereRowsMayBeElsewhere(String pretence, String undo) {
        run(first, "DELETE FROM docs", pretence);
        assertThat(sweep.run(BRIEFLY)).isEqualTo(BLOCKED);

        run(first, undo);
        assertThat(sweep.run(BRIEFLY)).isEqualTo(SETTLED);
    }

    @Test
    void aLoadedCellNeedsAllItsPagesAndKeepsTheSweepOut() {
        String load = "SELECT body::bytea::blindfold.cell_2 FROM docs";
        run(first, "CREATE DOMAIN blindfold.cell_2 AS bytea", "SELECT blindfold.check_pages_of(2)");

        // The load starts too late for the round to wait for it.
        run(second, "BEGIN");
        CompletableFuture<Sweep.Outcome> round = CompletableFuture.supplyAsync(() -> sweep.run(PATIENTLY));
        String waiting = "SELECT FROM pg_stat_activity WHERE query LIKE 'SELECT virtualxid FROM pg_locks%'";
        Machine.await(
                "the round",
                () -> !first.transact(channel -> channel.query(waiting)).isEmpty());
        run(third, "BEGIN", load);
        run(second, "COMMIT");
        assertThat(round.join()).isEqualTo(BLOCKED);
        run(third, "COMMIT");

        run(first, "DELETE FROM blindfold.splice_page WHERE ctid = (SELECT min(ctid) FROM blindfold.splice_page)");
        assertThatThrownBy(() -> run(first, load)).hasMessageContaining("pages of a splice value");
    }

    @Test
    void keepsThePagesOfAColumnThatWasRetypedDirectly() {
        run(
                first,
                "INSERT INTO blindfold.keys VALUES (1, NULL, 'SPLICED', '', '', '', '', true, '')",
                "INSERT INTO blindfold.columns VALUES (1, 'docs.body', 'bytea', -1, 'splice', 1)",
                "INSERT INTO blindfold.placements VALUES ('public', 'docs', 'body', 1)",
                "ALTER TABLE docs ALTER body TYPE text");
        Sweep.Outcome outcome = sweep.run(BRIEFLY);
        run(first, "TRUNCATE blindfold.keys, blindfold.columns, blindfold.placements");

        assertThat(outcome).isEqualTo(BLOCKED);
        assertThat(pages()).isEqualTo(PAGES);
    }

    @Test
    void isNotFooledByPrivilegesOrRowSecurity() {
        run(first, "CREATE ROLE sweeper", "GRANT ALL ON ALL TABLES IN SCHEMA blindfold TO sweeper");
        run(sweeping, "SET ROLE sweeper");
        assertThatThrownBy(() -> sweep.run(BRIEFLY)).hasMessageContaining("permission denied");

        run(first, "GRANT SELECT ON docs TO sweeper", "ALTER TABLE docs ENABLE ROW LEVEL SECURITY");
        assertThat(sweep.run(BRIEFLY)).isEqualTo(SETTLED);
        assertThat(pages()).isEqualTo(PAGES);
    }

    @Test
    void runsARoundOnlyAfterAChange() {
        Machine.await("the statistics to stand still", () -> {
            sweep.runIfNeeded(BRIEFLY);
            return sweep.effort().isZero();
        });
        run(first, "TRUNCATE docs");

        assertThat(sweep.runIfNeeded(BRIEFLY)).isEqualTo(SETTLED);
        assertThat(pages()).isZero();
    }

    @Test
    void losesNothingWhileValuesAreEditedAndMoved() {
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> rounds = CompletableFuture.runAsync(() -> {
            while (!done.get()) {
                sweep.run(BRIEFLY);
            }
        });
        for (int move = 0; move < 200; move++) {
            run(second, "BEGIN");
            byte[] cell = cell(second);
            run(first, "DELETE FROM docs");
            Datum same = splices(second).substring(cell, move * 5 + 1, 70);
            insert(second, move, splices(second).overlay(cell, same, move * 5 + 1, null));
            run(second, "COMMIT");
        }
        done.set(true);
        rounds.join();

        assertThat(splices(first).read(cell(first))).isEqualTo(VALUE);
        first.sync();
    }

    private static Backend awaitWaitingRound() {
        Backend observer = FIXTURE.connect();
        Machine.await(
                "the round to wait",
                () -> !observer.transact(channel -> channel.query(
                                "SELECT FROM pg_stat_activity WHERE query LIKE 'SELECT virtualxid FROM pg_locks%'"))
                        .isEmpty());
        return observer;
    }

    private long pages() {
        return first.transact(channel -> channel.query("SELECT count(*) FROM blindfold.splice_page")
                .getFirst()
                .number(0));
    }

    private static Splices splices(Backend backend) {
        return Fixture.splices(backend.channel(), SqlType.BYTEA, Fixture.TINY);
    }

    private static byte[] cell(Backend backend) {
        return backend.channel()
                .query(Request.of("SELECT body FROM docs").binary())
                .getFirst()
                .raw(0);
    }

    private static void insert(Backend backend, int id, byte[] cell) {
        backend.transact(channel -> channel.execute("INSERT INTO docs VALUES ($1, $2)", id, cell));
    }

    private static void run(Backend backend, String... statements) {
        for (String sql : statements) {
            backend.transact(channel -> channel.execute(sql));
        }
    }
}
