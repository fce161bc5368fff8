package dev.blindfold.replicas.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.security.auth.module.UnixSystem;
import dev.blindfold.crypto.Secret;
import dev.blindfold.replicas.setup.Child;
import dev.blindfold.replicas.setup.PrivateFiles;
import dev.blindfold.replicas.setup.ReplicaException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.TimeUnit;

/** A PostgreSQL in a replica's home, on a free port of loopback, with a password that only the replica knows. */
final class PrivateDatabase implements AutoCloseable {
    private static final Duration PAUSE = Duration.ofMillis(100);
    private static final Duration ORPHAN_PATIENCE = Duration.ofSeconds(30);

    /** PostgreSQL refuses to run as root. */
    private static final String ACCOUNT_UNDER_ROOT = "nobody";

    private static final boolean IS_ROOT = new UnixSystem().getUid() == 0;

    private final Path folder;
    private final String password;
    private final int port;
    private final Child server;

    PrivateDatabase(Path folder, Secret secret) throws IOException, InterruptedException {
        this.folder = folder;
        password =
                HexFormat.of().formatHex(secret.derive("database password", 16).reveal());
        Path data = folder.resolve("data");
        if (!Files.exists(data)) {
            create(data);
        }
        clearLock(data);
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        Queue<String> complaints = new ArrayBlockingQueue<>(10);
        server = Child.start(
                command(
                        "postgres",
                        "-D",
                        data.toRealPath().toString(),
                        "-p",
                        Integer.toString(port),
                        "-h",
                        "127.0.0.1",
                        "-k",
                        "",
                        "-c",
                        "max_connections=10",
                        "-c",
                        "dynamic_shared_memory_type=mmap"),
                complaints::offer);
        while (!isReady()) {
            Thread.sleep(PAUSE);
            if (!server.isAlive()) {
                throw new ReplicaException("the replica's PostgreSQL did not start: " + String.join(" ", complaints)
                        + "\nIf its files are damaged or of another version, move " + folder
                        + " aside: the replica then rebuilds it from its log");
            }
        }
    }

    String url() {
        return "jdbc:postgresql://127.0.0.1:" + port + "/postgres?sslmode=disable&user=replica&password=" + password;
    }

    @Override
    public void close() {
        server.close();
    }

    private boolean isReady() {
        try (Connection _ = DriverManager.getConnection(url())) {
            return true;
        } catch (SQLException e) {
            // Starting up, or not listening yet.
            if ("57P03".equals(e.getSQLState())
                    || String.valueOf(e.getSQLState()).startsWith("08")) {
                return false;
            }
            close();
            throw new ReplicaException("cannot connect to the replica's PostgreSQL", e);
        }
    }

    /** Under another name until it is whole, so that a start that is cut short can be repeated. */
    private void create(Path data) throws IOException {
        Path draft = PrivateFiles.folder(folder).resolve("draft");
        Path passwordFile = folder.resolve("password");
        PrivateFiles.delete(draft);
        PrivateFiles.replace(passwordFile, password.getBytes(UTF_8));
        if (IS_ROOT) {
            var account =
                    folder.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName(ACCOUNT_UNDER_ROOT);
            Files.setOwner(folder, account);
            Files.setOwner(passwordFile, account);
            Files.setPosixFilePermissions(
                    requireNonNull(folder.getParent()), PosixFilePermissions.fromString("rwx--x--x"));
        }
        Child.Outcome made = Child.run(command(
                "initdb",
                "-D",
                draft.toString(),
                "-U",
                "replica",
                "--pwfile=" + passwordFile,
                "-A",
                "scram-sha-256",
                "-E",
                "UTF8",
                "--locale=C"));
        Files.delete(passwordFile);
        if (made.status() != 0) {
            throw new ReplicaException("cannot make the replica's PostgreSQL: " + made.output()
                    + (IS_ROOT
                            ? "\nUnder root it runs as " + ACCOUNT_UNDER_ROOT + ", who must be able to reach " + folder
                            : ""));
        }
        Files.move(draft, data);
    }

    /** After a kill, the old server may still be stopping. After a reboot, its id may be another program's, even another server's. */
    private static void clearLock(Path data) throws IOException {
        Path lock = data.resolve("postmaster.pid");
        String pid =
                Files.exists(lock) ? Files.readString(lock).lines().findFirst().orElse("") : "";
        Path real = data.toRealPath();
        Optional<ProcessHandle> old = (pid.matches("\\d{1,9}")
                        ? ProcessHandle.of(Long.parseLong(pid))
                        : Optional.<ProcessHandle>empty())
                .filter(it -> it.info().commandLine().orElse("").contains(" -D " + real + " "));
        if (old.isPresent()) {
            old.get()
                    .onExit()
                    .completeOnTimeout(old.get(), ORPHAN_PATIENCE.toSeconds(), TimeUnit.SECONDS)
                    .join();
        } else {
            Files.deleteIfExists(lock);
        }
    }

    private List<String> command(String program, String... arguments) throws IOException {
        List<String> command = new ArrayList<>();
        if (IS_ROOT) {
            String group = Child.run(List.of("id", "-g", ACCOUNT_UNDER_ROOT)).output();
            command.addAll(List.of("setpriv", "--reuid=" + ACCOUNT_UNDER_ROOT, "--regid=" + group, "--clear-groups"));
        }
        command.add(PostgresPrograms.installed().find(program, folder.resolve("data")));
        command.addAll(List.of(arguments));
        return command;
    }
}
