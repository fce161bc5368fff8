package dev.blindfold.replicas;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.client.space.Match;
import dev.blindfold.client.space.SpaceShell;
import dev.blindfold.client.space.Template;
import dev.blindfold.client.space.Tuple;
import dev.blindfold.client.space.TupleSpace;
import dev.blindfold.replicas.cli.ReplicasCommand;
import dev.blindfold.replicas.setup.Endpoint;
import dev.blindfold.replicas.setup.Founding;
import dev.blindfold.testkit.Machine;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The command and the shell, as processes. */
class LocalReplicasTest {
    private final Path folder = Machine.temporaryFolder("blindfold-local");
    private final Path log = folder.resolve("log");
    private final String owner = new Founding(folder).owner().toString();

    @AfterEach
    void delete() {
        Machine.delete(folder);
    }

    @Test
    void oneCommandStartsFourReplicasThatKeepTheirTuples() throws Exception {
        // Under root, another account runs the databases.
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx--x--x"));
        Process local = java(
                        ReplicasCommand.class,
                        "local",
                        folder.toString(),
                        "--port",
                        Integer.toString(Replicas.freePorts(8)))
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        List<ProcessHandle> started;
        try {
            Machine.await("the replicas", () -> Machine.textOf(log).contains("Ready: ") || !local.isAlive());
            assertThat(Machine.textOf(log)).contains("Ready: blindfold space replicated:" + owner);
            started = local.descendants().toList();
            assertThat(Machine.run(
                            shell(),
                            "crypt job (=, < +)\nout job (print, 3)\nout job (print, 8)\nrdSum job (print, *)\n"))
                    .isEqualTo(new Machine.Outcome(0, "(11)\n"));

            Process unprintable =
                    shell().redirectOutput(Path.of("/dev/full").toFile()).start();
            try (OutputStream in = unprintable.getOutputStream()) {
                in.write("inAll job (*, *)\n".getBytes(UTF_8));
            }
            assertThat(unprintable.waitFor()).isEqualTo(1);

            assertThat(Machine.run(
                                    java(
                                            ReplicasCommand.class,
                                            "serve",
                                            new Founding(folder).home(2).toString()),
                                    "")
                            .output())
                    .contains("already running");
            local.children().findFirst().orElseThrow().destroyForcibly();
            try (TupleSpace space = TupleSpace.connect("replicated:" + owner + "?timeout=180")) {
                assertThat(space.inAll("job", Template.of("print", Match.ANY)))
                        .containsExactly(Tuple.of("print", 3), Tuple.of("print", 8));
            }
        } finally {
            local.destroy();
            local.waitFor();
        }
        Machine.await(
                "every process to end",
                () -> started.stream().allMatch(it -> it.info().command().isEmpty()));
    }

    @Test
    void aSpaceNeedsFourDistinctReplicasAndIsNeverOverwritten() {
        Founding founding = new Founding(folder);
        assertThatThrownBy(() -> founding.create(endpoints(10, 20, 30))).hasMessageContaining("at least 4");
        assertThatThrownBy(() -> founding.create(endpoints(10, 11, 20, 30))).hasMessageContaining("two ports");
        founding.create(endpoints(10, 20, 30, 40));
        String keys = Machine.textOf(founding.owner());
        assertThatThrownBy(() -> founding.create(endpoints(10, 20, 30, 40))).hasMessageContaining("never overwritten");
        assertThat(founding.owner()).hasContent(keys);
    }

    private static List<Endpoint> endpoints(int... ports) {
        return IntStream.of(ports)
                .mapToObj(port -> new Endpoint("127.0.0.1", port))
                .toList();
    }

    private ProcessBuilder shell() {
        return java(SpaceShell.class, "replicated:" + owner + "?timeout=180");
    }

    private static ProcessBuilder java(Class<?> main, String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "--enable-native-access=ALL-UNNAMED",
                "-Dblindfold.cometbft=" + Replicas.engine(),
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command);
    }
}
