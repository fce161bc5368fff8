package dev.blindfold.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.Startup;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.pgwire.scram.ScramExchange;
import dev.blindfold.pgwire.scram.Verifier;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs clients in against the proxy's own list. The database has no say, so its administrator cannot add a user. */
public final class Authenticator {
    private static final Logger LOG = LoggerFactory.getLogger(Authenticator.class);
    private static final int NONCE_BYTES = 18;

    private final Users users;
    private final Throttle throttle = new Throttle(System::nanoTime);

    public Authenticator(Users users) {
        this.users = users;
    }

    /**
     * Runs the SASL exchange, short of AuthenticationOk. An unknown name goes through it all, and fails alike.
     *
     * @param binding the hash of the certificate that the client was shown, if any
     */
    public User logIn(Wire client, String name, InetAddress from, byte @Nullable [] binding) {
        Optional<User> user = users.find(name);
        Verifier decoy = users.decoy(name);
        String offer = (binding == null ? "" : ScramExchange.BOUND + "\0") + ScramExchange.PLAIN + "\0\0";
        Message first = ask(client, Startup.AUTHENTICATION_SASL, offer);
        String mechanism = first.string();
        ScramExchange exchange = new ScramExchange(
                user.map(User::verifier).orElse(decoy),
                mechanism,
                new String(first.bytes(first.int32()), UTF_8),
                binding,
                ScramExchange.base64(Verifier.random(NONCE_BYTES)));
        Message last = ask(client, Startup.AUTHENTICATION_SASL_CONTINUE, exchange.challenge());
        Optional<String> proof = exchange.conclude(new String(last.body(), UTF_8));
        User known = judge(user, name, from, proof.isPresent());
        tell(client, Startup.AUTHENTICATION_SASL_FINAL, proof.orElseThrow());
        return known;
    }

    /** For a password that arrives whole. Its failures and those of the exchange slow each other down. */
    public User logIn(String name, String password, InetAddress from) {
        Optional<User> user = users.find(name);
        Verifier decoy = users.decoy(name);
        return judge(user, name, from, user.map(User::verifier).orElse(decoy).matches(password));
    }

    /** Whether the user is still listed, with the rights of the login. */
    public boolean stillHolds(User user) {
        return users.find(user.name())
                .filter(listed -> listed.rights().equals(user.rights()))
                .isPresent();
    }

    private User judge(Optional<User> user, String name, InetAddress from, boolean right) {
        awaitTurn(from, name, right);
        if (!right || user.isEmpty()) {
            // An unknown name may be a password typed in the wrong place.
            LOG.warn("failed login from {} as {}", from.getHostAddress(), user.isEmpty() ? "an unknown user" : name);
            throw new SqlException(
                    SqlState.INVALID_PASSWORD, "password authentication failed for user \"" + name + "\"");
        }
        return user.get();
    }

    private void awaitTurn(InetAddress from, String name, boolean right) {
        Duration delay = throttle.delay(from, name, right)
                .orElseThrow(() -> new SqlException(
                        SqlState.INVALID_AUTHORIZATION_SPECIFICATION, "too many failed logins: try again later"));
        try {
            Thread.sleep(delay);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new SqlException(SqlState.ADMIN_SHUTDOWN, "the proxy is shutting down");
        }
    }

    private static Message ask(Wire client, int code, String text) {
        tell(client, code, text);
        client.out().flush();
        if (client.in().readByte() != 'p') {
            throw ScramExchange.malformed();
        }
        return Startup.read(client.in());
    }

    private static void tell(Wire client, int code, String text) {
        client.out().begin('R').int32(code).bytes(text.getBytes(UTF_8)).end();
    }
}
