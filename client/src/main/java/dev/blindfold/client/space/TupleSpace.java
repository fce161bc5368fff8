package dev.blindfold.client.space;

import dev.blindfold.client.space.TupleType.Sql;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;

/**
 * One connection to a tuple space, for one thread at a time. Each operation is one transaction, and takes the oldest
 * tuples first.
 *
 * <p>A tuple or template that does not suit its type gives {@link IllegalArgumentException}, and nothing is sent. After
 * a lost connection it is unknown whether the operation happened, so a tuple is taken at most once.
 */
public final class TupleSpace implements AutoCloseable {
    /** A tuple also comes free, with no notification, when the taker that had locked it fails. */
    private static final long RECHECK_MILLISECONDS = 500;

    private interface Attempt {
        Optional<Tuple> run() throws SQLException;
    }

    private final Connection connection;
    private final Types types;
    private @Nullable Consumer<List<Tuple>> recipient;

    /** Takes over the connection, and closes it when it is closed. */
    public TupleSpace(Connection connection) throws SQLException {
        this.connection = connection;
        this.types = new Types(connection);
        connection.setAutoCommit(true);
        // At a stricter level, takers that want the same tuple would fail instead of moving on.
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
    }

    /** Defines a type, which needs an admin if it has encrypted fields. Defining it again the same way does nothing. */
    public void crypt(String type, Field... fields) throws SQLException {
        types.define(new TupleType(type, List.of(fields)));
    }

    public void out(String type, Tuple tuple) throws SQLException {
        TupleType it = types.get(type);
        // The driver sends both statements as one transaction.
        try (PreparedStatement statement = prepare(it.insert(tuple).within("", "; NOTIFY " + it.channel()))) {
            statement.execute();
        }
    }

    /** Reads a matching tuple, if there is one. */
    public Optional<Tuple> rdp(String type, Template template) throws SQLException {
        TupleType it = types.get(type);
        return query(
                        it,
                        it.oldest(template, "")
                                .within("SELECT id, " + it.columns() + " FROM " + it.table() + " WHERE id = ", ""))
                .stream()
                .findFirst();
    }

    /** Takes a matching tuple, if there is one that nobody else is taking. */
    public Optional<Tuple> inp(String type, Template template) throws SQLException {
        TupleType it = types.get(type);
        return take(it, it.oldest(template, " FOR UPDATE SKIP LOCKED").within("= ", "")).stream()
                .findFirst();
    }

    /** Reads a matching tuple, waiting for one until the timeout. */
    public Optional<Tuple> rd(String type, Template template, Duration timeout)
            throws SQLException, InterruptedException {
        return await(type, timeout, () -> rdp(type, template));
    }

    /** Takes a matching tuple, waiting for one until the timeout. */
    public Optional<Tuple> in(String type, Template template, Duration timeout)
            throws SQLException, InterruptedException {
        return await(type, timeout, () -> inp(type, template));
    }

    public List<Tuple> rdAll(String type, Template template) throws SQLException {
        TupleType it = types.get(type);
        return query(it, it.matching(template).within("SELECT id, " + it.columns(), ""));
    }

    public List<Tuple> inAll(String type, Template template) throws SQLException {
        TupleType it = types.get(type);
        // Locking in order keeps two of these from deadlocking.
        return take(it, it.matching(template).within("IN (SELECT id", " ORDER BY id FOR UPDATE)"));
    }

    /** The sum over the matching tuples of each field that allows {@link Operation#SUM}; zeros if none match. */
    public Tuple rdSum(String type, Template template) throws SQLException {
        return total(type, template, Operation.SUM, "pg_catalog.sum", BigDecimal.ZERO);
    }

    /** The product over the matching tuples of each field that allows {@link Operation#PRODUCT}; ones if none match. */
    public Tuple rdProd(String type, Template template) throws SQLException {
        return total(type, template, Operation.PRODUCT, "blindfold.product", BigDecimal.ONE);
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }

    TupleType type(String name) throws SQLException {
        return types.get(name);
    }

    /** From now on, tuples that are taken go to the recipient first, and stay in the space if it throws. */
    void deliverTo(Consumer<List<Tuple>> first) {
        recipient = first;
    }

    private List<Tuple> take(TupleType type, Sql ids) throws SQLException {
        Sql delete = ids.within("DELETE FROM " + type.table() + " WHERE id ", " RETURNING id, " + type.columns());
        Consumer<List<Tuple>> first = recipient;
        if (first == null) {
            return query(type, delete);
        }
        return Transaction.run(connection, () -> {
            List<Tuple> taken = query(type, delete);
            first.accept(taken);
            return taken;
        });
    }

    private Tuple total(String type, Template template, Operation operation, String aggregate, BigDecimal ofNone)
            throws SQLException {
        TupleType it = types.get(type);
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

    private Optional<Tuple> await(String type, Duration timeout, Attempt attempt)
            throws SQLException, InterruptedException {
        if (timeout.isNegative()) {
            throw new IllegalArgumentException("a timeout cannot be negative");
        }
        long start = System.nanoTime();
        Optional<Tuple> found = attempt.run();
        if (found.isPresent() || timeout.isZero()) {
            return found;
        }
        PGConnection driver = connection.unwrap(PGConnection.class);
        try (Statement statement = connection.createStatement()) {
            statement.execute("LISTEN " + types.get(type).channel());
        }
        try {
            // Listening comes before looking, so no tuple slips between the two.
            while (true) {
                found = attempt.run();
                long left = TimeUnit.MILLISECONDS.convert(timeout.minusNanos(System.nanoTime() - start));
                if (found.isPresent() || left <= 0) {
                    return found;
                }
                driver.getNotifications((int) Math.min(left, RECHECK_MILLISECONDS));
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
            }
        } finally {
            stopListening(driver);
        }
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
