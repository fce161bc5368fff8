package dev.blindfold.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/** A database on loopback: a cluster's, or the same one behind a tap or a proxy. */
public record Database(int port, String name, String user, String password) {
    public Database onPort(int otherPort) {
        return new Database(otherPort, name, user, password);
    }

    public Database named(String otherName) {
        return new Database(port, otherName, user, password);
    }

    public Database as(String otherUser, String otherPassword) {
        return new Database(port, name, otherUser, otherPassword);
    }

    /** For psql, pg_dump and {@code blindfold init}. */
    public String uri() {
        return "postgresql://" + escape(user) + ":" + escape(password) + "@127.0.0.1:" + port + "/" + escape(name);
    }

    public String jdbcUrl() {
        return "jdbc:postgresql://127.0.0.1:" + port + "/" + escape(name);
    }

    /** Each option is a property of the driver, such as {@code "prepareThreshold=1"}. */
    public Connection connect(String... options) throws SQLException {
        Properties properties = new Properties();
        properties.setProperty("user", user);
        properties.setProperty("password", password);
        for (String option : options) {
            int equals = option.indexOf('=');
            properties.setProperty(option.substring(0, equals), option.substring(equals + 1));
        }
        return DriverManager.getConnection(jdbcUrl(), properties);
    }

    /** Runs statements on a new connection, each in its own transaction. */
    public void execute(String... statements) {
        try (Connection connection = connect();
                Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e.getSQLState() + ": " + e.getMessage(), e);
        }
    }

    /** The first value of a query's first row, as text, on a new connection. */
    public @Nullable String value(String sql, String... options) throws SQLException {
        try (Connection connection = connect(options);
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            return rows.next() ? rows.getString(1) : null;
        }
    }

    private static String escape(String part) {
        return URLEncoder.encode(part, UTF_8).replace("+", "%20");
    }
}
