package dev.blindfold.server.e2e;

import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Stack;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.assertj.core.api.SoftAssertions;

/**
 * Runs lines through the proxy and on plain PostgreSQL, in a schema of their own. Rows, types, counts and notices must
 * agree, and the word Hush must never reach the proxy's database.
 *
 * <pre>
 * SQL                      succeeds on both
 * 23505 SQL                fails on both
 * !0A000 text | SQL        fails through the proxy, with this text in the message
 * label t.c words          SECURITY LABEL; the words NULL remove it
 * behind SQL => rows       asks the proxy's database directly
 * </pre>
 */
final class SchemaScript implements AutoCloseable {
    private static final AtomicInteger SCHEMAS = new AtomicInteger();
    private static final Pattern LABEL = Pattern.compile("label (\\S+) (.*)");
    private static final Pattern REFUSED = Pattern.compile("!(\\w{5}) (.*?) \\| (.*)");
    private static final Pattern FAILING = Pattern.compile("(\\d\\w{4}) (.*)");
    private static final Pattern BEHIND = Pattern.compile("behind (.*) => ?(.*)");

    private record Answer(String state, List<String> shape, List<String> rows, List<String> notices) {}

    private final String schema = "ddl" + SCHEMAS.incrementAndGet();
    private final Stack stack;
    private final Connection proxied;
    private final Connection plain;
    private final Connection behind;
    private String message = "";

    SchemaScript(Stack stack) throws SQLException {
        this.stack = stack;
        stack.proxied().execute("CREATE SCHEMA " + schema);
        stack.plain().execute("CREATE SCHEMA " + schema);
        proxied = connect(stack.proxied());
        plain = connect(stack.plain());
        behind = connect(stack.behind());
    }

    static void check(String lines) throws SQLException {
        try (SchemaScript script = new SchemaScript(Stack.shared())) {
            script.run(lines);
        }
    }

    String schema() {
        return schema;
    }

    Connection connect(Database database) throws SQLException {
        return database.connect("currentSchema=" + schema, "prepareThreshold=0");
    }

    void run(String lines) {
        SoftAssertions.assertSoftly(softly -> lines.replace("@schema", schema)
                .lines()
                .filter(line -> !line.isBlank())
                .forEach(line -> {
                    stack.tap().drain();
                    step(softly, line);
                    softly.assertThat(stack.tap().drain().contains("Hush"))
                            .as("a leak in %s", line)
                            .isFalse();
                }));
    }

    @Override
    public void close() throws SQLException {
        proxied.close();
        plain.close();
        behind.close();
    }

    private void step(SoftAssertions softly, String line) {
        Matcher refused = REFUSED.matcher(line);
        Matcher direct = BEHIND.matcher(line);
        Matcher failing = FAILING.matcher(line);
        if (refused.matches()) {
            String state = ask(proxied, expand(refused.group(3))).state();
            softly.assertThat(state + " " + message)
                    .as(line)
                    .startsWith(refused.group(1))
                    .contains(refused.group(2));
        } else if (direct.matches()) {
            softly.assertThat(String.join("; ", ask(behind, direct.group(1)).rows()) + message)
                    .as(line)
                    .isEqualTo(direct.group(2));
        } else if (LABEL.matcher(line).matches()) {
            softly.assertThat(ask(proxied, expand(line)).state() + message)
                    .as(line)
                    .isEmpty();
        } else {
            String sql = failing.matches() ? failing.group(2) : line;
            Answer expected = ask(plain, sql);
            softly.assertThat(expected.state())
                    .as("on PostgreSQL: %s: %s", line, message)
                    .isEqualTo(failing.matches() ? failing.group(1) : "");
            Answer answer = ask(proxied, sql);
            softly.assertThat(answer).as("%s: %s", line, message).isEqualTo(expected);
        }
    }

    private static String expand(String line) {
        Matcher label = LABEL.matcher(line);
        if (!label.matches()) {
            return line;
        }
        String words = label.group(2).equals("NULL") ? "NULL" : "'" + label.group(2) + "'";
        return "SECURITY LABEL FOR blindfold ON COLUMN " + label.group(1) + " IS " + words;
    }

    private Answer ask(Connection connection, String sql) {
        List<String> shape = new ArrayList<>();
        List<String> rows = new ArrayList<>();
        List<String> notices = new ArrayList<>();
        message = "";
        try (Statement statement = connection.createStatement()) {
            if (statement.execute(sql)) {
                read(statement.getResultSet(), shape, rows);
            } else {
                shape.add("count " + statement.getUpdateCount());
            }
            for (SQLWarning notice = statement.getWarnings(); notice != null; notice = notice.getNextWarning()) {
                notices.add(String.valueOf(notice.getMessage()));
            }
            notices.removeIf(notice -> notice.startsWith("a foreign key gives column")
                    || notice.contains("so it gets the label")
                    || notice.contains("so the proxy applies it") || notice.startsWith("the proxy has adopted this code"));
            return new Answer("", shape, rows, notices);
        } catch (SQLException e) {
            message = String.valueOf(e.getMessage());
            return new Answer(e.getSQLState(), List.of(), List.of(), List.of());
        }
    }

    private static void read(ResultSet result, List<String> shape, List<String> rows) throws SQLException {
        int width = result.getMetaData().getColumnCount();
        for (int column = 1; column <= width; column++) {
            shape.add(result.getMetaData().getColumnLabel(column) + " "
                    + result.getMetaData().getColumnType(column) + " "
                    + result.getMetaData().getPrecision(column));
        }
        while (result.next()) {
            StringJoiner row = new StringJoiner(",");
            for (int column = 1; column <= width; column++) {
                row.add(result.getString(column));
            }
            rows.add(row.toString());
        }
    }
}
