package dev.blindfold.benchmarks.speed;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.IntFunction;

/** One connection, which keeps its prepared statements and reads every value that it is sent. */
final class Client implements AutoCloseable {
    private final Route route;
    private final SplittableRandom random;
    private final Map<String, PreparedStatement> prepared = new HashMap<>();
    private Connection connection;

    Client(Route route, long seed) throws SQLException {
        this.route = route;
        connection = route.opener().open();
        random = new SplittableRandom(seed);
    }

    void reconnect() throws SQLException {
        connection.close();
        prepared.clear();
        connection = route.opener().open();
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    Connection connection() {
        return connection;
    }

    /** Returns the first value of each row. */
    List<String> run(String sql, Object... values) throws SQLException {
        PreparedStatement statement = bind(sql, values);
        return statement.execute() ? read(statement.getResultSet()) : List.of();
    }

    List<String> runUnprepared(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            return statement.execute(sql) ? read(statement.getResultSet()) : List.of();
        }
    }

    void load(String sql, int rows, IntFunction<List<Object>> row) throws SQLException {
        for (int i = 0; i < rows; i++) {
            PreparedStatement statement = bind(sql, row.apply(i).toArray());
            statement.addBatch();
            if (i % 1_000 == 999 || i == rows - 1) {
                statement.executeBatch();
            }
        }
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }

    private PreparedStatement bind(String sql, Object... values) throws SQLException {
        PreparedStatement statement = prepared.get(sql);
        if (statement == null) {
            statement = connection.prepareStatement(sql);
            prepared.put(sql, statement);
        }
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        return statement;
    }

    private static List<String> read(ResultSet result) throws SQLException {
        try (result) {
            List<String> firsts = new ArrayList<>();
            int columns = result.getMetaData().getColumnCount();
            while (result.next()) {
                firsts.add(result.getString(1));
                for (int i = 2; i <= columns; i++) {
                    result.getString(i);
                }
            }
            return firsts;
        }
    }
}
