package dev.blindfold.replicas.state;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import dev.blindfold.replicas.setup.ReplicaException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Consumer;

/** One connection. Any failure is fatal to the replica, because no other replica would have had it. */
final class LedgerSql implements AutoCloseable {
    /** A row can take 2 MiB on the wire. */
    private static final int FETCH_ROWS = 32;

    interface Reader<T> {
        T read(ResultSet row) throws SQLException;
    }

    private final Connection connection;

    /** With transactions, changes wait for {@link #commit}. */
    LedgerSql(String url, boolean transactions) {
        // The driver's own complaint would quote the address, and with it any password.
        if (!url.startsWith("jdbc:postgresql:") || org.postgresql.Driver.parseURL(url, new Properties()) == null) {
            throw new ReplicaException(
                    "the database's address must be jdbc:postgresql://HOST:PORT/NAME?user=USER&password=PASSWORD");
        }
        try {
            connection = DriverManager.getConnection(url);
            // The log is on disk before a block is run, and restores whatever a crash loses here.
            update("SET synchronous_commit = off");
            // A plan that was made for an empty table must not outlast it.
            update("SET plan_cache_mode = force_custom_plan");
            update("SET jit = off; SET enable_seqscan = off; SET enable_bitmapscan = off");
            // A limit that a block exceeds would stop the replica again at each start.
            update("SET statement_timeout = 0; SET lock_timeout = 0");
            update("SET idle_in_transaction_session_timeout = 0; SET idle_session_timeout = 0");
            connection.setAutoCommit(!transactions);
        } catch (SQLException e) {
            throw new ReplicaException("cannot connect to the replica's database", e);
        }
    }

    static ByteString bytes(ResultSet row, int column) throws SQLException {
        return UnsafeByteOperations.unsafeWrap(row.getBytes(column));
    }

    static byte[][] array(List<ByteString> values) {
        return values.stream().map(ByteString::toByteArray).toArray(byte[][]::new);
    }

    /** Returns how many rows changed. */
    int update(String sql, Object... parameters) {
        try (PreparedStatement statement = prepare(sql, Arrays.asList(parameters))) {
            statement.execute();
            return statement.getUpdateCount();
        } catch (SQLException e) {
            throw failed(e);
        }
    }

    <T> List<T> list(String sql, Reader<T> reader, Object... parameters) {
        List<T> all = new ArrayList<>();
        each(sql, Arrays.asList(parameters), reader, all::add);
        return all;
    }

    <T> Optional<T> first(String sql, Reader<T> reader, Object... parameters) {
        return list(sql, reader, parameters).stream().findFirst();
    }

    /** Holds only a few rows at a time. */
    <T> void each(String sql, List<Object> parameters, Reader<T> reader, Consumer<T> action) {
        try (PreparedStatement statement = prepare(sql, parameters);
                ResultSet rows = statement.executeQuery()) {
            while (rows.next()) {
                action.accept(reader.read(rows));
            }
        } catch (SQLException e) {
            throw failed(e);
        }
    }

    void commit() {
        try {
            connection.commit();
        } catch (SQLException e) {
            throw failed(e);
        }
    }

    @Override
    public void close() {
        try {
            connection.abort(Runnable::run);
        } catch (SQLException _) {
            // It is closed all the same.
        }
    }

    private PreparedStatement prepare(String sql, List<Object> parameters) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql);
        statement.setFetchSize(FETCH_ROWS);
        for (int i = 0; i < parameters.size(); i++) {
            Object value = parameters.get(i);
            statement.setObject(i + 1, value instanceof ByteString bytes ? bytes.toByteArray() : value);
        }
        return statement;
    }

    private static ReplicaException failed(SQLException cause) {
        return new ReplicaException("the replica's database failed (" + cause.getSQLState() + ")", cause);
    }
}
