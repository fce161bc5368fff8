package dev.blindfold.replicas.protocol;

import com.google.protobuf.ByteString;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.EdECPrivateKeySpec;
import java.security.spec.NamedParameterSpec;
import java.time.Instant;
import java.util.Date;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509KeyManager;
import javax.net.ssl.X509TrustManager;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.ASN1Integer;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.DERBitString;
import org.bouncycastle.asn1.DERSequence;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.AlgorithmIdentifier;
import org.bouncycastle.asn1.x509.SubjectPublicKeyInfo;
import org.bouncycastle.asn1.x509.TBSCertificate;
import org.bouncycastle.asn1.x509.Time;
import org.bouncycastle.asn1.x509.V1TBSCertificateGenerator;

/**
 * TLS 1.3 in which each side proves that it holds an {@link Signer}. A certificate only carries the key: the handshake
 * accepts any, and the caller must compare {@link Link#peer} with the keys that it knows.
 */
public final class Tls {
    private static final AlgorithmIdentifier ED25519 = new AlgorithmIdentifier(new ASN1ObjectIdentifier("1.3.101.112"));
    private static final int HANDSHAKE_MILLISECONDS = 30_000;

    private static final class AnyKey implements X509TrustManager {
        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
            checkServerTrusted(chain, type);
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
            if (!infoOf(chain[0].getPublicKey()).getAlgorithm().equals(ED25519)) {
                throw new CertificateException("not an Ed25519 key");
            }
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }

    private record OneKey(PrivateKey key, X509Certificate certificate) implements X509KeyManager {
        private static final String ALIAS = "identity";

        @Override
        public String[] getClientAliases(String type, Principal[] issuers) {
            return new String[] {ALIAS};
        }

        @Override
        public String[] getServerAliases(String type, Principal[] issuers) {
            return new String[] {ALIAS};
        }

        @Override
        public String chooseClientAlias(String[] types, Principal[] issuers, Socket socket) {
            return ALIAS;
        }

        @Override
        public String chooseServerAlias(String type, Principal[] issuers, Socket socket) {
            return ALIAS;
        }

        @Override
        public X509Certificate[] getCertificateChain(String alias) {
            return new X509Certificate[] {certificate};
        }

        @Override
        public PrivateKey getPrivateKey(String alias) {
            return key;
        }
    }

    private final SSLSocketFactory sockets;

    public Tls(Signer identity) {
        try {
            PrivateKey key = KeyFactory.getInstance("Ed25519")
                    .generatePrivate(new EdECPrivateKeySpec(
                            NamedParameterSpec.ED25519, identity.seed().reveal()));
            SSLContext context = SSLContext.getInstance("TLSv1.3");
            context.init(
                    new KeyManager[] {new OneKey(key, certificateOf(identity))},
                    new TrustManager[] {new AnyKey()},
                    null);
            sockets = context.getSocketFactory();
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException("this Java lacks TLS 1.3 with Ed25519", e);
        }
    }

    /** Connects a new socket. Closing that socket, from any thread, gives up. */
    public Link connect(Socket socket, String host, int port, ByteString expected) throws IOException {
        socket.connect(new InetSocketAddress(host, port), HANDSHAKE_MILLISECONDS);
        Link link = shakeHands(socket, (SSLSocket) sockets.createSocket(socket, host, port, true));
        if (!link.peer().equals(expected)) {
            link.close();
            throw new IOException("the server there does not have this replica's key");
        }
        link.trust();
        return link;
    }

    /** Until {@link Link#trust}, a silent peer is dropped. */
    public Link accept(Socket socket) throws IOException {
        SSLSocket secured = (SSLSocket) sockets.createSocket(socket, null, true);
        secured.setNeedClientAuth(true);
        return shakeHands(socket, secured);
    }

    private static Link shakeHands(Socket socket, SSLSocket secured) throws IOException {
        socket.setTcpNoDelay(true);
        socket.setKeepAlive(true);
        socket.setSoTimeout(HANDSHAKE_MILLISECONDS);
        secured.setEnabledProtocols(new String[] {"TLSv1.3"});
        secured.startHandshake();
        PublicKey peer = secured.getSession().getPeerCertificates()[0].getPublicKey();
        return new Link(
                socket,
                secured,
                ByteString.copyFrom(infoOf(peer).getPublicKeyData().getBytes()));
    }

    private static SubjectPublicKeyInfo infoOf(PublicKey key) {
        return SubjectPublicKeyInfo.getInstance(key.getEncoded());
    }

    private static X509Certificate certificateOf(Signer identity) throws IOException, CertificateException {
        X500Name name = new X500Name("CN=blindfold");
        Time never = new Time(Date.from(Instant.EPOCH));
        V1TBSCertificateGenerator fields = new V1TBSCertificateGenerator();
        fields.setSerialNumber(new ASN1Integer(1));
        fields.setSignature(ED25519);
        fields.setIssuer(name);
        fields.setSubject(name);
        fields.setStartDate(never);
        fields.setEndDate(never);
        fields.setSubjectPublicKeyInfo(
                new SubjectPublicKeyInfo(ED25519, identity.key().toByteArray()));
        TBSCertificate unsigned = fields.generateTBSCertificate();
        byte[] signature =
                identity.sign(ByteString.copyFrom(unsigned.getEncoded())).toByteArray();
        byte[] signed =
                new DERSequence(new ASN1Encodable[] {unsigned, ED25519, new DERBitString(signature)}).getEncoded();
        return (X509Certificate)
                CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(signed));
    }
}
