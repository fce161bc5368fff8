package dev.blindfold.client.space;

import java.sql.Connection;
import java.sql.SQLException;

/** Several steps on a connection that otherwise commits each statement. */
@FunctionalInterface
interface Transaction<T> {
    T steps() throws SQLException;

    static <T> T run(Connection connection, Transaction<T> work) throws SQLException {
        connection.setAutoCommit(false);
        try {
            T result = work.steps();
            connection.commit();
            return result;
        } finally {
            if (!connection.isClosed()) {
                connection.rollback();
                connection.setAutoCommit(true);
            }
        }
    }
}
