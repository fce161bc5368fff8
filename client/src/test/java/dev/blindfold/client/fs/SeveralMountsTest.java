package dev.blindfold.client.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.Mount;
import dev.blindfold.testkit.Stack;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("fuse")
class SeveralMountsTest {
    private static final Database DATABASE = Stack.shared().proxied();
    private static final String SCHEMA = "several_mounts";

    /** The lease's locks. A mount has none unless it is in use. */
    private static final String LOCKS =
            "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND classid = '" + SCHEMA + ".fs_node'::regclass";

    private static Mount one;
    private static Mount two;

    @BeforeAll
    static void mount() {
        DATABASE.execute("CREATE SCHEMA " + SCHEMA);
        one = Mount.start(DATABASE, SCHEMA);
        two = Mount.start(DATABASE, SCHEMA);
    }

    @AfterAll
    static void unmount() {
        one.close();
        two.close();
        DATABASE.execute("DROP SCHEMA " + SCHEMA + " CASCADE");
    }

    @Test
    void randomCallsAgreeWithALocalFolder(@TempDir Path local) throws IOException {
        Path first = Files.createDirectory(one.root().resolve("random"));
        Path second = two.root().resolve("random");
        int count = Integer.getInteger("blindfold.fs.calls", 150);
        try (RandomCalls calls = new RandomCalls(Long.getLong("blindfold.seed", 1), local)) {
            // A mount that is alone caches and defers, until the other comes.
            awaitRest();
            calls.make(count, first);
            calls.make(count, first, second);
            calls.closeFiles();
            awaitRest();
            calls.make(count, second);
            calls.make(count, first, second);
            assertThat(calls.succeeded()).isGreaterThan(count);
        }
        assertThat(RandomCalls.contents(first))
                .isEqualTo(RandomCalls.contents(second))
                .isEqualTo(RandomCalls.contents(local));
    }

    @Test
    void aNewcomerSeesWhatIsStillOpenAndIsSeenAtOnce() throws IOException {
        awaitRest();
        try (FileChannel file = FileChannel.open(one.root().resolve("open"), CREATE_NEW, WRITE)) {
            file.write(ByteBuffer.wrap("deferred".getBytes(UTF_8)));
            Files.move(two.root().resolve("open"), two.root().resolve("moved"));
            assertThat(one.root().resolve("open")).doesNotExist();
            assertThat(two.root().resolve("moved")).hasContent("deferred");
        }
    }

    @Test
    void racingMountsLoseNothingAndMeetNoError() {
        assertThat(both("""
                mkdir race; echo whole > race/saved
                work() {
                  cd "$1/race"
                  for n in {1..25}; do
                    echo "$2 $n" >> log; echo "$2" >> "each$n"
                    echo whole > "draft$2"; mv "draft$2" saved; cat saved
                    (set -C; : > "lock$n") 2>/dev/null && echo won || true
                  done
                }
                { work . a & first=$!; work "$1" b; wait $first; } | sort | uniq -c
                sort -u race/log | wc -l; cat race/each* | wc -l""")).isEqualToIgnoringWhitespace("50 whole 25 won 50 50");
    }

    @Test
    void whatIsOpenOutlivesItsName() {
        assertThat(both("""
                mkdir going going/folder; cd going; echo kept > file; mkfifo pipe
                exec 3< file 4< folder 5<> pipe
                rm -r "$1"/going/*
                stat -L -c %h /dev/fd/{3,4,5}; cat <&3; echo through >&5; head -1 <&5; ls /dev/fd/4/""")).isEqualTo("0\n0\n0\nkept\nthrough\n");
    }

    @Test
    void aRemovedFileIsDeletedOnceNoMountHoldsIt() throws IOException {
        Path held = Files.writeString(one.root().resolve("held"), "still here");
        Object id = Files.getAttribute(held, "unix:ino");
        String row = "SELECT 1 FROM " + SCHEMA + ".fs_node WHERE id = ";
        try (FileChannel file = FileChannel.open(held)) {
            // A mount reports what it holds, and purges, soon after it removes something.
            String spare = both("rm \"$1/held\"; touch spare; stat -c %i spare; rm spare");
            Machine.await(
                    "the report", () -> exists("SELECT 1 FROM " + SCHEMA + ".fs_mount WHERE " + id + " = ANY (held)"));
            DATABASE.execute("UPDATE " + SCHEMA
                    + ".fs_node SET unlinked = unlinked - interval '1 minute' WHERE unlinked IS NOT NULL");
            awaitPurge(row + spare);
            assertThat(file.read(ByteBuffer.allocate(99))).isEqualTo(10);
        }
        awaitPurge(row + id);
    }

    @Test
    void aMountThatIsPausedInAChangeHoldsUpOnlyThatFolderAndNotForEver() throws Exception {
        String folder = both("mkdir busy; touch busy/old; stat -c %i busy");
        CompletableFuture<Machine.Outcome> removal;
        try (Connection blocker = DATABASE.connect();
                Statement statement = blocker.createStatement()) {
            blocker.setAutoCommit(false);
            statement.execute("SELECT id FROM " + SCHEMA + ".fs_node WHERE id = " + folder + " FOR UPDATE");
            removal = CompletableFuture.supplyAsync(() -> one.run("rm busy/old"), Thread::startVirtualThread);
            Machine.await(
                    "the wait for the folder",
                    () -> exists(
                            "SELECT 1 FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE NOT granted AND datname = current_database()"));
            one.signal("STOP");
        }
        try {
            assertThat(two.run("touch elsewhere; ls busy; touch busy/new")
                            .orThrow()
                            .output())
                    .isEqualTo("old\n");
        } finally {
            one.signal("CONT");
        }
        removal.get().orThrow();
        assertThat(both("ls busy")).isEqualTo("new\n");
    }

    private static void awaitPurge(String row) {
        Machine.await("the purge", () -> {
            both("touch a \"$1/b\"; rm a \"$1/b\"");
            return !exists(row);
        });
    }

    private static void awaitRest() {
        Machine.await("both mounts to rest", () -> !exists(LOCKS));
    }

    private static boolean exists(String query) {
        try {
            return DATABASE.value(query) != null;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Runs in the first mount, with the second as $1. */
    private static String both(String script) {
        Machine.Outcome outcome = one.run(script, two.root());
        assertThat(outcome.status())
                .as(outcome.output() + one.log() + two.log())
                .isZero();
        return outcome.output();
    }
}
