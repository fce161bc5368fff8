package dev.blindfold.server.admin;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.blindfold.server.auth.Authenticator;
import dev.blindfold.server.auth.User;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.net.InetAddress;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Base64;
import java.util.Optional;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;

/**
 * Who is logged in to the console. The page keeps a token in memory and sends it in a header. A cookie would go along
 * with other sites' requests, and to every other port of the host.
 */
final class ConsoleLogins {
    private static final int TOKEN_BYTES = 32;

    private final Authenticator authenticator;
    private final SecureRandom random = new SecureRandom();
    private final Cache<String, User> byToken;

    ConsoleLogins(Authenticator authenticator, @Value("${blindfold.console.login.seconds}") long seconds) {
        this.authenticator = authenticator;
        byToken = Caffeine.newBuilder()
                .maximumSize(1000)
                .expireAfterAccess(Duration.ofMinutes(15))
                .expireAfterWrite(Duration.ofSeconds(seconds))
                .build();
    }

    /** Returns a new token. */
    String logIn(String name, String password, InetAddress from) {
        User user = authenticator.logIn(name, password, from);
        if (!user.isAdmin()) {
            throw new SqlException(SqlState.INSUFFICIENT_PRIVILEGE, "only an admin of the proxy may use the console");
        }
        byte[] secret = new byte[TOKEN_BYTES];
        random.nextBytes(secret);
        String token = Base64.getUrlEncoder().withoutPadding().encodeToString(secret);
        byToken.put(token, user);
        LoggerFactory.getLogger(ConsoleLogins.class).info("console login from {} as {}", from.getHostAddress(), name);
        return token;
    }

    /** Empty once the token has expired, or its user has been removed or given other rights. */
    Optional<User> userOf(String token) {
        return Optional.ofNullable(byToken.getIfPresent(token)).filter(authenticator::stillHolds);
    }

    void logOut(String token) {
        byToken.invalidate(token);
    }
}
