package dev.blindfold.server.e2e;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;

/** All that a JDBC application can see of a statement's outcome. The message is not compared. */
public record Answer(List<String> columns, List<List<String>> rows, long count, String state, String message) {
    public static Answer of(Connection connection, String sql, List<?> parameters) {
        return of(connection, sql, parameters, _ -> {});
    }

    static Answer of(Connection connection, String sql, List<?> parameters, Consumer<String> notices) {
        try (Statement statement =
                parameters.isEmpty() ? connection.createStatement() : connection.prepareStatement(sql)) {
            boolean hasRows;
            if (statement instanceof PreparedStatement prepared && !parameters.isEmpty()) {
                for (int i = 0; i < parameters.size(); i++) {
                    prepared.setObject(i + 1, parameters.get(i));
                }
                hasRows = prepared.execute();
            } else {
                hasRows = statement.execute(sql);
            }
            for (SQLWarning notice = statement.getWarnings(); notice != null; notice = notice.getNextWarning()) {
                notices.accept(String.valueOf(notice.getMessage()));
            }
            return hasRows
                    ? read(statement.getResultSet())
                    : new Answer(List.of(), List.of(), statement.getLargeUpdateCount(), "", "");
        } catch (SQLException e) {
            return new Answer(List.of(), List.of(), 0, e.getSQLState(), e.getMessage());
        }
    }

    public static Answer read(ResultSet result) throws SQLException {
        List<String> columns = columns(result.getMetaData());
        List<List<String>> rows = new ArrayList<>();
        while (result.next()) {
            List<String> row = new ArrayList<>();
            for (int i = 1; i <= columns.size(); i++) {
                byte[] bytes = result.getMetaData().getColumnType(i) == Types.BINARY ? result.getBytes(i) : null;
                row.add(bytes == null ? result.getString(i) : HexFormat.of().formatHex(bytes));
            }
            rows.add(row);
        }
        return new Answer(columns, rows, rows.size(), "", "");
    }

    /** With the columns of the statement's description, which can be less exact than its portal's. */
    public Answer describedBy(Connection connection, String sql, List<?> parameters) {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (int i = 0; i < parameters.size(); i++) {
                statement.setObject(i + 1, parameters.get(i));
            }
            return new Answer(columns(statement.getMetaData()), rows, count, state, message);
        } catch (SQLException e) {
            throw new IllegalStateException(sql, e);
        }
    }

    private static List<String> columns(ResultSetMetaData shape) throws SQLException {
        List<String> columns = new ArrayList<>();
        for (int i = 1; i <= shape.getColumnCount(); i++) {
            columns.add("%s %d(%d,%d)"
                    .formatted(
                            shape.getColumnLabel(i), shape.getColumnType(i), shape.getPrecision(i), shape.getScale(i)));
        }
        return columns;
    }

    public boolean isRefusal() {
        return state.equals("0A000");
    }

    /** Without the message, and with the rows sorted unless their order is part of the answer. */
    public Answer comparable(boolean ordered) {
        return new Answer(
                columns,
                ordered
                        ? rows
                        : rows.stream()
                                .sorted(Comparator.comparing(List::toString))
                                .toList(),
                count,
                state,
                "");
    }
}
