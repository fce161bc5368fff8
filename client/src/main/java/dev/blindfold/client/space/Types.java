package dev.blindfold.client.space;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The tuple types of a database. */
final class Types {
    private static final String TABLE = TypeTable.SCHEMA + ".types";
    private static final int FORMAT = 1;

    /** An arbitrary key for the advisory lock under which types are defined. */
    private static final long LOCK = 0x7475706c65L;

    private final Connection connection;

    Types(Connection connection) {
        this.connection = connection;
    }

    Optional<TupleType> find(String name) throws SQLException {
        Optional<TupleType> type = read(name);
        if (type.isPresent()) {
            requireLabels(type.get());
        }
        return type;
    }

    /** Returns the type that has the name now. */
    TupleType define(TupleType type) throws SQLException {
        // A URI with the database's own port is refused before anything is made.
        labelsOf(type);
        Optional<TupleType> existing = read(type.name());
        if (existing.isEmpty()) {
            existing = Transaction.run(connection, () -> createUnlessDefined(type));
        }
        TupleType defined = existing.orElse(type);
        if (defined.equals(type)) {
            requireLabels(type);
        }
        return defined;
    }

    /** Returns the type that another client defined first, if any did. */
    private Optional<TupleType> createUnlessDefined(TupleType type) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("SELECT pg_catalog.pg_advisory_xact_lock(" + LOCK + ")");
            Optional<TupleType> existing = read(type.name());
            if (existing.isPresent()) {
                return existing;
            }
            if (!hasTable()) {
                statement.execute("CREATE SCHEMA IF NOT EXISTS " + TypeTable.SCHEMA);
                statement.execute("CREATE TABLE " + TABLE
                        + " (name text PRIMARY KEY, format integer NOT NULL, fields text NOT NULL)");
            }
            for (String sql : new TypeTable(type).definition()) {
                statement.execute(sql);
            }
        }
        try (PreparedStatement insert = connection.prepareStatement("INSERT INTO " + TABLE + " VALUES (?, ?, ?)")) {
            insert.setString(1, type.name());
            insert.setInt(2, FORMAT);
            insert.setString(3, type.description());
            insert.execute();
        }
        return Optional.empty();
    }

    private Optional<TupleType> read(String name) throws SQLException {
        if (!hasTable()) {
            return Optional.empty();
        }
        try (PreparedStatement query =
                connection.prepareStatement("SELECT format, fields FROM " + TABLE + " WHERE name = ?")) {
            query.setString(1, name);
            try (ResultSet row = query.executeQuery()) {
                if (!row.next()) {
                    return Optional.empty();
                }
                if (row.getInt(1) != FORMAT) {
                    throw new SQLException("type " + name + " was defined by a newer version of Blindfold", "0A000");
                }
                return Optional.of(TupleType.parse(name, row.getString(2)));
            }
        }
    }

    private boolean hasTable() throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SELECT FROM pg_catalog.pg_tables WHERE schemaname = '"
                        + TypeTable.SCHEMA + "' AND tablename = 'types'")) {
            return row.next();
        }
    }

    /** The database can write the type's row and make its table, so only the proxy's word counts. */
    private void requireLabels(TupleType type) throws SQLException {
        Map<String, String> labels = labelsOf(type);
        for (int i = 0; i < type.fields().size(); i++) {
            Field field = type.fields().get(i);
            String label = labels.get(TypeTable.column(i));
            if (field.encrypted() && (label == null || !field.isLabelled(label))) {
                throw new SQLException(
                        "field %d of %s is %s; as an admin, run: %s"
                                .formatted(
                                        i + 1,
                                        type.name(),
                                        label == null ? "not encrypted" : "labelled '" + label + "'",
                                        new TypeTable(type).labelling(i)),
                        "55000");
            }
        }
    }

    /** By column. A type with no encrypted field needs no proxy. */
    private Map<String, String> labelsOf(TupleType type) throws SQLException {
        Map<String, String> labels = new HashMap<>();
        if (!type.isEncrypted()) {
            return labels;
        }
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("SHOW blindfold.labels")) {
            while (rows.next()) {
                if (rows.getString("schema").equals(TypeTable.SCHEMA)
                        && rows.getString("table").equals(new TypeTable(type).tableName())) {
                    labels.put(rows.getString("column"), rows.getString("label"));
                }
            }
        } catch (SQLException e) {
            throw "42704".equals(e.getSQLState())
                    ? new SQLException(
                            "type " + type.name() + " has encrypted fields, and this server is not the Blindfold proxy",
                            "0A000",
                            e)
                    : e;
        }
        return labels;
    }
}
