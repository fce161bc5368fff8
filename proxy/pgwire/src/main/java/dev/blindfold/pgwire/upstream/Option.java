package dev.blindfold.pgwire.upstream;

import dev.blindfold.values.error.SetupException;
import java.util.Locale;
import java.util.stream.Stream;

/** The keywords of libpq that the proxy follows, and the values that each may have. */
enum Option {
    HOST,
    HOSTADDR,
    PORT("\\d{0,5}(,\\d{0,5})*", "from 1 to 65535"),
    DBNAME,
    USER,
    PASSWORD,
    OPTIONS,
    APPLICATION_NAME,
    FALLBACK_APPLICATION_NAME,
    CLIENT_ENCODING("(?i)utf-?8|unicode|auto", "UTF8"),
    CONNECT_TIMEOUT("-?\\d{1,6}", "a number of seconds"),
    KEEPALIVES("\\d{1,6}", "0 or 1"),
    KEEPALIVES_IDLE("\\d{1,4}", "a number of seconds"),
    KEEPALIVES_INTERVAL("\\d{1,4}", "a number of seconds"),
    KEEPALIVES_COUNT("\\d{1,2}", "a number"),
    TARGET_SESSION_ATTRS("any|read-write|read-only|primary|standby|prefer-standby"),
    LOAD_BALANCE_HOSTS("disable|random"),
    SSLMODE("disable|allow|prefer|require|verify-ca|verify-full"),
    SSLROOTCERT,
    SSLCERT,
    SSLKEY,
    SSLPASSWORD,
    SSLSNI("0|1"),
    SSLCOMPRESSION("0|1"),
    SSLNEGOTIATION("postgres|direct"),
    SSL_MIN_PROTOCOL_VERSION("TLSv1|TLSv1.1|TLSv1.2|TLSv1.3"),
    SSL_MAX_PROTOCOL_VERSION("TLSv1.2|TLSv1.3"),
    GSSENCMODE("disable|prefer"),
    CHANNEL_BINDING("disable|prefer|require"),
    REQUIRE_AUTH(
            "M(,M)*|!M(,!M)*".replace("M", "(password|md5|scram-sha-256|none|gss|sspi|oauth)"),
            "a list of methods, all with ! or all without");

    private final String values;
    private final String description;

    Option() {
        this("(?s).*", "");
    }

    Option(String words) {
        this(words, "one of " + words.replace("|", ", "));
    }

    Option(String values, String description) {
        this.values = values;
        this.description = description;
    }

    /** Refuses a keyword that would be ignored, since its writer may rely on it for safety. */
    static Option of(String keyword, String value) {
        Option option = Stream.of(values())
                .filter(it -> it.keyword().equals(keyword))
                .findFirst()
                .orElseThrow(() -> new SetupException("the upstream has an option that the proxy does not take"
                        + (keyword.matches("\\w{1,30}") ? ": " + keyword : "")));
        if (!value.matches(option.values)) {
            throw option.invalid();
        }
        return option;
    }

    SetupException invalid() {
        return new SetupException("the upstream's " + keyword() + " must be " + description);
    }

    String keyword() {
        return name().toLowerCase(Locale.ROOT);
    }

    boolean isFile() {
        return this == SSLROOTCERT || this == SSLCERT || this == SSLKEY;
    }
}
