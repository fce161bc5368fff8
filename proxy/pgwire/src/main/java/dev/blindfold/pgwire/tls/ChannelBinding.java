package dev.blindfold.pgwire.tls;

import com.ongres.scram.common.util.TlsServerEndpoint;
import java.security.NoSuchAlgorithmException;
import java.security.cert.CertificateEncodingException;
import java.security.cert.X509Certificate;
import java.util.Optional;

/** The {@code tls-server-end-point} value of RFC 5929, which ties a SCRAM login to the server's certificate. */
public final class ChannelBinding {
    private ChannelBinding() {}

    /** Empty for a signature that names no hash, such as Ed25519. */
    public static Optional<byte[]> of(X509Certificate certificate) {
        try {
            return Optional.of(TlsServerEndpoint.getChannelBindingHash(certificate));
        } catch (NoSuchAlgorithmException _) {
            return Optional.empty();
        } catch (CertificateEncodingException e) {
            throw new IllegalStateException(e);
        }
    }
}
