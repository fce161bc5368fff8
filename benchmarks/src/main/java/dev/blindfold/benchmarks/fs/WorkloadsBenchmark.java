package dev.blindfold.benchmarks.fs;

import dev.blindfold.benchmarks.measure.Race;
import dev.blindfold.benchmarks.measure.Table;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.Mount;
import dev.blindfold.testkit.ProxyProcess;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Whole jobs. Each ends with a sync of the disk, since the file system has committed its work by then. */
@Command(
        name = "fs-speed",
        description = "The encrypted file system beside gocryptfs: a clone, small files, a large one.")
public final class WorkloadsBenchmark implements Callable<Integer> {
    private static final int SMALL_FILES = 10_000;
    private static final int LARGE_MEGABYTES = 200;
    private static final String CLONE = "git clone -q \"file://$1/repository\" \"$2\"";

    @Option(
            names = "--other",
            paramLabel = "PROGRAM",
            description = "Another build of blindfold-fs, to time on the clone.")
    private @Nullable Path other;

    @Option(names = "--rounds", description = "Of the clone, after one to warm up. Default: ${DEFAULT-VALUE}.")
    private int rounds = 3;

    private final Path folder = Machine.temporaryFolder("blindfold-workloads");
    private final Path sources = folder.resolve("sources");

    @Override
    public Integer call() throws IOException {
        try (Cluster cluster = Cluster.start("fsync = on");
                ProxyProcess proxy = serve(cluster);
                Mount mount = Mount.start(proxy.database())) {
            makeSources();
            Path gocryptfs = mountGocryptfs();
            try {
                List<Path> roots = List.of(mount.root(), gocryptfs, Files.createDirectory(folder.resolve("local")));
                if (other == null) {
                    compare(roots, null);
                } else {
                    try (ProxyProcess second = serve(cluster);
                            Mount otherMount = Mount.start(
                                    other.toString(), second.database().uri())) {
                        compare(roots, otherMount.root());
                    }
                }
            } finally {
                shell("fusermount3 -uz \"$1\"", gocryptfs);
            }
        } finally {
            Machine.delete(folder);
        }
        return 0;
    }

    private void compare(List<Path> roots, @Nullable Path otherRoot) {
        Table table = new Table("job", "blindfold-fs", "its index, afterwards", "gocryptfs", "local folder");
        List<Path> cloning = new ArrayList<>(roots);
        if (otherRoot != null) {
            cloning.add(otherRoot);
        }
        time(cloning, "warm", 1, CLONE);
        double[] clones = time(cloning, "clone", rounds, CLONE);
        add(table, "git clone of this repository", clones);
        add(table, "cp -a of 10,000 files of 1 KB", time(roots, "small", 1, "cp -a \"$1/small\" \"$2\""));
        add(table, "reading them", time(roots, "small", 1, "diff -r \"$1/small\" \"$2\""));
        add(table, "cp of a file of 200 MB", time(roots, "large", 1, "cp \"$1/large\" \"$2\""));
        add(table, "reading it", time(roots, "large", 1, "cmp \"$1/large\" \"$2\""));
        table.print("Whole jobs, in seconds");
        if (otherRoot != null) {
            System.out.printf(
                    "%nThe other build's clone: %.2f s, %.1f times as long%n", clones[4], clones[4] / clones[0]);
        }
    }

    private static void add(Table table, String job, double[] seconds) {
        table.add(job, seconds[0], seconds[1], seconds[2], seconds[3]);
    }

    /** The medians: of the first root, of the search that makes it finish its index, and of each further root. */
    private double[] time(List<Path> roots, String name, int count, String script) {
        double[][] samples = new double[roots.size() + 1][count];
        for (int round = 0; round < count; round++) {
            int column = 0;
            for (Path root : roots) {
                samples[column++][round] = seconds(script + "; sync -f \"$1\"", sources, root.resolve(name + round));
                if (column == 1) {
                    samples[column++][round] = seconds("ls \"$1/.blindfold-search/word_absent\"", root);
                }
            }
        }
        return Arrays.stream(samples).mapToDouble(Race::median).toArray();
    }

    private void makeSources() throws IOException {
        Random random = new Random(1);
        for (int file = 0; file < SMALL_FILES; file++) {
            StringBuilder text = new StringBuilder();
            while (text.length() < 1000) {
                text.append(Integer.toString(50_000 + random.nextInt(2000), 36)).append(' ');
            }
            Files.writeString(
                    Files.createDirectories(sources.resolve("small/" + file / 100))
                            .resolve("file" + file),
                    text);
        }
        try (OutputStream large = Files.newOutputStream(sources.resolve("large"))) {
            byte[] megabyte = new byte[1_000_000];
            for (int i = 0; i < LARGE_MEGABYTES; i++) {
                random.nextBytes(megabyte);
                large.write(megabyte);
            }
        }
        shell(
                "git -c safe.directory='*' clone -q --bare \"file://$1\" \"$2/repository\"; sync -f \"$2\"",
                Mount.PROJECT,
                sources);
    }

    private Path mountGocryptfs() {
        shell("""
                cd "$1"; mkdir sealed gocryptfs; echo benchmark > password
                gocryptfs -q -init -passfile password sealed
                gocryptfs -q -passfile password sealed gocryptfs > gocryptfs.log 2>&1""", folder);
        return folder.resolve("gocryptfs");
    }

    private static ProxyProcess serve(Cluster cluster) {
        return ProxyProcess.init(cluster.newDatabase())
                .withJvmOptions("-XX:+UseSerialGC")
                .serve();
    }

    private static double seconds(String script, Path... arguments) {
        long start = System.nanoTime();
        shell(script, arguments);
        return (System.nanoTime() - start) / 1e9;
    }

    private static void shell(String script, Path... arguments) {
        ProcessBuilder bash = new ProcessBuilder("bash", "-ec", script, "bash");
        Arrays.stream(arguments).map(Path::toString).forEach(bash.command()::add);
        Machine.run(bash, "").orThrow();
    }
}
