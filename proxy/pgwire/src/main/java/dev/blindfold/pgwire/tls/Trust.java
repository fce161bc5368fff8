package dev.blindfold.pgwire.tls;

import dev.blindfold.values.error.SetupException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** Which servers the proxy believes when it is the TLS client. */
public final class Trust {
    private Trust() {}

    /** Trusts the authorities in a PEM file, or Java's own if there is none. */
    public static SSLContext authorities(@Nullable Path file, KeyManager... own) {
        return authorities(file == null ? List.of() : certificates(file), own);
    }

    /** Trusts these authorities, or Java's own if there are none. */
    public static SSLContext authorities(List<X509Certificate> authorities, KeyManager... own) {
        try {
            KeyStore roots = null;
            if (!authorities.isEmpty()) {
                roots = KeyStore.getInstance("PKCS12");
                roots.load(null, null);
                for (X509Certificate root : authorities) {
                    roots.setCertificateEntry("root " + roots.size(), root);
                }
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
            factory.init(roots);
            return context(own, factory.getTrustManagers());
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Encrypts without verifying, which is what libpq's {@code prefer} and {@code require} mean. */
    public static SSLContext anybody(KeyManager... own) {
        return context(own, new X509TrustManager() {
            @Override
            public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
                throw new CertificateException("this context is for connecting");
            }

            @Override
            public void checkServerTrusted(X509Certificate[] chain, String authType) {}

            @Override
            public X509Certificate[] getAcceptedIssuers() {
                return new X509Certificate[0];
            }
        });
    }

    /** Whether a host needs no TLS. Looks no name up, so whoever answers DNS has no say. */
    public static boolean isLoopback(String host) {
        try {
            return host.equals("localhost") || InetAddress.ofLiteral(host).isLoopbackAddress();
        } catch (IllegalArgumentException _) {
            return false;
        }
    }

    public static List<X509Certificate> certificates(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            return certificates(in, file.toString());
        } catch (IOException e) {
            throw new SetupException("cannot read the certificates in " + file + ": " + e, e);
        }
    }

    /** The origin is for messages. */
    public static List<X509Certificate> certificates(InputStream pem, String origin) {
        try {
            List<X509Certificate> found = CertificateFactory.getInstance("X.509").generateCertificates(pem).stream()
                    .map(X509Certificate.class::cast)
                    .toList();
            if (found.isEmpty()) {
                throw new SetupException(origin + " holds no certificate");
            }
            return found;
        } catch (CertificateException e) {
            throw new SetupException("cannot read the certificates in " + origin + ": " + e, e);
        }
    }

    static SSLContext context(KeyManager[] own, TrustManager... managers) {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(own, managers, null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
