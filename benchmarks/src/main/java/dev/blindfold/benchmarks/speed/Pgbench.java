package dev.blindfold.benchmarks.speed;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs scripts with {@code pgbench -M prepared}, a client that costs far less than a JDBC one. */
final class Pgbench implements AutoCloseable {
    private static final Pattern RATE = Pattern.compile("tps = ([\\d.]+)");

    /** One of a workload's scripts, with its share of the runs. */
    record Script(String text, int weight) {
        static List<Script> of(String text) {
            return List.of(new Script(text, 1));
        }
    }

    private final Path folder = Machine.temporaryFolder("blindfold-pgbench");
    private final int clients;
    private int turns;

    Pgbench(int clients) {
        this.clients = clients;
    }

    /**
     * Returns the scripts run each second. They can use {@code :clients}, {@code :count}, which starts at 0, {@code :turn},
     * which is new in each call, and the texts {@code :name} and {@code :address}.
     */
    double turn(Database database, List<Script> scripts, boolean reconnecting, int millis) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Cluster.binaries().resolve("pgbench").toString(),
                "--no-vacuum",
                "--protocol=prepared",
                "--client=" + clients,
                "--time=" + Math.ceilDiv(millis, 1000),
                "--define=clients=" + clients,
                "--define=count=0",
                "--define=turn=" + ++turns,
                "--define=name=Person number 12345",
                "--define=address=12345 Invented Street, Nowhere"));
        if (reconnecting) {
            // One thread would make the connections one after another.
            command.addAll(List.of("--connect", "--jobs=" + clients));
        }
        for (int i = 0; i < scripts.size(); i++) {
            Path file =
                    Files.writeString(folder.resolve(i + ".sql"), scripts.get(i).text());
            command.add("--file=" + file + "@" + scripts.get(i).weight());
        }
        command.add(database.uri());
        String report = Machine.run(new ProcessBuilder(command), "").orThrow().output();
        Matcher rate = RATE.matcher(report);
        if (!rate.find()) {
            throw new IllegalStateException("pgbench gave no rate:\n" + report);
        }
        return Double.parseDouble(rate.group(1));
    }

    @Override
    public void close() {
        Machine.delete(folder);
    }
}
