package dev.blindfold.benchmarks.space;

import dev.blindfold.replicas.setup.Child;
import dev.blindfold.replicas.setup.Founding;
import dev.blindfold.testkit.Machine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** A throw-away {@code blindfold-replicas local}, with its defaults. */
final class LocalReplicas implements AutoCloseable {
    private final Path folder = Machine.temporaryFolder("blindfold-replicas");
    private final Child command;

    LocalReplicas() throws IOException {
        // Under root, another account runs the databases.
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx--x--x"));
        int port = IntStream.generate(Machine::freePort)
                .filter(first -> IntStream.range(first, first + 8).noneMatch(Machine::isListening))
                .findFirst()
                .orElseThrow();
        CompletableFuture<Boolean> ready = new CompletableFuture<>();
        String launcher = System.getProperty("blindfold.root") + "/bin/blindfold-replicas";
        command = Child.start(List.of(launcher, "local", folder.toString(), "--port", Integer.toString(port)), line -> {
            if (line.startsWith("Ready")) {
                ready.complete(true);
            } else if (!ready.isDone()) {
                System.err.println(line);
            }
        });
        command.whenEnded(_ -> ready.complete(false));
        if (!ready.join()) {
            close();
            throw new IOException("the replicas did not start");
        }
    }

    String address() {
        return "replicated:" + new Founding(folder).owner();
    }

    @Override
    public void close() {
        command.close();
        Machine.delete(folder);
    }
}
