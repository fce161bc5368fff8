package dev.blindfold.benchmarks.pool;

import dev.blindfold.testkit.Database;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** A client with settings and statements of its own, which checks every answer. */
final class Holder implements AutoCloseable {
    private final Connection connection;
    private final int number;
    private final int account;
    private final PreparedStatement lookUp;
    private final PreparedStatement increment;

    Holder(Database database, int number) throws SQLException {
        this.number = number;
        account = number % PooledProxy.ACCOUNTS;
        connection = database.connect("prepareThreshold=1", "ApplicationName=client " + number);
        execute("SET lock_timeout = '" + (100_000 + number) + "ms'; SET app.client = " + number);
        lookUp = connection.prepareStatement("""
                SELECT id, %d, current_setting('app.client')::int, current_setting('application_name'),
                    extract(epoch FROM current_setting('lock_timeout')::interval) * 1000 - 100000
                FROM accounts WHERE name = ?""".formatted(number));
        increment = connection.prepareStatement("UPDATE accounts SET balance = balance + 1 WHERE id = ?");
    }

    void lookUp() throws SQLException {
        lookUp.setString(1, "person " + account);
        try (ResultSet row = lookUp.executeQuery()) {
            require(row.next()
                    && row.getInt(1) == account
                    && row.getInt(2) == number
                    && row.getInt(3) == number
                    && row.getString(4).equals("client " + number)
                    && row.getInt(5) == number);
        }
    }

    void increment() throws SQLException {
        increment.setInt(1, account);
        require(increment.executeUpdate() == 1);
    }

    void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    void expectError(String sql, String state) {
        try {
            execute(sql);
        } catch (SQLException e) {
            require(state.equals(e.getSQLState()));
            return;
        }
        require(false);
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }

    private void require(boolean right) {
        if (!right) {
            throw new IllegalStateException("client " + number + " got a wrong answer");
        }
    }
}
