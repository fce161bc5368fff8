package dev.blindfold.client.fs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.Mount;
import dev.blindfold.testkit.Stack;
import dev.blindfold.testkit.Tap;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("fuse")
class FileSystemTest {
    private static final Stack STACK = Stack.start();
    private static final Mount MOUNT = Mount.start(STACK.proxied());

    @AfterAll
    static void unmount() {
        MOUNT.close();
        STACK.close();
    }

    @Test
    @Tag("long")
    void holdsThisRepository(@TempDir Path local) {
        shell("""
                git -c safe.directory='*' clone -q --no-local "file://$1" "$2/repository"
                cp -a "$2/repository" .""", Mount.PROJECT, local);

        // A second mount has nothing in its caches.
        try (Mount other = Mount.start(STACK.proxied())) {
            other.run("""
                    diff -r "$1/repository" repository
                    describe() { find "$1/repository" -printf '%P %y %m %U %G %T@\\n' | sort; }
                    diff <(describe "$1") <(describe .)
                    cd repository
                    git fsck --strict
                    echo more >> pom.xml
                    git -c user.name=test -c user.email=test@example.org commit -qam 'Change a file'
                    git fsck --strict
                    test -z "$(git status --porcelain)"
                    """, local).orThrow();
        }
        shell("rm -r repository");
    }

    @Test
    void behavesAsALocalFileSystemDoes(@TempDir Path local) {
        String script = """
                cd "$1"; mkdir posix; cd posix; set +e
                mkdir -p a/b c; echo one > a/f; echo two > c/g; ln -s ../c/g a/link; mkfifo pipe
                cat a/link; readlink a/link; mkdir a; rmdir a; rmdir a/f; unlink c; cat missing
                mv a/f c/g; cat c/g; mv -T c a; mv -T c a/b; mv -T a a/b/inside; cat a/b/g
                echo three > n; mv -n n a/b/g; cat n; : > n; echo four >> n; truncate -s 9 n; od -c n
                printf x | dd of=n bs=1 seek=20000 conv=notrunc status=none; cksum n; truncate -s 2 n; cat n
                chmod 4751 n; stat -c %a n; touch -d '1969-07-20 20:17:40.5 UTC' n; stat -c '%x %y' n
                exec 3<> gone; rm gone; echo still >&3; cat /dev/fd/3; exec 3>&-
                long=$(printf 'n%.0s' {1..255}); touch "$long" "${long}n" $'odd \\'"\\\\%\\n\\xff'
                touch -d 2001-01-01 a; touch a/new; find a -maxdepth 0 -newermt 2002-01-01
                mkdir -p word_count/date_20240101 shared; echo real > word_count/word_real; cp -a word_count copy
                ln n a/second; ln a/second third; rm n; echo more >> third; cat a/second; mv third a/second; ln a b
                tar cf - a third | tar xf - -C copy; stat -c %h copy/third; rm a/second; stat -c %h third
                chmod g+s shared; mkdir shared/below
                find . -type f -printf '%P %n %s\\n' | sort | cat -v
                find . -printf '%P %y %m\\n' | sort | cat -v
                """;

        Machine.Outcome expected = MOUNT.run(script, local);
        assertThat(expected.output()).contains("Directory not empty", "still", "File name too long", "pipe p 6");
        assertThat(MOUNT.run(script, MOUNT.root())).isEqualTo(expected);
    }

