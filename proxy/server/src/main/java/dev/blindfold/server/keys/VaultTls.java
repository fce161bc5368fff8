package dev.blindfold.server.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.tls.OwnCertificate;
import dev.blindfold.pgwire.tls.Trust;
import dev.blindfold.values.error.SetupException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;

/** TLS towards Vault, as the variables of its own client describe it. */
final class VaultTls {
    private VaultTls() {}

    static void apply(HttpsURLConnection https, KeyBytes secrets) {
        KeyManager[] own = own(secrets);
        boolean verify = !secrets.flag("VAULT_SKIP_VERIFY");
        SSLSocketFactory sockets =
                (verify ? Trust.authorities(authorities(secrets), own) : Trust.anybody(own)).getSocketFactory();
        Optional<String> name = secrets.setting("VAULT_TLS_SERVER_NAME");
        https.setSSLSocketFactory(name.isPresent() ? new Renaming(sockets, name.get(), verify) : sockets);
        if (!verify) {
            https.setHostnameVerifier((_, _) -> true);
        }
    }

    private static KeyManager[] own(KeyBytes secrets) {
        Optional<Path> chain = secrets.setting("VAULT_CLIENT_CERT").map(Path::of);
        Optional<Path> key = secrets.setting("VAULT_CLIENT_KEY").map(Path::of);
        if (chain.isPresent() != key.isPresent()) {
            throw new SetupException("VAULT_CLIENT_CERT and VAULT_CLIENT_KEY go together");
        }
        return chain.map(file ->
                        OwnCertificate.load(file, key.orElseThrow(), null).managers())
                .orElse(new KeyManager[0]);
    }

    private static List<X509Certificate> authorities(KeyBytes secrets) {
        return secrets.setting("VAULT_CACERT")
                .map(file -> Trust.certificates(Path.of(file)))
                .or(() -> secrets.setting("VAULT_CACERT_BYTES")
                        .map(pem -> Trust.certificates(
                                new ByteArrayInputStream(pem.getBytes(UTF_8)), "VAULT_CACERT_BYTES")))
                .or(() -> secrets.setting("VAULT_CAPATH").map(folder -> certificatesIn(Path.of(folder))))
                .orElse(List.of());
    }

    private static List<X509Certificate> certificatesIn(Path folder) {
        try (Stream<Path> files = Files.walk(folder, FileVisitOption.FOLLOW_LINKS)) {
            List<X509Certificate> found = files.filter(Files::isRegularFile)
                    .flatMap(file -> Trust.certificates(file).stream())
                    .toList();
            if (found.isEmpty()) {
                throw new SetupException(folder + " holds no certificate");
            }
            return found;
        } catch (IOException e) {
            throw new SetupException("cannot read the certificates in " + folder + ": " + e, e);
        }
    }

    /** Asks for, and checks the certificate against, a name other than the address's. */
    private static final class Renaming extends SSLSocketFactory {
        private final SSLSocketFactory sockets;
        private final String name;
        private final boolean verify;

        Renaming(SSLSocketFactory sockets, String name, boolean verify) {
            this.sockets = sockets;
            this.name = name;
            this.verify = verify;
        }

        @Override
        public Socket createSocket(Socket connected, String host, int port, boolean autoClose) throws IOException {
            SSLSocket socket = (SSLSocket) sockets.createSocket(connected, name, port, autoClose);
            SSLParameters parameters = socket.getSSLParameters();
            try {
                parameters.setServerNames(List.of(new SNIHostName(name)));
            } catch (IllegalArgumentException e) {
                throw new SetupException("VAULT_TLS_SERVER_NAME must be a host name", e);
            }
            if (verify) {
                parameters.setEndpointIdentificationAlgorithm("HTTPS");
            }
            socket.setSSLParameters(parameters);
            return socket;
        }

        @Override
        public Socket createSocket(String host, int port) throws IOException {
            return createSocket(new Socket(host, port), host, port, true);
        }

        @Override
        public Socket createSocket(InetAddress host, int port) throws IOException {
            return createSocket(host.getHostAddress(), port);
        }

        @Override
        public Socket createSocket(String host, int port, InetAddress local, int localPort) throws IOException {
            return createSocket(new Socket(host, port, local, localPort), host, port, true);
        }

        @Override
        public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) throws IOException {
            return createSocket(host.getHostAddress(), port, local, localPort);
        }

        @Override
        public String[] getDefaultCipherSuites() {
            return sockets.getDefaultCipherSuites();
        }

        @Override
        public String[] getSupportedCipherSuites() {
            return sockets.getSupportedCipherSuites();
        }
    }
}
