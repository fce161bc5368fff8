package dev.blindfold.client.space;

import dev.blindfold.client.space.TypeTable.Sql;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/** The single space: a table for each type, in one database behind the proxy. Each operation is one transaction. */
final class SqlStore implements Store {
    /** A tuple also comes free, with no notification, when the taker that had locked it fails. */
    private static final long RECHECK_MILLISECONDS = 500;

    private final Connection connection;
    private final Types types;

    SqlStore(Connection connection) throws SQLException {
        this.connection = connection;
        this.types = new Types(connection);
        connection.setAutoCommit(true);
        // At a stricter level, takers that want the same tuple would fail instead of moving on.
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
    }

    @Override
    public TupleType define(TupleType type) throws SQLException {
        return types.define(type);
    }

    @Override
    public Optional<TupleType> type(String name) throws SQLException {
        return types.find(name);
    }

    @Override
    public void add(TupleType type, Tuple tuple) throws SQLException {
        TypeTable it = new TypeTable(type);
        // The driver sends both statements as one transaction.
        try (PreparedStatement statement = prepare(it.insert(tuple).within("", "; NOTIFY " + it.channel()))) {
            statement.execute();
        }
    }

    @Override
    public List<Tuple> read(TupleType type, Template template, Extent extent) throws SQLException {
        TypeTable it = new TypeTable(type);
        String select = "SELECT id, " + it.columns();
        return query(
                type,
                switch (extent) {
                    case OLDEST -> it.oldest(template, "").within(select + " FROM " + it.table() + " WHERE id = ", "");
                    case ALL -> it.matching(template).within(select, "");
                });
    }

    @Override
    public List<Tuple> take(TupleType type, Template template, Extent extent, @Nullable Consumer<List<Tuple>> recipient)
            throws SQLException {
        TypeTable it = new TypeTable(type);
        Sql ids = switch (extent) {
            case OLDEST -> it.oldest(template, " FOR UPDATE SKIP LOCKED").within("= ", "");
            // Locking in order keeps two of these from deadlocking.
            case ALL -> it.matching(template).within("IN (SELECT id", " ORDER BY id FOR UPDATE)");
        };
        Sql delete = ids.within("DELETE FROM " + it.table() + " WHERE id ", " RETURNING id, " + it.columns());
        if (recipient == null) {
            return query(type, delete);
        }
        return Transaction.run(connection, () -> {
            List<Tuple> taken = query(type, delete);
            recipient.accept(taken);
            return taken;
        });
    }

    @Override
    public Tuple total(TupleType type, Template template, Operation operation) throws SQLException {
        TypeTable it = new TypeTable(type);
        String aggregate = operation == Operation.SUM ? "pg_catalog.sum" : "blindfold.product";
        BigDecimal ofNone = operation == Operation.SUM ? BigDecimal.ZERO : BigDecimal.ONE;
        try (PreparedStatement statement =
                        prepare(it.matching(template).within("SELECT " + it.totals(operation, aggregate), ""));
                ResultSet row = statement.executeQuery()) {
            row.next();
            List<Object> totals = new ArrayList<>();
            for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
                totals.add(Objects.requireNonNullElse(row.getBigDecimal(i), ofNone));
            }
            return new Tuple(totals);
        }
    }

    @Override
    public Watch watch(TupleType type) throws SQLException {
        PGConnection driver = connection.unwrap(PGConnection.class);
        try (Statement statement = connection.createStatement()) {
            statement.execute("LISTEN " + new TypeTable(type).channel());
        }
        return new Watch() {
            // A tuple may have slipped in between the last look and the LISTEN.
            private boolean lookedSince;

            @Override
            public void await(long milliseconds) throws SQLException {
                if (lookedSince) {
                    driver.getNotifications((int) Math.min(milliseconds, RECHECK_MILLISECONDS));
                }
                lookedSince = true;
            }

            @Override
            public void close() {
                stopListening(driver);
            }
        };
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }

    private void stopListening(PGConnection driver) {
        try (Statement statement = connection.createStatement()) {
            statement.execute("UNLISTEN *");
            driver.getNotifications();
        } catch (SQLException _) {
            // A tuple that has been taken must still reach the caller. The next operation will report the failure.
        }
    }

    /** Runs a statement that returns each tuple's id and then its fields. */
    private List<Tuple> query(TupleType type, Sql sql) throws SQLException {
        Map<Long, Tuple> byAge = new TreeMap<>();
        try (PreparedStatement statement = prepare(sql);
                ResultSet rows = statement.executeQuery()) {
            while (rows.next()) {
                List<Object> values = new ArrayList<>();
                for (int i = 0; i < type.fields().size(); i++) {
                    values.add(rows.getObject(i + 2));
                }
                byAge.put(rows.getLong(1), new Tuple(values));
            }
        }
        return List.copyOf(byAge.values());
    }

    private PreparedStatement prepare(Sql sql) throws SQLException {
        PreparedStatement statement = connection.prepareStatement(sql.text());
        for (int i = 0; i < sql.parameters().size(); i++) {
            statement.setObject(i + 1, sql.parameters().get(i));
        }
        return statement;
    }
}
