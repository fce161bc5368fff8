package dev.blindfold.pgwire.upstream;

import dev.blindfold.pgwire.message.Startup;
import dev.blindfold.pgwire.tls.OwnCertificate;
import dev.blindfold.pgwire.tls.Trust;
import dev.blindfold.values.error.SetupException;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;
import org.postgresql.ssl.PGjdbcHostnameVerifier;

/** The client's side of TLS, by libpq's rules. */
final class UpstreamTls {
    /** Held, or its level would be forgotten. The verifier would log what the caller reports anyway. */
    private static final java.util.logging.Logger VERIFIER_LOG =
            java.util.logging.Logger.getLogger(PGjdbcHostnameVerifier.class.getName());

    static {
        VERIFIER_LOG.setLevel(java.util.logging.Level.OFF);
    }

    private final UpstreamAddress address;

    /** By whether they verify. Made on first use, since loading TLS is a visible part of start-up. */
    private final Map<Boolean, SSLContext> contexts = new ConcurrentHashMap<>();

    UpstreamTls(UpstreamAddress address) {
        this.address = address;
    }

    /** Returns the same socket if the server has no TLS and the mode can do without. */
    Socket secure(Socket socket, Host host) throws IOException {
        SslMode mode = address.sslMode(host);
        if (!address.is(Option.SSLNEGOTIATION, "direct") && !offersTls(socket)) {
            if (mode.needsTls()) {
                throw new IOException("it has no TLS, which sslmode=" + mode.word() + " needs");
            }
            return socket;
        }
        Path roots = address.is(Option.SSLROOTCERT, UpstreamAddress.SYSTEM_ROOTS)
                ? null
                : file(Option.SSLROOTCERT, "root.crt");
        SSLSocket secured = (SSLSocket)
                contexts.computeIfAbsent(roots != null || mode.verifies(), verifies -> context(verifies, roots))
                        .getSocketFactory()
                        .createSocket(socket, host.name(), host.port(), true);
        secured.setSSLParameters(adjusted(secured.getSSLParameters()));
        secured.startHandshake();
        // A public authority vouches for everybody, so with those only the name says anything.
        boolean checksName = mode == SslMode.VERIFY_FULL || (mode.verifies() && roots == null);
        if (checksName && !PGjdbcHostnameVerifier.INSTANCE.verify(host.name(), secured.getSession())) {
            throw new SSLException("its certificate is for another name");
        }
        return secured;
    }

    private static boolean offersTls(Socket socket) throws IOException {
        socket.getOutputStream()
                .write(ByteBuffer.allocate(8)
                        .putInt(8)
                        .putInt(Startup.SSL_REQUEST)
                        .array());
        // One byte and no buffer, so that nothing sent in the clear is later taken as protected.
        int answer = socket.getInputStream().read();
        if (answer != 'S' && answer != 'N') {
            throw new IOException("it did not answer as PostgreSQL does");
        }
        return answer == 'S';
    }

    private SSLParameters adjusted(SSLParameters parameters) {
        parameters.setApplicationProtocols(new String[] {"postgresql"});
        parameters.setProtocols(Stream.of("TLSv1.3", "TLSv1.2")
                .filter(version -> version.compareTo(address.get(Option.SSL_MIN_PROTOCOL_VERSION, version)) >= 0
                        && version.compareTo(address.get(Option.SSL_MAX_PROTOCOL_VERSION, version)) <= 0)
                .toArray(String[]::new));
        if (address.is(Option.SSLSNI, "0")) {
            parameters.setServerNames(List.of());
        }
        return parameters;
    }

    private SSLContext context(boolean verifies, @Nullable Path roots) {
        Path chain = file(Option.SSLCERT, "postgresql.crt");
        Path key = file(Option.SSLKEY, "postgresql.key");
        if (chain != null && key == null) {
            throw new SetupException("the upstream has the certificate " + chain + ", but no sslkey");
        }
        KeyManager[] own = chain == null || key == null
                ? new KeyManager[0]
                : OwnCertificate.load(
                                chain, key, address.find(Option.SSLPASSWORD).orElse(null))
                        .managers();
        return verifies ? Trust.authorities(roots, own) : Trust.anybody(own);
    }

    private @Nullable Path file(Option option, String usualName) {
        Path usual = Path.of(System.getProperty("user.home"), ".postgresql", usualName);
        return address.find(option).map(Path::of).orElse(Files.exists(usual) ? usual : null);
    }
}
