package dev.blindfold.pgwire.tls;

import static java.util.Objects.requireNonNull;

import dev.blindfold.values.error.SetupException;
import java.io.IOException;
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
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.pem.PemContent;

/** A certificate that the proxy shows, to clients or to the database, and its key. */
public record OwnCertificate(X509Certificate certificate, KeyManager[] managers) {
    /** From PEM files: the chain, starting with the proxy's certificate, and its key. */
    public static OwnCertificate load(Path chainFile, Path keyFile, @Nullable String keyPassword) {
        List<X509Certificate> chain = Trust.certificates(chainFile);
        try {
            PrivateKey key = requireNonNull(PemContent.load(keyFile).getPrivateKey(keyPassword));
            if (!belongTogether(key, chain.getFirst())) {
                throw new SetupException(keyFile + " is not the key of the first certificate in " + chainFile);
            }
            KeyStore store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            store.setKeyEntry("proxy", key, new char[0], chain.toArray(X509Certificate[]::new));
            KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
            keys.init(store, new char[0]);
            return new OwnCertificate(chain.getFirst(), keys.getKeyManagers());
        } catch (IOException | GeneralSecurityException | IllegalStateException e) {
            throw new SetupException("cannot use the private key in " + keyFile + ": " + e, e);
        }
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
