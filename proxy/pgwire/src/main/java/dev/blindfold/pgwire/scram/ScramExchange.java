package dev.blindfold.pgwire.scram;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The server's side of one SCRAM-SHA-256 exchange (RFC 5802 and 7677), as text in and text out. */
public final class ScramExchange {
    public static final String PLAIN = "SCRAM-SHA-256";
    public static final String BOUND = "SCRAM-SHA-256-PLUS";

    private static final String BINDING_HEADER = "p=tls-server-end-point,,";
    private static final Pattern CLIENT_FIRST = Pattern.compile(
            "(?<header>(?:n|y|p=[\\w.-]+),,)(?<bare>n=[^,]*,r=(?<nonce>[!-~&&[^,]]+)(?:,.*)?)", Pattern.DOTALL);
    private static final Pattern CLIENT_FINAL = Pattern.compile(
            "(?<signed>c=(?<binding>[^,]+),r=(?<nonce>[^,]+)(?:,.*)?),p=(?<proof>[A-Za-z\\d+/]{43}=)", Pattern.DOTALL);

    private final Verifier verifier;
    private final String nonce;
    private final String expectedBinding;
    private final String opening;
    private final String challenge;

    /** The binding is the hash of the server's certificate, if {@link #BOUND} was offered. */
    public ScramExchange(
            Verifier verifier, String mechanism, String clientFirst, byte @Nullable [] binding, String serverNonce) {
        Matcher first = match(CLIENT_FIRST, clientFirst);
        this.verifier = verifier;
        this.nonce = first.group("nonce") + serverNonce;
        this.expectedBinding = base64(bindingInput(mechanism, first.group("header"), binding));
        this.challenge = "r=" + nonce + ",s=" + base64(verifier.salt()) + ",i=" + verifier.iterations();
        this.opening = first.group("bare") + "," + challenge;
    }

    public static String base64(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }

    public String challenge() {
        return challenge;
    }

    /** The server's own proof, if the client's is right. */
    public Optional<String> conclude(String clientFinal) {
        Matcher last = match(CLIENT_FINAL, clientFinal);
        if (!last.group("binding").equals(expectedBinding)) {
            throw new SqlException(SqlState.INVALID_AUTHORIZATION_SPECIFICATION, "SCRAM channel binding check failed");
        }
        if (!last.group("nonce").equals(nonce)) {
            throw malformed();
        }
        String transcript = opening + "," + last.group("signed");
        return verifier.accepts(transcript, Base64.getDecoder().decode(last.group("proof")))
                ? Optional.of("v=" + base64(verifier.sign(transcript)))
                : Optional.empty();
    }

    public static SqlException malformed() {
        return new SqlException(SqlState.PROTOCOL_VIOLATION, "malformed SCRAM message");
    }

    private static byte[] bindingInput(String mechanism, String header, byte @Nullable [] binding) {
        byte[] start = header.getBytes(UTF_8);
        if (mechanism.equals(BOUND) && header.equals(BINDING_HEADER) && binding != null) {
            return ByteBuffer.allocate(start.length + binding.length)
                    .put(start)
                    .put(binding)
                    .array();
        }
        // `y` says that the client saw no offer of binding. If there was one, somebody removed it.
        if (mechanism.equals(PLAIN) && (header.startsWith("n") || (header.startsWith("y") && binding == null))) {
            return start;
        }
        throw new SqlException(
                SqlState.INVALID_AUTHORIZATION_SPECIFICATION, "SCRAM mechanism or channel binding is not as offered");
    }

    private static Matcher match(Pattern pattern, String message) {
        Matcher matcher = pattern.matcher(message);
        if (!matcher.matches()) {
            throw malformed();
        }
        return matcher;
    }
}
