package dev.blindfold.client.space;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Optional;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Connects by a libpq URI, a JDBC URL, or the file of a client of replicas. */
final class Address {
    private static final Pattern URI =
            Pattern.compile("postgres(?:ql)?://(?:([^:@/]*)(?::([^@/]*))?@)?([^@/?]+)(/[^?]*)?(\\?.*)?");

    private static final String REPLICATED = "replicated:";

    private Address() {}

    static Store open(String address) throws SQLException {
        if (!address.startsWith(REPLICATED)) {
            return new SqlStore(connect(address));
        }
        return ServiceLoader.load(Store.Connector.class, Address.class.getClassLoader())
                .findFirst()
                .orElseThrow(() -> new SQLException(
                        "a replicated space needs blindfold-replicas.jar and its libraries on the class path:"
                                + " in a checkout, run ./dev replicas build",
                        "0A000"))
                .connect(address.substring(REPLICATED.length()));
    }

    /** A password that is not in the address comes from PGPASSWORD, or, by the driver's doing, from ~/.pgpass. */
    private static Connection connect(String address) throws SQLException {
        Properties login = new Properties();
        Optional.ofNullable(System.getenv("PGUSER")).ifPresent(user -> login.setProperty("user", user));
        Optional.ofNullable(System.getenv("PGPASSWORD")).ifPresent(password -> login.setProperty("password", password));
        String url = address;
        Matcher parts = URI.matcher(address);
        if (parts.matches()) {
            Optional.ofNullable(parts.group(1)).ifPresent(user -> login.setProperty("user", decode(user)));
            Optional.ofNullable(parts.group(2)).ifPresent(password -> login.setProperty("password", decode(password)));
            url = "jdbc:postgresql://" + parts.group(3)
                    + Objects.requireNonNullElse(parts.group(4), "/").replace("+", "%2B")
                    + Objects.requireNonNullElse(parts.group(5), "");
        }
        // The driver's own complaint would quote the address, and with it any password.
        if (!url.startsWith("jdbc:postgresql:") || org.postgresql.Driver.parseURL(url, login) == null) {
            throw new IllegalArgumentException(
                    "expected postgresql://USER@HOST:PORT/DATABASE, a JDBC URL or replicated:FILE");
        }
        return DriverManager.getConnection(url, login);
    }

    private static String decode(String part) {
        try {
            return URLDecoder.decode(part.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException _) {
            throw new IllegalArgumentException("a percent sign in the user or password must be written %25");
        }
    }
}
