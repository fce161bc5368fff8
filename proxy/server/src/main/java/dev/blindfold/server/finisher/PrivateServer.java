package dev.blindfold.server.finisher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.security.auth.module.UnixSystem;
import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.message.MessageReader;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.pgwire.upstream.Handshake;
import dev.blindfold.sql.secrecy.TrustedFunctions;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of the private PostgreSQL, from an empty folder to its removal. The script supervise.sh does the work. */
final class PrivateServer implements AutoCloseable {
    private static final Duration START_PATIENCE = Duration.ofMinutes(2);
    private static final Duration STOP_PATIENCE = Duration.ofSeconds(10);
    private static final Duration RETRY_PAUSE = Duration.ofMillis(20);

    private final Path folder;
    private final Process supervisor;
    private @Nullable Differences differences;

    private PrivateServer(Path folder, Process supervisor) {
        this.folder = folder;
        this.supervisor = supervisor;
    }

    /** Returns once the server takes connections. Gives 0A000, with the reason, if it cannot be started or is unlike the database. */
    static PrivateServer start(ServerOptions options) {
        Installation installation = options.installation();
        List<String> command = command(options, installation);
        Path folder = null;
        try {
            // Only its owner can enter it, which is what guards the socket.
            folder = Files.createTempDirectory("blindfold-finish");
            if (isRoot()) {
                Files.setOwner(
                        folder,
                        folder.getFileSystem()
                                .getUserPrincipalLookupService()
                                .lookupPrincipalByName(options.account()));
            }
            ProcessBuilder builder =
                    new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true);
            clearEnvironment(builder);
            return new PrivateServer(folder, builder.start())
                    .awaitReady(options)
                    .requireLikeUpstream(options, installation);
        } catch (IOException e) {
            if (folder != null) {
                folder.toFile().delete();
            }
            throw cannotStart(e.toString(), options);
        }
    }

    /** The proxy's environment may hold its secrets, and PostgreSQL obeys many variables. */
    static void clearEnvironment(ProcessBuilder builder) {
        builder.environment().keySet().retainAll(Set.of("PATH", "LD_LIBRARY_PATH", "LOCPATH"));
    }

    /** Null if it is of the database's version. */
    @Nullable
    Differences differences() {
        return differences;
    }

    boolean isAlive() {
        return supervisor.isAlive();
    }

    Backend connect(String role, String database) {
        return Handshake.logIn(dial(), Map.of("user", role, "database", database), null, this::dial);
    }

    /** Runs the owner's statements, each by itself. */
    void administer(String... statements) {
        try (Backend owner = connect("owner", "postgres")) {
            Stream.of(statements).forEach(sql -> owner.transact(channel -> channel.execute(sql)));
        }
    }

    @Override
    public void close() {
        try {
            supervisor.getOutputStream().close();
            supervisor.waitFor(STOP_PATIENCE);
        } catch (IOException _) {
            // The pipe is closed all the same.
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private Wire dial() {
        try {
            SocketChannel socket = SocketChannel.open(UnixDomainSocketAddress.of(folder.resolve(".s.PGSQL.5432")));
            return new Wire(
                    new MessageReader(Channels.newInputStream(socket)),
                    new MessageWriter(Channels.newOutputStream(socket)),
                    socket);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private PrivateServer awaitReady(ServerOptions options) throws IOException {
        long deadline = System.nanoTime() + START_PATIENCE.toNanos();
        try {
            while (!supervisor.waitFor(RETRY_PAUSE.toMillis(), TimeUnit.MILLISECONDS)) {
                try {
                    connect("owner", "postgres").close();
                    return this;
                } catch (UncheckedIOException | SqlException e) {
                    if (System.nanoTime() - deadline > 0) {
                        close();
                        throw cannotStart(String.valueOf(e.getMessage()), options);
                    }
                }
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            close();
            throw new SqlException(SqlState.QUERY_CANCELED, "canceling statement due to an interruption");
        }
        String output = new String(supervisor.getInputStream().readAllBytes(), UTF_8);
        if (Files.exists(folder)) {
            // The script never ran, so it did not clean up.
            Files.delete(folder);
        }
        throw cannotStart(output.lines().findFirst().orElse("it stopped at once"), options);
    }

    private PrivateServer requireLikeUpstream(ServerOptions options, Installation installation) {
        if (options.mayBeUnlike()) {
            return this;
        }
        try (Backend backend = connect("owner", "template1")) {
            options.upstream().requireCollation(backend.channel());
            if (options.needsGuards(installation)) {
                differences = new Differences(options.upstream().major(), installation.major(), backend.channel());
            }
            return this;
        } catch (SqlException | UncheckedIOException e) {
            close();
            throw e;
        }
    }

    private static List<String> command(ServerOptions options, Installation installation) {
        String guards =
                "SET blindfold.database_major = " + options.upstream().major() + ";\n" + resource("differences.sql");
        List<String> command = new ArrayList<>();
        if (isRoot()) {
            // PostgreSQL refuses to run as root.
            command.addAll(List.of(
                    "/bin/sh",
                    "-c",
                    "exec setpriv --reuid=\"$0\" --regid=\"$(id -g -- \"$0\")\" --clear-groups --no-new-privs \"$@\"",
                    options.account()));
        }
        command.addAll(List.of(
                "/bin/sh",
                "-c",
                resource("supervise.sh"),
                "blindfold-finisher",
                installation.programs().toString(),
                Long.toString(options.memoryKilobytes()),
                resource("private.conf") + "work_mem = " + options.workKilobytes(),
                resource("setup.sql").replace("TRUSTED", String.join(",", TrustedFunctions.VOLATILE))
                        + (options.needsGuards(installation) ? guards : "")));
        command.addAll(options.localeOptions());
        return command;
    }

    private static boolean isRoot() {
        return new UnixSystem().getUid() == 0;
    }

    private static String resource(String name) {
        try (InputStream in = requireNonNull(PrivateServer.class.getResourceAsStream(name))) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static SqlException cannotStart(String reason, ServerOptions options) {
        return SqlException.refusal(
                "this statement must be finished outside the database, and the proxy's private PostgreSQL did not start: "
                        + reason,
                "The proxy's machine needs the database's locale ("
                        + options.collation().collate() + ") and a writable temporary folder.");
    }
}
