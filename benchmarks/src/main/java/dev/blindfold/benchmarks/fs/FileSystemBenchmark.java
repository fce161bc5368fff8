package dev.blindfold.benchmarks.fs;

import dev.blindfold.benchmarks.measure.Race;
import dev.blindfold.benchmarks.measure.Table;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.Mount;
import dev.blindfold.testkit.ProxyProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;

/** The measurements of HomoFuse in Silva's paper. Each time is that of a whole command, its start included. */
@Command(name = "fs", description = "The encrypted file system: listing, copying and searching.")
public final class FileSystemBenchmark implements Callable<Integer> {
    private static final int VOCABULARY = 2000;
    private static final int ROUNDS = 10;

    private final Random random = new Random(1);

    @Override
    public Integer call() throws IOException {
        Path local = Machine.temporaryFolder("blindfold-local");
        try (Cluster cluster = Cluster.start("fsync = on");
                ProxyProcess proxy = ProxyProcess.init(cluster.newDatabase())
                        .withJvmOptions("-XX:+UseSerialGC")
                        .serve();
                Mount mount = Mount.start(proxy.database())) {
            search(mount.root(), proxy);
            copy(mount.root(), local);
            tree(mount.root(), local);
        } finally {
            Machine.delete(local);
        }
        return 0;
    }

    private void search(Path root, ProxyProcess proxy) throws IOException {
        Path folder = Files.createDirectory(root.resolve("search"));
        Path needle = folder.resolve("needle");
        LocalDate today = LocalDate.now(ZoneId.systemDefault());
        Table table = new Table("files", "ls date_YYYYMMDD", "ls word_xpto", "grep -rl xpto", "word / grep");
        double ratio = 1;
        int written = 0;
        for (int files : List.of(100, 1000)) {
            Files.deleteIfExists(needle);
            while (written < files) {
                Files.writeString(folder.resolve("file" + written++), filler(100));
            }
            proxy.database().execute("UPDATE fs_node SET created = '" + today.minusDays(10) + "'", "VACUUM ANALYZE");
            Files.writeString(needle, filler(99) + " xpto");

            Race<String> race = new Race<>();
            race.add(
                    "date",
                    1,
                    () -> find(
                            "ls",
                            folder.resolve(
                                    ".blindfold-search/date_" + today.format(DateTimeFormatter.BASIC_ISO_DATE))));
            race.add("word", 1, () -> find("ls", folder.resolve(".blindfold-search/word_xpto")));
            race.add("grep", 1, () -> find("grep", "-rl", "xpto", folder));
            Race.Times<String> times = race.run(Race.WALL, 1, ROUNDS);
            ratio = times.nanoseconds("word") / times.nanoseconds("grep");
            table.add(files + 1, ms(times, "date"), ms(times, "word"), ms(times, "grep"), ratio);
        }
        table.print("Finding one file of 100 words, in ms");
        System.out.println("\nTarget, a search under a tenth of grep's time: " + (ratio < 0.1 ? "met" : "MISSED"));
    }

    private void copy(Path root, Path local) throws IOException {
        Table table = new Table("words", "into the mount", "out of the mount", "local to local");
        AtomicInteger copies = new AtomicInteger();
        for (int words : List.of(100, 500, 1000, 5000, 10_000)) {
            String text = filler(words);
            Path outside = Files.writeString(local.resolve("source"), text);
            Path inside = Files.writeString(root.resolve("source"), text);
            Race<String> race = new Race<>();
            race.add("in", 1, () -> run("cp", outside, root.resolve("copy" + copies.incrementAndGet())));
            race.add("out", 1, () -> run("cp", inside, local.resolve("copy" + copies.incrementAndGet())));
            race.add("local", 1, () -> run("cp", outside, local.resolve("copy" + copies.incrementAndGet())));
            Race.Times<String> times = race.run(Race.WALL, 2, ROUNDS);
            table.add(words, ms(times, "in"), ms(times, "out"), ms(times, "local"));
        }
        table.print("Copying one file, in ms");
    }

    private void tree(Path root, Path local) throws IOException {
        for (int file = 0; file < 48; file++) {
            Path folder = Files.createDirectories(local.resolve("tree/" + file % 4 + "/" + file % 3));
            Files.writeString(folder.resolve("file" + file), filler(100));
        }
        run("cp", "-a", local.resolve("tree"), root);
        Race<String> race = new Race<>();
        race.add("mount", 1, () -> run("ls", "-lR", root.resolve("tree")));
        race.add("local", 1, () -> run("ls", "-lR", local.resolve("tree")));
        Race.Times<String> times = race.run(Race.WALL, 10, 100);
        Table table = new Table("mount", "local");
        table.add(ms(times, "mount"), ms(times, "local"));
        table.print("ls -lR of 48 files in 17 folders, in ms");
    }

    /** Invented words, the early ones the most common. */
    private String filler(int words) {
        return IntStream.range(0, words)
                .mapToObj(_ -> "w" + Integer.toString(50_000 + (int) Math.pow(VOCABULARY, random.nextDouble()), 36))
                .collect(Collectors.joining(" "));
    }

    private static void find(Object... command) {
        List<String> found = run(command).lines().toList();
        if (found.size() != 1 || !found.getFirst().endsWith("needle")) {
            throw new IllegalStateException(command[0] + " found " + found);
        }
    }

    private static String run(Object... command) {
        return Machine.run(
                        new ProcessBuilder(
                                Arrays.stream(command).map(Object::toString).toList()),
                        "")
                .orThrow()
                .output();
    }

    private static double ms(Race.Times<String> times, String key) {
        return times.nanoseconds(key) / 1e6;
    }
}
