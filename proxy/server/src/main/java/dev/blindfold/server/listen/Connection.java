package dev.blindfold.server.listen;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.Startup;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.pgwire.tls.ServerTls;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.auth.User;
import dev.blindfold.server.session.ClientSession;
import dev.blindfold.server.session.Redacted;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One client, from its first byte to the end of its session. Only {@link #run} belongs to the client's thread. */
final class Connection implements Runnable {
    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);

    /** The first byte of a TLS handshake. No start-up packet is long enough to begin with it. */
    private static final int TLS_HANDSHAKE = 0x16;

    private final Gate gate;
    private final Socket socket;
    private final long arrival = System.nanoTime();
    private Wire wire;
    private volatile @Nullable User user;
    private volatile @Nullable ClientSession session;
    private volatile boolean draining;

    Connection(Gate gate, Socket socket) throws IOException {
        this.gate = gate;
        this.socket = socket;
        this.wire = Wire.of(socket);
    }

    @Override
    public void run() {
        try {
            negotiate().ifPresent(this::admit);
        } catch (SqlException e) {
            refuse(e);
        } catch (IOException | UncheckedIOException _) {
            // One end hung up, and there is nobody left to tell.
        } catch (SetupException e) {
            LOG.error(e.getMessage());
            refuse(new SqlException(SqlState.CANNOT_CONNECT_NOW, "the proxy cannot serve: its log says why"));
        } catch (RuntimeException | Error e) {
            LOG.error("a connection failed", Redacted.of(e));
            refuse(new SqlException(SqlState.INTERNAL_ERROR, "internal error in the proxy"));
        } finally {
            wire.close();
        }
    }

    void refuse(SqlException error) {
        try {
            ErrorResponse.write(wire.out(), ErrorResponse.fatal(error));
            wire.out().flush();
        } catch (UncheckedIOException _) {
            // The client has gone.
        }
    }

    /** Whether the client is too slow to log in, or holds rights that its user has since lost. */
    boolean hasOverstayed(Predicate<User> stillHolds) {
        User known = user;
        if (socket.isClosed()) {
            return false;
        }
        return known == null
                ? System.nanoTime() - arrival > gate.settings().loginTime().toNanos()
                : !stillHolds.test(known);
    }

    /** Ends the session once it is outside a transaction. */
    void drain() {
        draining = true;
        ClientSession current = session;
        if (current != null) {
            current.drain();
        } else if (user == null) {
            cut();
        }
    }

    /** Hangs up at once. The database rolls back what was open. */
    void cut() {
        try {
            socket.close();
        } catch (IOException _) {
            // It is closed either way.
        }
        ClientSession current = session;
        if (current != null) {
            Thread.startVirtualThread(current::cancel);
        }
    }

    /** Reads up to the StartupMessage. Empty if the client came only to cancel, or cannot be answered. */
    private Optional<StartupRequest> negotiate() throws IOException {
        Set<Integer> asked = new HashSet<>();
        if (wire.in().peek() == TLS_HANDSHAKE) {
            ServerTls tls = gate.settings().tls();
            if (tls == null) {
                return Optional.empty();
            }
            wire = Wire.of(tls.acceptDirect(socket, wire.in().takeBuffered()));
        }
        while (true) {
            Message message = Startup.read(wire.in());
            int code = message.int32();
            if (code == Startup.CANCEL_REQUEST) {
                gate.cancelKeys().cancel(CancelKeys.Key.of(message.bytes(message.remaining())));
                return Optional.empty();
            } else if ((code == Startup.SSL_REQUEST || code == Startup.GSSENC_REQUEST) && asked.add(code)) {
                encrypt(
                        code == Startup.SSL_REQUEST && !isEncrypted()
                                ? gate.settings().tls()
                                : null);
            } else if (code >>> 16 == 3) {
                StartupRequest request = StartupRequest.read(code, message);
                if (code != request.protocol() || !request.unknownOptions().isEmpty()) {
                    wire.out().begin('v').int32(request.protocol());
                    wire.out().int32(request.unknownOptions().size());
                    request.unknownOptions().forEach(wire.out()::string);
                    wire.out().end();
                }
                return Optional.of(request);
            } else {
                throw new SqlException(
                        SqlState.FEATURE_NOT_SUPPORTED,
                        "unsupported frontend protocol " + (code >>> 16) + "." + (code & 0xffff));
            }
        }
    }

    private void encrypt(@Nullable ServerTls tls) throws IOException {
        if (tls != null && wire.in().hasBuffered()) {
            throw new SqlException(SqlState.PROTOCOL_VIOLATION, "received unencrypted data after SSL request");
        }
        wire.out().int8(tls == null ? 'N' : 'S').flush();
        if (tls != null) {
            wire = Wire.of(tls.accept(socket));
        }
    }

    private boolean isEncrypted() {
        return wire.transport() instanceof SSLSocket;
    }

    private void admit(StartupRequest request) {
        // It hangs up at the first reply, and takes any but 57P03 for health. Other clients log in to learn the cause.
        if ("pg_isready".equals(request.settings().get("application_name"))) {
            gate.requireReady();
        }
        ServerTls tls = isEncrypted() ? gate.settings().tls() : null;
        if (tls == null && gate.settings().requiresTlsOf(socket.getInetAddress())) {
            throw new SqlException(SqlState.INVALID_AUTHORIZATION_SPECIFICATION, "this proxy requires TLS");
        }
        byte[] binding = tls == null ? null : tls.channelBinding().orElse(null);
        User known = gate.authenticator().logIn(wire, request.user(), socket.getInetAddress(), binding);
        user = known;
        wire.out().begin('R').int32(Startup.AUTHENTICATION_OK).end();
        if (!gate.seats().tryAcquire()) {
            throw Gate.full();
        }
        try (Sessions sessions = gate.databases().enter(known, request.database())) {
            request.requireNoneOf(sessions.heldSettings());
            Connector connector = sessions.connector();
            try (Backend sender =
                            request.replication() ? connectToReplicate(connector, known, request.settings()) : null;
                    Backend backend = connect(
                            known,
                            () -> sender == null
                                    ? sessions.connect(known, request.settings())
                                    : known.connect(connector, request.settings()))) {
                serve(sessions.open(known, wire, backend, sender), backend, request.protocol());
            }
        } finally {
            gate.seats().release();
        }
    }

    private Backend connect(User known, Supplier<Backend> connecting) {
        try {
            return connecting.get();
        } catch (SqlException e) {
            LOG.warn("no database connection for {}: SQLSTATE {}", known.name(), e.state());
            throw e;
        }
    }

    private Backend connectToReplicate(Connector connector, User known, Map<String, String> settings) {
        if (!known.rights().replication()) {
            throw new SqlException(SqlState.INSUFFICIENT_PRIVILEGE, "permission denied to start WAL sender")
                    .with(SqlException.HINT, "Allow it with `blindfold user change --replication`.");
        }
        Map<String, String> replicating = new LinkedHashMap<>(settings);
        replicating.put("replication", "database");
        return connect(known, () -> known.connect(connector, replicating));
    }

    private void serve(ClientSession opened, Backend backend, int protocol) {
        CancelKeys.Key key =
                gate.cancelKeys().register(opened, backend.greeting().process(), protocol);
        try {
            backend.greeting().notices().forEach(wire.out()::relay);
            backend.settings()
                    .forEach((name, value) ->
                            wire.out().begin('S').string(name).string(value).end());
            wire.out().begin('K').bytes(key.bytes()).end();
            session = opened;
            if (draining) {
                opened.drain();
            }
            opened.run();
        } finally {
            session = null;
            gate.cancelKeys().forget(key);
        }
    }
}
