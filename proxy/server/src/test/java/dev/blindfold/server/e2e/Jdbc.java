package dev.blindfold.server.e2e;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Steps on one connection. */
final class Jdbc {
    /** Work whose outcome is a text, or an error. */
    interface Work {
        String run(Connection connection) throws SQLException, IOException;
    }

    private Jdbc() {}

    static String rows(Connection connection, String sql) throws SQLException {
        StringBuilder rows = new StringBuilder();
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            while (result.next()) {
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    rows.append(result.getString(i)).append('|');
                }
            }
        }
        return rows.toString();
    }

    static CopyManager copier(Connection connection) throws SQLException {
        return connection.unwrap(PGConnection.class).getCopyAPI();
    }

    /** An error's outcome is its SQLSTATE and its context. */
    static String outcome(Connection connection, Work work) {
        try {
            return work.run(connection);
        } catch (SQLException e) {
            ServerErrorMessage error = e instanceof PSQLException known ? known.getServerErrorMessage() : null;
            return error == null ? e.toString() : e.getSQLState() + " " + error.getWhere();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void execute(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }
}
