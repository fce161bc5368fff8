package dev.blindfold.server.tls;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.home.SetupException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.security.interfaces.RSAKey;
import java.security.spec.MGF1ParameterSpec;
import java.security.spec.PSSParameterSpec;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.pem.PemContent;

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
        List<X509Certificate> chain = Trust.certificates(chainFile);
        try {
            PrivateKey key = requireNonNull(PemContent.load(keyFile).getPrivateKey());
            if (!belongTogether(key, chain.getFirst())) {
                throw new SetupException(keyFile + " is not the key of the first certificate in " + chainFile);
            }
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            store.setKeyEntry("proxy", key, new char[0], chain.toArray(X509Certificate[]::new));
            KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
            keys.init(store, new char[0]);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys.getKeyManagers(), null, null);
            return new ServerTls(context, chain.getFirst());
        } catch (IOException | GeneralSecurityException | IllegalStateException e) {
            throw new SetupException("cannot use the private key in " + keyFile + ": " + e, e);
        }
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

    private static boolean belongTogether(PrivateKey key, X509Certificate certificate) throws GeneralSecurityException {
        if (!key.getAlgorithm().equals(certificate.getPublicKey().getAlgorithm())) {
            return false;
        }
        Signature signature = Signature.getInstance(
                switch (key.getAlgorithm()) {
                    case "RSA" -> "SHA256withRSA";
                    case "EC" -> "SHA256withECDSA";
                    default -> key.getAlgorithm();
                });
        if (key instanceof RSAKey rsa && key.getAlgorithm().equals("RSASSA-PSS")) {
            signature.setParameter(Objects.requireNonNullElse(
                    rsa.getParams(), new PSSParameterSpec("SHA-256", "MGF1", MGF1ParameterSpec.SHA256, 32, 1)));
        }
        signature.initSign(key);
        byte[] signed = signature.sign();
        signature.initVerify(certificate.getPublicKey());
        return signature.verify(signed);
    }
}
