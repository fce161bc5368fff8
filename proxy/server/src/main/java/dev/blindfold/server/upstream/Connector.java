package dev.blindfold.server.upstream;

import dev.blindfold.server.backend.Backend;
import dev.blindfold.server.home.SetupException;
import dev.blindfold.server.tls.Trust;
import dev.blindfold.server.wire.ErrorResponse;
import dev.blindfold.server.wire.Startup;
import dev.blindfold.server.wire.Wire;
import dev.blindfold.sql.error.SqlException;
import dev.blindfold.sql.error.SqlState;
import dev.blindfold.sql.parse.Grammar;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.LinkedHashMap;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/** Opens connections to the database. Safe for any number of threads. */
public final class Connector {
    private static final int CONNECT_MILLIS = 10_000;
    private static final int LOGIN_MILLIS = 60_000;

    private final UpstreamAddress address;

    /** Made on first use, since loading TLS is a visible part of start-up. */
    private @Nullable SSLContext tls;

    public Connector(UpstreamAddress address) {
        this.address = address;
    }

    public UpstreamAddress address() {
        return address;
    }

    /**
     * Logs in with these settings, to which the address adds the user and the database.
     *
     * @throws SqlException FATAL: the database's own error, or 08006 if it cannot be reached
     */
    public Backend connect(Map<String, String> startupParameters) {
        return connectAs(address.user(), address.password(), startupParameters);
    }

    /** Like {@link #connect}, as another role. */
    public Backend connectAs(String role, @Nullable String password, Map<String, String> startupParameters) {
        Map<String, String> parameters = new LinkedHashMap<>(startupParameters);
        parameters.put("user", role);
        parameters.put("database", address.database());
        try {
            Wire wire = open();
            Backend backend = Handshake.logIn(wire, parameters, password, this::open);
            ((Socket) wire.transport()).setSoTimeout(0);
            Grammar.follow(backend.settings().getOrDefault("server_version", ""));
            return backend;
        } catch (UncheckedIOException e) {
            throw unreachable(e.getCause());
        } catch (IOException e) {
            throw unreachable(e);
        }
    }

    /** Checks that the database can be reached and is one that the proxy can serve. Returns its version. */
    public String requireUsable() {
        try (Backend backend = connect(Map.of("application_name", "blindfold"))) {
            String encoding = backend.settings().get("server_encoding");
            if (!"UTF8".equals(encoding)) {
                throw new SetupException("the database's encoding is " + encoding + ", and the proxy needs UTF8");
            }
            return backend.settings().getOrDefault("server_version", "unknown");
        } catch (SqlException e) {
            throw new SetupException("cannot use " + address + ": " + e.text(), e);
        }
    }

    private Wire open() {
        try {
            // A bare Socket that has once had a timeout polls before every later read. A channel's blocks again.
            Socket socket = SocketChannel.open().socket();
            try {
                socket.connect(new InetSocketAddress(address.host(), address.port()), CONNECT_MILLIS);
                socket.setSoTimeout(LOGIN_MILLIS);
                return Wire.of(address.sslMode() == SslMode.DISABLE ? socket : secure(socket));
            } catch (IOException | RuntimeException e) {
                socket.close();
                throw e;
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Socket secure(Socket socket) throws IOException {
        socket.setTcpNoDelay(true);
        socket.getOutputStream()
                .write(ByteBuffer.allocate(8)
                        .putInt(8)
                        .putInt(Startup.SSL_REQUEST)
                        .array());
        // One byte and no buffer, so that nothing sent in the clear is later taken as protected.
        int answer = socket.getInputStream().read();
        if (answer == 'N' && address.sslMode() == SslMode.PREFER) {
            return socket;
        }
        if (answer != 'S') {
            throw new IOException(
                    answer == 'N'
                            ? "it has no TLS, which sslmode="
                                    + address.sslMode().word() + " needs"
                            : "it did not answer as PostgreSQL does");
        }
        SSLSocket secured =
                (SSLSocket) tls().getSocketFactory().createSocket(socket, address.host(), address.port(), true);
        if (address.sslMode() == SslMode.VERIFY_FULL) {
            SSLParameters parameters = secured.getSSLParameters();
            parameters.setEndpointIdentificationAlgorithm("HTTPS");
            secured.setSSLParameters(parameters);
        }
        secured.startHandshake();
        return secured;
    }

    private synchronized SSLContext tls() {
        if (tls == null) {
            tls = address.sslMode().verifies() ? Trust.authorities(address.rootCertificates()) : Trust.anybody();
        }
        return tls;
    }

    private SqlException unreachable(@Nullable IOException cause) {
        String reason = cause instanceof UnknownHostException || cause == null ? "unknown host" : cause.getMessage();
        return ErrorResponse.fatal(new SqlException(
                SqlState.CONNECTION_FAILURE,
                "cannot reach the database at " + address.host() + ":" + address.port() + ": " + reason));
    }
}
