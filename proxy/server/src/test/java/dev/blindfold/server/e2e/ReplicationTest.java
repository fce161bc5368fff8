package dev.blindfold.server.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.server.replication.ReplicationCommand;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import dev.blindfold.testkit.Stack;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;
import org.postgresql.replication.PGReplicationStream;

/** Logical replication and two-phase commit, which both need settings of the cluster. */
class ReplicationTest {
    private static final Cluster CLUSTER = Cluster.start(
            "wal_level = logical",
            "max_prepared_transactions = 4",
            "logical_decoding_work_mem = 64kB",
            "wal_retrieve_retry_interval = 200ms");
    private static final Stack STACK = Stack.start(CLUSTER);
    private static final Database FOLLOWER = STACK.proxy().addUser("follower", "following", "--replication");

    static {
        for (Database database : List.of(STACK.plain(), STACK.proxied())) {
            database.execute("CREATE PUBLICATION everything FOR ALL TABLES");
        }
    }

    @AfterAll
    static void stop() {
        STACK.close();
        CLUSTER.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theStreamIsPlainPostgresOwnAcrossChangesOfKey(boolean binary) throws SQLException {
        try (Twins twins = new Twins(STACK)) {
            twins.same("CREATE TYPE mood AS ENUM ('calm', 'cross')");
            twins.same(
                    "CREATE TABLE people (mail varchar(40) PRIMARY KEY, pay numeric, seen timestamptz, mood mood, note text, n int, essay text, moods mood[])");
            twins.same("ALTER TABLE people ALTER note SET STORAGE EXTERNAL");
            twins.label("people.mail", "equality, like");
            twins.label("people.pay", "order");
            twins.label("people.mood", "equality");
            twins.label("people.moods", "store");
            twins.label("people.note", "store");
            twins.label("people.essay", "splice");
            createSlots();
            twins.same(
                    "INSERT INTO people VALUES ('a Zebu7', 7.50, '2020-02-02', 'calm', repeat('Zebu7', 3000), 1), ('b Zebu7', NULL, NULL, NULL, NULL, 2)");
            twins.same("UPDATE people SET pay = pay + 1 WHERE n = 1");
            twins.same("UPDATE people SET mail = 'c Zebu7' WHERE n = 2");
            twins.same("UPDATE people SET essay = repeat('Zebu7', 9000) WHERE n = 2");
            twins.same("UPDATE people SET essay = essay || '!' WHERE n = 2");
            twins.same("UPDATE people SET essay = NULL WHERE n = 2");
            twins.label("people.seen", "order");
            STACK.proxy()
                    .run("", "key", "rotate", twins.schema() + ".people.mail")
                    .orThrow();
            twins.label("people.pay", "store");
            twins.same("DELETE FROM people WHERE n = 2");
            twins.same("ALTER TABLE people REPLICA IDENTITY FULL");
            twins.same("UPDATE people SET mood = 'cross', moods = " + (binary ? "NULL" : "'{cross,NULL}'"));
            twins.same("ALTER TYPE mood RENAME VALUE 'cross' TO 'angry'");
            twins.same("INSERT INTO people (mail) SELECT 'Zebu7' || n FROM generate_series(10, 1500) n");
            twins.same("TRUNCATE people");
            List<String> expected = changes(STACK.plain(), "plain", binary);
            assertThat(expected).hasSizeGreaterThan(1495);
            assertThat(changes(FOLLOWER, "proxied", binary)).isEqualTo(expected);
        }
    }

    @Test
    void aSubscriberCopiesAndFollows() throws SQLException {
        Database subscriber = CLUSTER.newDatabase();
        try (ProxyProcess proxy = ProxyProcess.start(CLUSTER.newDatabase())) {
            Database proxied = proxy.database();
            String table =
                    "CREATE TABLE members (id int PRIMARY KEY, name text, fee numeric(8,2), loud text GENERATED ALWAYS AS (upper(name)) STORED)";
            String cards = "CREATE TABLE cards (id int PRIMARY KEY, credit numeric, pin text)";
            subscriber.execute(table, cards);
            proxied.execute(
                    table,
                    "INSERT INTO members SELECT n, 'm' || n, n FROM generate_series(1, 200) n",
                    "SECURITY LABEL FOR blindfold ON COLUMN members.name IS 'equality, search'",
                    "SECURITY LABEL FOR blindfold ON COLUMN members.fee IS 'order'",
                    cards,
                    "SECURITY LABEL FOR blindfold ON COLUMN cards.credit IS 'equality'",
                    "INSERT INTO cards VALUES (1, 7.50, 'a'), (2, 1.0, 'b')",
                    "CREATE PUBLICATION everything FOR TABLE members, cards (id, credit) WHERE (id <> 2)",
                    // In one cluster, a subscription that made its own slot would wait for itself.
                    "SELECT pg_create_logical_replication_slot('members', 'pgoutput')");
            assertThat(proxied.value("SELECT attnames FROM pg_publication_tables WHERE tablename = 'cards'"))
                    .isEqualTo("{id,credit}");
            subscriber.execute("CREATE SUBSCRIPTION members CONNECTION '"
                    + proxy.addUser("follower", "following", "--replication").uri()
                    + "' PUBLICATION everything WITH (create_slot = false)");
            awaitSameMembers(proxied, subscriber);
            proxy.kill();
            proxy.restart();
            proxied.execute(
                    "INSERT INTO cards VALUES (3, 2.00, 'c')",
                    "SECURITY LABEL FOR blindfold ON COLUMN cards.credit IS 'order'",
                    "UPDATE cards SET credit = credit + 1",
                    "UPDATE members SET name = name || '!', fee = fee * 2 WHERE id % 3 = 0",
                    "DELETE FROM members WHERE fee < 9");
            awaitSameMembers(proxied, subscriber);
            subscriber.execute("DROP SUBSCRIPTION members");
        }
    }

    @Test
    void whatWouldBeCiphertextOrIsNotAllowedIsRefused() throws SQLException {
        STACK.proxied()
                .execute(
                        "CREATE TABLE wages (id int PRIMARY KEY, pay int)",
                        "SECURITY LABEL FOR blindfold ON COLUMN wages.pay IS 'store'");
        try (Connection follower = replicating(FOLLOWER)) {
            for (String command : List.of(
                    "CREATE_REPLICATION_SLOT other LOGICAL test_decoding",
                    "CREATE_REPLICATION_SLOT other PHYSICAL",
                    "START_REPLICATION 0/0",
                    "BASE_BACKUP",
                    "SELECT * FROM pg_logical_slot_peek_binary_changes('other', NULL, NULL)",
                    "CREATE PUBLICATION rich FOR TABLE wages WHERE (pay IS NULL OR pay > '1')")) {
                assertThat(Answer.of(follower, command, List.of()).state())
                        .as(command)
                        .isEqualTo("0A000");
            }
            assertThat(Answer.of(follower, "IDENTIFY_SYSTEM", List.of()).rows()).hasSize(1);
        }
        assertThatThrownBy(() -> ReplicationCommand.parse("IDENTIFY_SYSTEM; INSERT INTO wages VALUES (2, 7)"))
                .hasMessageContaining("must stand alone");
        assertThat(ReplicationCommand.parse("IDENTIFY_SYSTEM;")).isPresent();
        Database limited = STACK.proxy().addUser("limited", "limited", "--replication", "--columns", "");
        STACK.proxied()
                .execute(
                        "SELECT pg_create_logical_replication_slot('limited', 'pgoutput')",
                        "INSERT INTO wages VALUES (1, 5)");
        assertThatThrownBy(() -> changes(limited, "limited", false))
                .hasMessageContaining("permission denied for encrypted column wages.pay");
    }

    @Test
    void everyTableOfTheProxyCanBeChangedWhilePublished() throws SQLException {
        assertThat(STACK.behind().value("""
                SELECT string_agg(relname, ' ') FROM pg_class c
                WHERE relnamespace = 'blindfold'::regnamespace AND relkind = 'r' AND relpersistence = 'p' AND relreplident <> 'f'
                  AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)""")).isNull();
    }

    @Test
    void aPreparedTransactionOutlivesItsProxyAndHoldsOffALabel() throws SQLException {
        Database proxied = STACK.proxied();
        proxied.execute(
                "CREATE TABLE ledger (id int PRIMARY KEY, amount int)",
                "SECURITY LABEL FOR blindfold ON COLUMN ledger.amount IS 'order'",
                "INSERT INTO ledger VALUES (1, 10)",
                "BEGIN",
                "UPDATE ledger SET amount = amount + 1",
                "PREPARE TRANSACTION 'kept'",
                "BEGIN",
                "INSERT INTO ledger VALUES (2, 500)",
                "PREPARE TRANSACTION 'dropped'");
        assertThatThrownBy(() -> proxied.execute(
                        "SET lock_timeout = 100", "SECURITY LABEL FOR blindfold ON COLUMN ledger.amount IS 'store'"))
                .hasMessageStartingWith("55P03");
        assertThatThrownBy(() -> proxied.execute("BEGIN", "CREATE TABLE late (a int)", "PREPARE TRANSACTION 'late'"))
                .hasMessageStartingWith("0A000");
        try (Connection connection = proxied.connect()) {
            for (String step : List.of("BEGIN", "CREATE TABLE late (a int)", "PREPARE TRANSACTION 'late'")) {
                Answer.of(connection, step, List.of());
            }
            assertThat(Answer.of(connection, "TABLE late", List.of()).state()).isEqualTo("42P01");
        }
        STACK.proxy().kill();
        STACK.proxy().restart();
        assertThat(proxied.value("SELECT sum(amount) FROM ledger")).isEqualTo("10");
        proxied.execute("COMMIT PREPARED 'kept'", "ROLLBACK PREPARED 'dropped'");
        assertThat(proxied.value("SELECT sum(amount) FROM ledger")).isEqualTo("11");
    }

    private static void awaitSameMembers(Database proxied, Database subscriber) throws SQLException {
        String all = "SELECT string_agg(concat_ws(' ', id, name, fee, loud), ',' ORDER BY id) || (%s) FROM members";
        String expected = proxied.value(
                all.formatted("SELECT string_agg(id || ' ' || credit, ',' ORDER BY id) FROM cards WHERE id <> 2"));
        String copied = all.formatted("SELECT string_agg(concat_ws(' ', id, credit, pin), ',' ORDER BY id) FROM cards");
        Machine.await("the subscriber", () -> {
            try {
                return expected.equals(subscriber.value(copied));
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        });
    }

    private static void createSlots() throws SQLException {
        STACK.plain().execute("SELECT pg_create_logical_replication_slot('plain', 'pgoutput')");
        try (Connection follower = replicating(FOLLOWER)) {
            assertThat(Answer.of(follower, "CREATE_REPLICATION_SLOT proxied LOGICAL pgoutput", List.of())
                            .message())
                    .isEmpty();
        }
    }

    private static Connection replicating(Database database) throws SQLException {
        return database.connect("replication=database", "assumeMinServerVersion=10", "preferQueryMode=simple");
    }

    /** The messages about tables up to a TRUNCATE, without OIDs, transaction ids and repeated descriptions. Drops the slot. */
    private static List<String> changes(Database database, String slot, boolean binary) throws SQLException {
        List<String> changes = new ArrayList<>();
        try (Connection connection = replicating(database)) {
            PGReplicationStream stream = connection
                    .unwrap(PGConnection.class)
                    .getReplicationAPI()
                    .replicationStream()
                    .logical()
                    .withSlotName(slot)
                    .withSlotOption("proto_version", 2)
                    .withSlotOption("streaming", true)
                    .withSlotOption("binary", binary)
                    .withSlotOption("publication_names", "everything")
                    .start();
            boolean inStream = false;
            for (char kind = 0; kind != 'T'; ) {
                ByteBuffer message = stream.read();
                kind = (char) message.get();
                inStream = kind == 'S' || (inStream && kind != 'E');
                if ("RYIUD".indexOf(kind) >= 0) {
                    message.position(message.position() + (inStream ? 8 : 4));
                    String change = kind
                            + ISO_8859_1
                                    .decode(message)
                                    .toString()
                                    .replaceAll("(?s)(?<=.moods?\0)....(?=\u00ff{4})", "");
                    if ("RY".indexOf(kind) < 0 || !changes.contains(change)) {
                        changes.add(change);
                    }
                }
            }
            stream.close();
            assertThat(Answer.of(connection, "DROP_REPLICATION_SLOT " + slot + " WAIT", List.of())
                            .message())
                    .isEmpty();
        }
        return changes;
    }
}
