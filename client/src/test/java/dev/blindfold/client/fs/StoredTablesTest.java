package dev.blindfold.client.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.Mount;
import dev.blindfold.testkit.Stack;
import java.io.IOException;
import java.io.InputStream;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** version-1.sql is a dump, through the proxy, of a file system that the first release made. */
@Tag("fuse")
class StoredTablesTest {
    private static final Database DATABASE = Stack.shared().proxied();

    @AfterEach
    void drop() {
        DATABASE.execute("DROP SCHEMA stored CASCADE");
    }

    @Test
    void version1OpensWhole() throws IOException, SQLException {
        restore(version1());

        try (Mount mount = Mount.start(DATABASE, "stored")) {
            assertThat(mount.run("""
                    find . -mindepth 1 -printf '%P %y %m %n %s\\n' | sort
                    cat notes/link; tail -c 11 notes/deep/long; TZ=UTC stat -c %y notes/birds
                    ln notes/birds again; echo egret >> again
                    for word in οδος kingfisher egret left; do echo $word $(ls .blindfold-search/word_$word); done
                    """).orThrow().output()).isEqualTo("""
                    empty f 644 1 0
                    notes d 755 1 0
                    notes/birds f 640 1 24
                    notes/deep d 755 1 0
                    notes/deep/long f 644 1 8200
                    notes/link l 777 1 5
                    pipe p 644 1 0
                    A heron on the ΟΔΟΣ
                    kingfisher
                    2020-02-29 12:00:00.500000000 +0000
                    οδος again notes%2Fbirds
                    kingfisher notes%2Fdeep%2Flong
                    egret again notes%2Fbirds
                    left
                    """);
        }
        assertThat(DATABASE.value("SELECT count(*) FROM stored.fs_node WHERE entry IS NULL"))
                .as("the file that a killed mount left without a name")
                .isEqualTo("0");
    }

    @Test
    void tablesRestoredWithoutLabelsAreRefused() throws IOException {
        restore(version1().replaceAll("(?m)^SECURITY LABEL.*", ""));

        assertThatThrownBy(() -> Mount.start(DATABASE, "stored"))
                .hasMessageContaining("fs_node.folder must have the label 'equality'");
    }

    @Test
    void labelsAreCheckedOnEachNewConnection() throws SQLException {
        DATABASE.execute("CREATE SCHEMA stored");
        try (Mount mount = Mount.start(DATABASE, "stored")) {
            DATABASE.execute("SECURITY LABEL FOR blindfold ON COLUMN stored.fs_node.content IS NULL");
            Stack.shared()
                    .behind()
                    .execute("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity"
                            + " WHERE application_name = 'blindfold-fs' AND datname = current_database()");

            assertThat(mount.run("echo secret > note").output()).contains("Input/output error");
            assertThat(mount.log()).contains("fs_node.content must have the label 'splice'");
            assertThat(DATABASE.value("SELECT count(*) FROM stored.fs_node")).isEqualTo("1");

            DATABASE.execute("SECURITY LABEL FOR blindfold ON COLUMN stored.fs_node.content IS 'splice'");
            mount.run("echo secret > note").orThrow();
        }
    }

    @Test
    void aConnectionThatCannotWriteReadsAndRefusesEachWrite() {
        DATABASE.execute("CREATE SCHEMA stored");
        try (Mount writer = Mount.start(DATABASE, "stored");
                Mount reader = Mount.start(DATABASE, "stored", "default_transaction_read_only=on")) {
            writer.run("echo first > note").orThrow();
            // Until the reader is alone, and would defer.
            String output = reader.run("sleep 3; set +e; echo more >> note; echo new > other; cat note")
                    .output();

            assertThat(output)
                    .contains("write error: Read-only file system", "other: Read-only file system")
                    .endsWith("first\n");
        }
    }

    private static String version1() throws IOException {
        try (InputStream dump = StoredTablesTest.class.getResourceAsStream("version-1.sql")) {
            return new String(dump.readAllBytes(), UTF_8);
        }
    }

    private static void restore(String dump) {
        Machine.run(
                        new ProcessBuilder(
                                Cluster.binaries().resolve("psql").toString(),
                                "-Xq",
                                "-vON_ERROR_STOP=1",
                                DATABASE.uri()),
                        "CREATE SCHEMA stored;\n" + dump.replace("public.", "stored."))
                .orThrow();
    }
}
