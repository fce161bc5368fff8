package dev.blindfold.pgwire.upstream;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocket;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/** Logs in at one address of one host. */
final class Dialer {
    private static final int CONNECT_MILLIS = 10_000;
    private static final int LOGIN_SECONDS = 60;

    /** A session, and the socket under it. */
    record Login(Backend backend, Socket socket) {}

    /** What is done on a new connection while the clock runs. */
    private interface Opening<T> {
        T on(Socket socket) throws IOException;
    }

    private final UpstreamAddress address;
    private final UpstreamTls tls;
    private final Host host;
    private final SocketAddress target;
    private boolean secured;

    Dialer(UpstreamAddress address, UpstreamTls tls, Host host, SocketAddress target) {
        this.address = address;
        this.tls = tls;
        this.host = host;
        this.target = target;
    }

    /** Under {@code prefer} and {@code allow}, a server that will not have the first way is tried the other. */
    Login logIn(Map<String, String> parameters, @Nullable String password) throws IOException {
        SslMode mode = address.sslMode(host);
        try {
            return logIn(mode != SslMode.DISABLE && mode != SslMode.ALLOW, parameters, password);
        } catch (SSLException e) {
            if (mode != SslMode.PREFER) {
                throw e;
            }
        } catch (SqlException e) {
            boolean otherWay = mode == SslMode.ALLOW || (mode == SslMode.PREFER && secured);
            if (!otherWay || !e.state().equals(SqlState.INVALID_AUTHORIZATION_SPECIFICATION)) {
                throw e;
            }
        }
        return logIn(mode == SslMode.ALLOW, parameters, password);
    }

    private Login logIn(boolean withTls, Map<String, String> parameters, @Nullable String password) throws IOException {
        return dial(withTls, socket -> {
            secured = socket instanceof SSLSocket;
            Wire wire = Wire.of(socket);
            if (!host.isSocket()) {
                setKeepAlive(socket);
            }
            return new Login(
                    Handshake.logIn(wire, parameters, password, LoginRules.of(address), () -> redial(withTls)), socket);
        });
    }

    private Wire redial(boolean withTls) {
        try {
            return dial(withTls, socket -> {
                socket.setSoTimeout(CONNECT_MILLIS);
                return Wire.of(socket);
            });
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The time limit closes the channel, since a Unix socket has no timeout of its own. */
    private <T> T dial(boolean withTls, Opening<T> opening) throws IOException {
        int given = Integer.parseInt(address.get(Option.CONNECT_TIMEOUT, "0"));
        SocketChannel channel =
                host.isSocket() ? SocketChannel.open(StandardProtocolFamily.UNIX) : SocketChannel.open();
        // A bare Socket that has once had a timeout polls before every later read. A channel's blocks again.
        Socket socket = host.isSocket()
                ? new StreamSocket(Channels.newInputStream(channel), Channels.newOutputStream(channel), channel)
                : channel.socket();
        CompletableFuture<Boolean> inTime = new CompletableFuture<Boolean>()
                .completeOnTimeout(false, given > 0 ? given : LOGIN_SECONDS, TimeUnit.SECONDS);
        var _ = inTime.thenAccept(kept -> closeUnless(kept, channel));
        try {
            if (host.isSocket()) {
                channel.connect(target);
            } else {
                socket.connect(target, given > 0 ? 0 : CONNECT_MILLIS);
                socket.setTcpNoDelay(true);
            }
            T opened = opening.on(withTls ? tls.secure(socket, host) : socket);
            inTime.complete(true);
            return opened;
        } catch (IOException | UncheckedIOException e) {
            throw inTime.isDone()
                    ? new SocketTimeoutException("it did not answer in time")
                    : e instanceof IOException io ? io : ((UncheckedIOException) e).getCause();
        } finally {
            inTime.complete(false);
        }
    }

    private void setKeepAlive(Socket socket) throws IOException {
        socket.setKeepAlive(!address.is(Option.KEEPALIVES, "0"));
        set(socket, ExtendedSocketOptions.TCP_KEEPIDLE, Option.KEEPALIVES_IDLE);
        set(socket, ExtendedSocketOptions.TCP_KEEPINTERVAL, Option.KEEPALIVES_INTERVAL);
        set(socket, ExtendedSocketOptions.TCP_KEEPCOUNT, Option.KEEPALIVES_COUNT);
    }

    private void set(Socket socket, SocketOption<Integer> setting, Option option) throws IOException {
        int value = Integer.parseInt(address.get(option, "0"));
        if (value > 0) {
            socket.setOption(setting, value);
        }
    }

    static void closeUnless(boolean kept, Closeable connection) {
        try {
            if (!kept) {
                connection.close();
            }
        } catch (IOException _) {
            // It is being abandoned.
        }
    }
}
