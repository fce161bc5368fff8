package dev.blindfold.server.listen;

import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.auth.Authenticator;
import dev.blindfold.server.auth.User;
import dev.blindfold.server.session.ClientSession;
import dev.blindfold.values.error.SetupException;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Collection;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Accepts clients and gives each a thread. The port is closed until {@link #open}. */
public final class Listener implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Listener.class);
    private static final Duration TICK = Duration.ofMillis(250);
    private static final int BACKLOG = 1024;

    /** Sockets beyond the sessions, so that a full proxy can still take a cancel request, or explain itself. */
    private static final int SPARE_SOCKETS = 128;

    private final Gate gate;
    private final ServerSocket port;
    private final Map<Connection, Thread> connections = new ConcurrentHashMap<>();
    private final Thread acceptor = Thread.ofPlatform().name("listener").unstarted(this::accept);

    /** The check of readiness throws while no statement could be served. */
    public Listener(
            ListenSettings settings,
            Authenticator authenticator,
            Connector connector,
            Sessions.Source databases,
            Runnable readiness)
            throws IOException {
        Semaphore seats = new Semaphore(settings.mostConnections());
        gate = new Gate(settings, authenticator, connector, databases, readiness, new CancelKeys(), seats);
        port = new ServerSocket();
    }

    /** Opens the port, and returns its number. */
    public int open() {
        String host = gate.settings().address().getHostString();
        try {
            port.setReuseAddress(true);
            port.bind(gate.settings().address(), BACKLOG);
        } catch (IOException e) {
            throw new SetupException(
                    "cannot listen on " + host + ":" + gate.settings().address().getPort() + ": " + e.getMessage(), e);
        }
        acceptor.start();
        Thread.ofPlatform().daemon().name("watchman").start(this::watch);
        LOG.info("serving {} on {}:{}", gate.connector().address(), host, port.getLocalPort());
        return port.getLocalPort();
    }

    /** Returns once the port has closed. */
    public void awaitClose() throws InterruptedException {
        acceptor.join();
    }

    /** False before {@link #open}, and from the start of the drain. */
    public boolean isOpen() {
        return port.isBound() && !port.isClosed();
    }

    /** How many clients are logged in. */
    public int sessions() {
        return gate.settings().mostConnections() - gate.seats().availablePermits();
    }

    /** Closes the port, lets open transactions end within the drain time, and cuts those that do not. */
    @Override
    public void close() throws IOException {
        boolean wasOpen = isOpen();
        port.close();
        if (!wasOpen) {
            return;
        }
        awaitAll(List.of(acceptor), Duration.ofSeconds(5));
        connections.keySet().forEach(Connection::drain);
        awaitAll(connections.values(), gate.settings().drainTime());
        int late = connections.size();
        connections.keySet().forEach(Connection::cut);
        awaitAll(connections.values(), Duration.ofSeconds(2));
        LOG.info("stopped; {} connections did not finish in time", late);
    }

    private void accept() {
        while (!port.isClosed()) {
            try {
                start(port.accept());
            } catch (IOException | OutOfMemoryError e) {
                if (!port.isClosed()) {
                    // Out of files or threads. Those who are connected go on, and may free some.
                    LOG.warn("cannot take a connection: {}", e.toString());
                    LockSupport.parkNanos(TICK.toNanos());
                }
            }
        }
    }

    private void start(Socket socket) throws IOException {
        try {
            Connection connection = new Connection(gate, socket);
            if (connections.size() - SPARE_SOCKETS >= gate.settings().mostConnections()) {
                connection.refuse(Gate.full());
                connection.cut();
                return;
            }
            Thread thread = Thread.ofPlatform()
                    .daemon()
                    .name("client-" + socket.getPort())
                    .stackSize(ClientSession.STACK_BYTES)
                    .unstarted(() -> {
                        try {
                            connection.run();
                        } finally {
                            connections.remove(connection);
                        }
                    });
            connections.put(connection, thread);
            startOrForget(connection, thread);
        } catch (IOException | OutOfMemoryError e) {
            socket.close();
            throw e;
        }
    }

    private void startOrForget(Connection connection, Thread thread) {
        try {
            thread.start();
        } catch (OutOfMemoryError e) {
            connections.remove(connection);
            throw e;
        }
    }

    private void watch() {
        while (!port.isClosed()) {
            LockSupport.parkNanos(TICK.toNanos());
            try {
                // Each answer costs a look at the user list's file, and thousands of clients may be one user.
                IdentityHashMap<User, Boolean> holding = new IdentityHashMap<>();
                Predicate<User> stillHolds = user -> holding.computeIfAbsent(user, gate.authenticator()::stillHolds);
                connections.keySet().forEach(connection -> cutIfOverstayed(connection, stillHolds));
            } catch (OutOfMemoryError _) {
                // Some session has filled the heap and will fail. Rights must still be enforced afterwards.
            }
        }
    }

    private static void cutIfOverstayed(Connection connection, Predicate<User> stillHolds) {
        try {
            if (connection.hasOverstayed(stillHolds)) {
                connection.cut();
            }
        } catch (SetupException _) {
            // The user list cannot be read. Sessions go on, and each refused login logs why.
        }
    }

    private static void awaitAll(Collection<Thread> threads, Duration patience) {
        long deadline = System.nanoTime() + patience.toNanos();
        try {
            for (Thread thread : threads) {
                thread.join(Duration.ofNanos(deadline - System.nanoTime()));
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }
}