    @Test
    void randomWritesAndTruncationsAgreeWithAnArray() throws IOException {
        Random random = new Random(9);
        Path path = MOUNT.root().resolve("random");
        byte[] model = {};
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            for (int step = 0; step < 150; step++) {
                int offset = random.nextInt(200_000);
                if (step % 10 == 9) {
                    file.setLength(offset);
                    model = Arrays.copyOf(model, offset);
                    continue;
                }
                byte[] bytes = new byte[1 + random.nextInt(1 << random.nextInt(16))];
                random.nextBytes(bytes);
                file.seek(offset);
                file.write(bytes);
                model = Arrays.copyOf(model, Math.max(model.length, offset + bytes.length));
                System.arraycopy(bytes, 0, model, offset, bytes.length);
            }
            assertThatThrownBy(() -> file.setLength(1_000_000_001)).hasMessageContaining("File too large");
        }
        assertThat(Files.readAllBytes(path)).isEqualTo(model);
    }

    @Test
    void aSmallWriteToALargeFileMovesLittle() {
        shell("dd if=/dev/urandom of=large bs=1M count=8 iflag=fullblock status=none");
        awaitIndex();
        STACK.tap().drain();
        shell("printf 'ten bytes!' | dd of=large bs=10 seek=400000 conv=notrunc status=none");

        Tap.Traffic traffic = STACK.tap().drain();
        assertThat(traffic.sent().length + traffic.returned()).isLessThan(100_000);
    }

    @Test
    void searchesByWordAndFollowsEveryChange() {
        shell("""
                mkdir -p words/deep; cd words
                echo 'A Heron, an egret.' > first; echo 'heron añejo' > 'deep/100%'; echo herons > third
                printf 'heron\\0binary' > data; ln -s heron link
                { printf '%8189s' ''; echo kingfisher; } > straddling""");
        assertThat(list("words/.blindfold-search/word_heron")).containsExactly("deep%2F100%25", "first");
        assertThat(list("words/deep/.blindfold-search/word_AÑEJO")).containsExactly("100%25");
        assertThat(list("words/.blindfold-search/word_kingfisher")).containsExactly("straddling");
        assertThat(list("words/.blindfold-search/word_kin")).isEmpty();
        assertThat(list("words/.blindfold-search/word_gfisher")).isEmpty();
        assertThat(shell("cat words/.blindfold-search/word_heron/deep*")).isEqualTo("heron añejo\n");
        assertThat(MOUNT.run("cat words/.blindfold-search/word_heron/third").output())
                .contains("No such file");
        assertThat(MOUNT.run("rm words/.blindfold-search/word_heron/first").status())
                .isOne();

        shell("""
                cd words; truncate -s 5 third; rm first; mv deep moved
                printf ' ' | dd of=straddling bs=1 seek=8193 conv=notrunc status=none""");
        assertThat(list("words/.blindfold-search/word_heron")).containsExactly("moved%2F100%25", "third");
        assertThat(list("words/.blindfold-search/word_king")).containsExactly("straddling");
        assertThat(list("words/.blindfold-search/word_kingfisher")).isEmpty();
    }

    @Test
    void findsWordsOfAnyScriptUnderEveryName() {
        shell(
                "mkdir scripts; cd scripts; echo 'ΛΟΓΟΣ κόσμος नमस्ते ไม้ cafe\u0301' > one; ln one two; echo 'ते नमस' > parts");

        for (String word : List.of("λογος", "λογοσ", "ΚΌΣΜΟΣ", "नमस्ते", "ไม้", "CAFE\u0301")) {
            assertThat(list("scripts/.blindfold-search/word_" + word)).as(word).containsExactly("one", "two");
        }
        assertThat(list("scripts/.blindfold-search/word_नमस")).containsExactly("parts");
    }

    @Test
    void reportsItsSpace() throws IOException {
        FileStore store = Files.getFileStore(MOUNT.root());
        assertThat(store.getUsableSpace()).isPositive().isLessThan(store.getTotalSpace());
    }

    @Test
    void searchesByDateOfCreation() {
        String inode = shell("mkdir dates; touch dates/old dates/new; stat -c %i dates/old");
        STACK.proxied().execute("UPDATE fs_node SET created = '2020-02-29' WHERE id = " + inode);

        assertThat(list("dates/.blindfold-search/date_20200229")).containsExactly("new", "old");
        assertThat(list("dates/.blindfold-search/date_20200301")).containsExactly("new");
        assertThat(list("dates/.blindfold-search/date_20200229_20200229")).containsExactly("old");
        assertThat(list("dates/.blindfold-search/date_20190101_20200228")).isEmpty();
        assertThat(MOUNT.run("ls dates/.blindfold-search/date_20210229").output())
                .contains("No such file");
    }

    @Test
    void theDatabaseSeesNoNameAndNoWord() {
        STACK.tap().drain();
        shell("""
                mkdir Marmalade; echo 'a Quagga grazes' > Marmalade/Zeppelin; ln -s Xylophone Marmalade/link
                ls Marmalade/.blindfold-search/word_Quagga; mv Marmalade/Zeppelin Marmalade/Obelisk; cat Marmalade/Obelisk""");

        Tap.Traffic traffic = STACK.tap().drain();
        assertThat(traffic.sent()).isNotEmpty();
        assertThat(traffic.text().toLowerCase(Locale.ROOT))
                .doesNotContain("marmalade", "quagga", "zeppelin", "xylophone", "obelisk");
        String dump = Machine.run(
                        new ProcessBuilder(
                                Cluster.binaries().resolve("pg_dump").toString(),
                                "--table=fs_*",
                                STACK.behind().uri()),
                        "")
                .orThrow()
                .output();
        assertThat(dump).contains("COPY public.fs_node");
        for (String secret : List.of("Marmalade", "Quagga", "quagga", "Xylophone", "Obelisk")) {
            assertThat(dump.contains(HexFormat.of().formatHex(secret.getBytes(UTF_8))))
                    .as(secret)
                    .isFalse();
        }
    }

    @Test
    void refusesToTalkToPostgreSqlDirectly() {
        assertThatThrownBy(() -> Mount.start(STACK.plain())).hasMessageContaining("not a Blindfold proxy");
    }

    @Test
    void whatFsyncAcknowledgedSurvivesAKill() throws IOException {
        Mount doomed = Mount.start(STACK.proxied());
        FileChannel file = FileChannel.open(doomed.root().resolve("durable"), CREATE, WRITE);
        file.write(ByteBuffer.wrap(new byte[] {1, 2, 3}));
        file.force(true);
        doomed.close();
        assertThatThrownBy(file::close).isInstanceOf(IOException.class);

        assertThat(Files.readAllBytes(MOUNT.root().resolve("durable"))).containsExactly(1, 2, 3);
    }

    @Test
    void aLostConnectionGivesEioAndThenRecovers() throws IOException {
        Path path = MOUNT.root().resolve("interrupted");
        try (FileChannel file = FileChannel.open(path, CREATE, WRITE)) {
            file.write(ByteBuffer.wrap(new byte[] {1}));
            STACK.proxy().kill();
            try {
                assertThatThrownBy(() -> file.write(ByteBuffer.wrap(new byte[] {2})))
                        .hasMessageContaining("Input/output error");
            } finally {
                STACK.proxy().restart();
            }
            file.write(ByteBuffer.wrap(new byte[] {3}));
        }
        assertThat(Files.readAllBytes(path)).containsExactly(1, 3);
    }

    @Test
    void anIdleMountInTheBackgroundSurvivesARestart(@TempDir Path local) {
        Database it = STACK.proxied();
        shell(
                """
                cd "$1"; mkdir point; echo "*:*:*:*:$2" > passwords; chmod 600 passwords
                "$3/bin/blindfold-fs" "$4?passfile=passwords" point""",
                local,
                it.password(),
                Mount.PROJECT,
                "postgresql://%s@127.0.0.1:%d/%s".formatted(it.user(), it.port(), it.name()));
        try {
            STACK.proxy().restart();
            assertThat(shell("echo kept > \"$1/point/restarted\"; cat restarted", local))
                    .isEqualTo("kept\n");
        } finally {
            shell("fusermount3 -uz \"$1/point\"", local);
        }
    }

    /** No search asks for it, so this also shows that an idle mount indexes by itself. */
    private static void awaitIndex() {
        Machine.await("the index", () -> {
            try {
                return STACK.proxied().value("SELECT id FROM fs_node WHERE stale_from IS NOT NULL AND links > 0")
                        == null;
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        });
    }

    private static List<String> list(String folder) {
        return shell("ls \"$1\"", folder).lines().toList();
    }

    private static String shell(String script, Object... arguments) {
        Machine.Outcome outcome = MOUNT.run(script, arguments);
        assertThat(outcome.status()).as(outcome.output() + MOUNT.log()).isZero();
        return outcome.output();
    }
}
