package dev.blindfold.server.e2e;

import dev.blindfold.sql.tree.Lists;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Stack;
import dev.blindfold.testkit.Tap;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.assertj.core.api.SoftAssertions;

/**
 * Runs lines on {@link Twins}. Rows, types, counts and notices must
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
    private static final Pattern LABEL = Pattern.compile("label (\\S+) (.*)");
    private static final Pattern REFUSED = Pattern.compile("!(\\w{5}) (.*?) \\| (.*)");
    private static final Pattern FAILING = Pattern.compile("(\\d\\w{4}) (.*)");
    private static final Pattern BEHIND = Pattern.compile("behind (.*) => ?(.*)");

    /** Parts of the notices that only the proxy gives. */
    private static final List<String> OWN_NOTICES = List.of(
            "a foreign key gives column",
            "so it gets the label",
            "so the proxy applies it",
            "policy, line",
            "cannot help on the ciphertext",
            "the proxy has adopted this code");

    private final Twins twins;
    private final Connection behind;

    SchemaScript(Stack stack) throws SQLException {
        twins = new Twins(stack, "currentSchema=@schema", "prepareThreshold=0");
        behind = connect(stack.behind());
    }

    static void check(String lines) throws SQLException {
        try (SchemaScript script = new SchemaScript(Stack.shared())) {
            script.run(lines);
        }
    }

    String schema() {
        return twins.schema();
    }

    Connection connect(Database database) throws SQLException {
        return database.connect("currentSchema=" + schema(), "prepareThreshold=0");
    }

    void run(String lines) {
        SoftAssertions.assertSoftly(softly -> lines.replace("@schema", schema())
                .lines()
                .filter(line -> !line.isBlank())
                .forEach(line -> {
                    twins.stack().tap().drain();
                    step(softly, line);
                    Tap.Traffic sent = twins.stack().tap().drain();
                    softly.assertThat(sent.contains("Hush") || Twins.hasSecret(sent))
                            .as("a leak in %s", line)
                            .isFalse();
                }));
    }

    @Override
    public void close() throws SQLException {
        twins.close();
        behind.close();
    }

    private void step(SoftAssertions softly, String line) {
        Matcher refused = REFUSED.matcher(line);
        Matcher direct = BEHIND.matcher(line);
        Matcher failing = FAILING.matcher(line);
        if (refused.matches()) {
            Answer answer = Answer.of(twins.proxied(), expand(refused.group(3)), List.of());
            softly.assertThat(answer.state() + " " + answer.message())
                    .as(line)
                    .startsWith(refused.group(1))
                    .contains(refused.group(2));
        } else if (direct.matches()) {
            Answer answer = Answer.of(behind, direct.group(1), List.of());
            softly.assertThat(String.join("; ", Lists.map(answer.rows(), row -> String.join(",", row)))
                            + answer.message())
                    .as(line)
                    .isEqualTo(direct.group(2));
        } else if (LABEL.matcher(line).matches()) {
            softly.assertThat(
                            Answer.of(twins.proxied(), expand(line), List.of()).message())
                    .as(line)
                    .isEmpty();
        } else if (failing.matches()) {
            compare(softly, failing.group(2), failing.group(1));
        } else {
            compare(softly, line, "");
        }
    }

    private void compare(SoftAssertions softly, String sql, String state) {
        List<String> expectedNotices = new ArrayList<>();
        Answer expected = Answer.of(twins.plain(), sql, List.of(), expectedNotices::add);
        softly.assertThat(expected.state())
                .as("on PostgreSQL: %s: %s", sql, expected.message())
                .isEqualTo(state);
        List<String> notices = new ArrayList<>();
        Answer answer = Answer.of(twins.proxied(), sql, List.of(), notices::add);
        notices.removeIf(notice -> OWN_NOTICES.stream().anyMatch(notice::contains));
        softly.assertThat(answer.comparable(true))
                .as("%s: %s", sql, answer.message())
                .isEqualTo(expected.comparable(true));
        softly.assertThat(notices).as("the notices of %s", sql).isEqualTo(expectedNotices);
    }

    private static String expand(String line) {
        Matcher label = LABEL.matcher(line);
        if (!label.matches()) {
            return line;
        }
        String words = label.group(2).equals("NULL") ? "NULL" : "'" + label.group(2) + "'";
        return "SECURITY LABEL FOR blindfold ON COLUMN " + label.group(1) + " IS " + words;
    }
}
