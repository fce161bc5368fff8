package dev.blindfold.pgwire.upstream;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.ongres.scram.client.ScramClient;
import com.ongres.scram.common.StringPreparation;
import com.ongres.scram.common.exception.ScramException;
import com.ongres.scram.common.util.TlsServerEndpoint;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.pgwire.message.Startup;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.pgwire.tls.ChannelBinding;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/** Answers the database's Authentication messages. */
final class Credentials {
    private final Wire wire;
    private final String user;
    private final @Nullable String password;
    private final LoginRules rules;

    /** Set from the start of an exchange until the server has proved that it knows the password too. */
    private @Nullable ScramClient scram;

    private boolean challenged;
    private boolean accepted;

    Credentials(Wire wire, String user, @Nullable String password, LoginRules rules) {
        this.rules = rules;
        this.wire = wire;
        this.user = user;
        this.password = password;
    }

    void answer(Message request) {
        try {
            switch (request.int32()) {
                case Startup.AUTHENTICATION_OK -> {
                    if (!challenged) {
                        allow("none", false);
                    }
                    accepted = scram == null;
                }
                case Startup.AUTHENTICATION_CLEARTEXT -> {
                    allow("password", false);
                    send(out -> out.string(password()));
                }
                case Startup.AUTHENTICATION_MD5 -> {
                    allow("md5", false);
                    String hash = md5(md5(password(), user.getBytes(UTF_8)), request.bytes(4));
                    send(out -> out.string("md5" + hash));
                }
                case Startup.AUTHENTICATION_SASL -> beginScram(request);
                case Startup.AUTHENTICATION_SASL_CONTINUE -> {
                    exchange().serverFirstMessage(rest(request));
                    byte[] proof = exchange().clientFinalMessage().toString().getBytes(UTF_8);
                    send(out -> out.bytes(proof));
                }
                case Startup.AUTHENTICATION_SASL_FINAL -> {
                    exchange().serverFinalMessage(rest(request));
                    scram = null;
                }
                default -> throw Handshake.failure("it wants a method other than SCRAM, md5, password or trust");
            }
        } catch (ScramException
                | GeneralSecurityException
                | SSLPeerUnverifiedException
                | IllegalArgumentException
                | IllegalStateException e) {
            throw Handshake.failure("the exchange failed with " + e.getClass().getSimpleName());
        }
    }

    void requireAccepted() {
        if (!accepted) {
            throw Handshake.failure("it did not finish the exchange");
        }
    }

    private void beginScram(Message request) throws SSLPeerUnverifiedException {
        List<String> mechanisms = new ArrayList<>();
        for (String name = request.string(); !name.isEmpty(); name = request.string()) {
            mechanisms.add(name);
        }
        ScramClient.FinalBuildStage builder = ScramClient.builder()
                .advertisedMechanisms(mechanisms)
                .username("*")
                .password(password().toCharArray())
                .stringPreparation(StringPreparation.POSTGRESQL_PREPARATION);
        if (rules.mayBind() && wire.transport() instanceof SSLSocket socket) {
            X509Certificate certificate = (X509Certificate) socket.getSession().getPeerCertificates()[0];
            ChannelBinding.of(certificate)
                    .ifPresent(hash -> builder.channelBinding(TlsServerEndpoint.TLS_SERVER_END_POINT, hash));
        }
        ScramClient client = builder.build();
        allow("scram-sha-256", client.getScramMechanism().isPlus());
        scram = client;
        byte[] first = client.clientFirstMessage().toString().getBytes(UTF_8);
        send(out -> out.string(client.getScramMechanism().getName()).value(first));
    }

    private void allow(String method, boolean bound) {
        rules.require(method, bound);
        challenged = true;
    }

    private ScramClient exchange() {
        if (scram == null) {
            throw Handshake.failure("it continued an exchange that had not begun");
        }
        return scram;
    }

    private String password() {
        if (password == null || password.isEmpty()) {
            throw Handshake.failure("it wants a password for " + user + ", and none is set");
        }
        return password;
    }

    private void send(Consumer<MessageWriter> body) {
        body.accept(wire.out().begin('p'));
        wire.out().end();
        wire.out().flush();
    }

    private static String rest(Message message) {
        return new String(message.bytes(message.remaining()), UTF_8);
    }

    private static String md5(String text, byte[] salt) throws GeneralSecurityException {
        MessageDigest digest = MessageDigest.getInstance("MD5");
        digest.update(text.getBytes(UTF_8));
        return HexFormat.of().formatHex(digest.digest(salt));
    }
}
