package dev.blindfold.pgwire.tls;

import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/** The proxy's own certificate, shown to clients. */
public final class ServerTls {
    /** The protocol's registered name, for ALPN. */
    private static final String PROTOCOL = "postgresql";

    private final SSLContext context;
    private final X509Certificate certificate;

    private ServerTls(SSLContext context, X509Certificate certificate) {
        this.context = context;
        this.certificate = certificate;
    }

    /** From PEM files: the chain, starting with the proxy's certificate, and its unencrypted key. */
    public static ServerTls load(Path chainFile, Path keyFile) {
        OwnCertificate own = OwnCertificate.load(chainFile, keyFile, null);
        return new ServerTls(Trust.context(own.managers()), own.certificate());
    }

    /** After an SSLRequest. */
    public SSLSocket accept(Socket socket) throws IOException {
        return handshake(socket, null);
    }

    /** For a client that began with the handshake. It must name the protocol, since nothing else says what it came for. */
    public SSLSocket acceptDirect(Socket socket, InputStream consumed) throws IOException {
        SSLSocket secured = handshake(socket, consumed);
        if (!PROTOCOL.equals(secured.getApplicationProtocol())) {
            secured.close();
            throw new SSLException("the client did not name the protocol");
        }
        return secured;
    }

    private SSLSocket handshake(Socket socket, @Nullable InputStream consumed) throws IOException {
        SSLSocket secured = (SSLSocket) context.getSocketFactory().createSocket(socket, consumed, true);
        SSLParameters parameters = secured.getSSLParameters();
        parameters.setProtocols(new String[] {"TLSv1.3", "TLSv1.2"});
        parameters.setApplicationProtocols(new String[] {PROTOCOL});
        secured.setSSLParameters(parameters);
        secured.startHandshake();
        return secured;
    }

    public Optional<byte[]> channelBinding() {
        return ChannelBinding.of(certificate);
    }
}
