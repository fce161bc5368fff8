package dev.blindfold.replicas.cli;

import dev.blindfold.replicas.client.Administration;
import dev.blindfold.replicas.setup.Child;
import dev.blindfold.replicas.setup.ClientFile;
import dev.blindfold.replicas.setup.Endpoint;
import dev.blindfold.replicas.setup.Founding;
import dev.blindfold.replicas.setup.Membership;
import dev.blindfold.replicas.setup.ReplicaException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Each replica is a process of its own, so that one can be killed to see the rest carry on. */
@Command(
        name = "local",
        description = "Runs four replicas on this machine, each with its own PostgreSQL, until it is interrupted.")
final class LocalCommand implements Callable<Integer> {
    private static final Duration START_PATIENCE = Duration.ofMinutes(10);

    @Parameters(paramLabel = "FOLDER", description = "Their keys and data. A new space is made if it has none.")
    Path folder = Path.of("");

    @Option(names = "--port", description = "The first of eight ports, for a new space. Default: ${DEFAULT-VALUE}.")
    int port = 6550;

    @Override
    public Integer call() throws InterruptedException {
        Founding founding = new Founding(folder.toAbsolutePath());
        if (!Files.exists(founding.owner())) {
            founding.create(IntStream.range(0, Membership.FEWEST)
                    .mapToObj(i -> new Endpoint("127.0.0.1", port + 2 * i))
                    .toList());
        }
        ClientFile owner = ClientFile.read(founding.owner());
        Membership membership = owner.membership();
        List<Child> replicas = new CopyOnWriteArrayList<>();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            replicas.forEach(Child::interrupt);
            replicas.forEach(Child::close);
        }));
        CountDownLatch running = new CountDownLatch(membership.replicas().size());
        CompletableFuture<Boolean> started = new CompletableFuture<>();
        for (Membership.Member each : membership.replicas()) {
            Child child = Child.start(
                    serving(founding.home(each.number())),
                    line -> System.err.println("[" + each.number() + "] " + line));
            replicas.add(child);
            System.out.println("Replica " + each.number() + " is process " + child.pid() + ".");
            child.whenEnded(_ -> {
                System.out.println("Replica " + each.number() + " has stopped.");
                running.countDown();
                if (running.getCount() < membership.needed()) {
                    started.complete(false);
                }
            });
        }
        Thread.startVirtualThread(() -> started.complete(answers(owner)));
        if (!started.join()) {
            throw new ReplicaException("too few replicas started");
        }
        System.out.println("Ready: blindfold space replicated:" + founding.owner());
        running.await();
        return 1;
    }

    private static boolean answers(ClientFile owner) {
        try {
            new Administration(owner, START_PATIENCE).clients();
            return true;
        } catch (SQLException e) {
            ReplicasCommand.report(e);
            return false;
        }
    }

    /** With this JVM's options, and never on a shared database. */
    private static List<String> serving(Path home) {
        List<String> command = new ArrayList<>(List.of("env", "-u", ServeReplicaCommand.DATABASE_VARIABLE));
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of(
                "-cp",
                System.getProperty("java.class.path"),
                ReplicasCommand.class.getName(),
                "serve",
                home.toString()));
        return command;
    }
}
