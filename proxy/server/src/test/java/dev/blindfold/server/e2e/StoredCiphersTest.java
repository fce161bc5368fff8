package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.ProxyProcess;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The options of {@code store}, through the proxy and a real database. */
class StoredCiphersTest {
    private static final AtomicInteger TABLES = new AtomicInteger();
    private static Database behind;
    private static ProxyProcess proxy;
    private static Connection proxied;

    @BeforeAll
    static void connect() throws SQLException {
        behind = Cluster.shared().newDatabase();
        // Unlike the shared proxy it has the optimizing compiler, without which the JDK has no hardware AES.
        proxy = ProxyProcess.init(behind).withJvmOptions("-XX:+UseSerialGC").serve();
        proxied = proxy.database().connect("prepareThreshold=-1");
    }

    @AfterAll
    static void disconnect() throws SQLException {
        proxied.close();
        proxy.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "store",
                "store, strength=128",
                "store, strength=192",
                "store, cipher=ctr",
                "store, cipher=ctr, strength=112",
                "store, cipher=cbc",
                "store, cipher=cbc, strength=192",
                "store, cipher=cpcbc",
                "store, cipher=cpcbc, lanes=1",
                "store, cipher=cpcbc, lanes=5, strength=128",
                "store, sign=ecdsa",
                "store, sign=ecdsa, strength=192",
                "store, cipher=cbc, sign=ecdsa, strength=256",
                "store, sign=rsa",
                "store, cipher=ctr, sign=rsa, strength=128"
            })
    void smallValuesRoundTripAndEveryChangeIsTheSameError(String label) throws SQLException {
        String table = labelled(label);
        int[] sizes = {0, 1, 15, 16, 127, 128, 40_000};
        for (int size : sizes) {
            write(table, size);
            assertThat(read(table, size)).isEqualTo(value(size));
        }
        assertThat(HexFormat.of().formatHex(select(behind, table, 40_000)))
                .doesNotContain(HexFormat.of().formatHex(value(40_000), 0, 8));
        // A byte of the nonce, of the middle and of the end; a block less; and a block more.
        List<String> changes = List.of(
                flip("5"),
                flip("length(body) / 2"),
                flip("length(body) - 1"),
                "substring(body for length(body) - 16)",
                "body || substring(body for 16)");
        for (int size : new int[] {0, 128, 40_000}) {
            for (String change : changes) {
                write(table, size);
                assertDetected(table, size, change);
            }
        }
    }

    /** Each mode and each signature, once. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "store",
                "store, cipher=ctr, sign=ecdsa, strength=128",
                "store, cipher=cbc, sign=rsa, strength=112",
                "store, cipher=cpcbc, strength=128"
            })
    @Tag("long")
    void sixtyFourMegabytes(String label) throws SQLException {
        String table = labelled(label);
        int size = 64 << 20;
        write(table, size);
        assertThat(Arrays.mismatch(read(table, size), value(size))).isEqualTo(-1);
        assertDetected(table, size, flip("length(body) / 2"));
        execute("DROP TABLE " + table);
    }

    @Test
    void changingTheOptionsEncryptsAgain() throws SQLException {
        String table = labelled("store");
        write(table, 100);
        Set<Integer> lengths = new HashSet<>();
        List<String> labels =
                List.of("store, cipher=cbc", "store, cipher=cbc, strength=128", "store, sign=ecdsa", "store");
        for (String label : labels) {
            execute("SECURITY LABEL FOR blindfold ON COLUMN " + table + ".body IS '" + label + "'");
            assertThat(read(table, 100)).isEqualTo(value(100));
            lengths.add(select(behind, table, 100).length);
        }
        assertThat(lengths).hasSameSizeAs(labels);
    }

    @Test
    void columnsOfOneKeyCannotHaveTwoCiphers() throws SQLException {
        String first = labelled("store, cipher=ctr, key=two_ciphers");
        write(first, 20);
        assertThatThrownBy(() -> labelled("store, cipher=cbc, key=two_ciphers"))
                .isInstanceOfSatisfying(
                        SQLException.class,
                        error -> assertThat(error.getSQLState()).isEqualTo("22023"));
        assertThat(read(first, 20)).isEqualTo(value(20));
    }

    private static void assertDetected(String table, int size, String change) {
        behind.execute("UPDATE " + table + " SET body = " + change + " WHERE size = " + size);
        assertThatThrownBy(() -> read(table, size)).isInstanceOfSatisfying(SQLException.class, error -> {
            assertThat(error.getSQLState()).isEqualTo("XX001");
            assertThat(error.getMessage())
                    .isEqualTo("ERROR: a value of column " + table + ".body failed authentication");
        });
    }

    private static String flip(String at) {
        return "set_byte(body, " + at + ", get_byte(body, " + at + ") # 1)";
    }

    private static String labelled(String label) throws SQLException {
        String table = "stored_ciphers_" + TABLES.incrementAndGet();
        execute("CREATE UNLOGGED TABLE " + table + " (size integer, body bytea)");
        execute("SECURITY LABEL FOR blindfold ON COLUMN " + table + ".body IS '" + label + "'");
        return table;
    }

    private static void write(String table, int size) throws SQLException {
        execute("DELETE FROM " + table + " WHERE size = " + size);
        try (PreparedStatement insert =
                proxied.prepareStatement("INSERT INTO " + table + " VALUES (" + size + ", ?)")) {
            insert.setBytes(1, value(size));
            insert.executeUpdate();
        }
    }

    private static byte[] read(String table, int size) throws SQLException {
        return select(proxied, table, size);
    }

    private static byte[] select(Database database, String table, int size) throws SQLException {
        try (Connection connection = database.connect()) {
            return select(connection, table, size);
        }
    }

    private static byte[] select(Connection connection, String table, int size) throws SQLException {
        try (PreparedStatement select =
                        connection.prepareStatement("SELECT body FROM " + table + " WHERE size = " + size);
                ResultSet rows = select.executeQuery()) {
            assertThat(rows.next()).isTrue();
            return rows.getBytes(1);
        }
    }

    private static void execute(String sql) throws SQLException {
        try (Statement statement = proxied.createStatement()) {
            statement.execute(sql);
        }
    }

    private static byte[] value(int size) {
        byte[] bytes = new byte[size];
        new SplittableRandom(size).nextBytes(bytes);
        return bytes;
    }
}
