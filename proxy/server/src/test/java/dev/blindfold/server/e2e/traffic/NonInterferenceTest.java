package dev.blindfold.server.e2e.traffic;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.server.e2e.Answer;
import dev.blindfold.testkit.Stack;
import dev.blindfold.testkit.Tap;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyManager;

/**
 * Runs one workload with different secrets, and requires the same traffic with the database apart from ciphertexts, and
 * the same plain columns. It shares no rule with the planner about what is secret.
 */
class NonInterferenceTest {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{([a-z]\\d)}");
    private static final Pattern EXPECTED_ERROR = Pattern.compile("!(\\w{5}) (.*)");
    private static final Pattern ON_DATA = Pattern.compile("\\bni_|bf\\$|splice_page");
    private static final Pattern TAKES_PARAMETERS = Pattern.compile("(SELECT|INSERT|UPDATE|DELETE|MERGE|WITH) .*");

    /** Other plans would write rows in the order of their ciphertexts. */
    private static final String SETTINGS =
            "SET search_path = unseen; SET enable_indexscan = off; SET enable_mergejoin = off";

    private record Run(Transcript transcript, List<List<String>> plainColumns) {}

    private final Stack stack = Stack.shared();
    private final List<String> surprises = new ArrayList<>();

    /** The first sends literals, and the second parameters and results in binary. */
    @ParameterizedTest
    @ValueSource(strings = {"preferQueryMode=simple", "prepareThreshold=-1"})
    void theDatabaseCannotTellOneSetOfSecretsFromAnother(String mode) throws IOException, SQLException {
        List<String> workload;
        try (InputStream file = requireNonNull(getClass().getResourceAsStream("workload.sql"))) {
            workload = new String(file.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.isBlank() && !line.startsWith("--"))
                    .toList();
        }
        Run first = run(workload, mode, 0);
        assertThat(surprises).isEmpty();
        Run other = run(workload, mode, 1);
        Run again = run(workload, mode, 0);
        assertThat(surprises).isEmpty();
        assertThat(first.transcript().exchanges()).hasSizeGreaterThan(workload.size());
        assertThat(Interference.between(first.transcript(), other.transcript(), again.transcript()))
                .isEmpty();
        assertThat(other.plainColumns()).isNotEmpty().isEqualTo(first.plainColumns());
    }

    @Test
    void theComparisonNoticesWhatIsNotEncrypted() throws SQLException {
        List<String> workload = List.of(
                "CREATE TABLE ni_people (id int, team int, mark text, flag boolean, name text)",
                "SECURITY LABEL FOR blindfold ON COLUMN ni_people.name IS 'equality'",
                "INSERT INTO ni_people (flag, name) VALUES ({b0}, {t0})",
                "COPY ni_people (team, name) FROM STDIN <- {i0}\\t{t0}",
                "SET application_name = {w1}");
        List<Transcript> runs = new ArrayList<>();
        for (int shift : new int[] {0, 1, 0}) {
            runs.add(run(workload, "prepareThreshold=-1", shift).transcript());
        }
        assertThat(surprises).isEmpty();
        assertThat(Interference.between(runs.get(0), runs.get(1), runs.get(2)))
                .satisfiesExactly(
                        found -> assertThat(found).endsWith("= 'col'"),
                        found -> assertThat(found).startsWith("INSERT"),
                        found -> assertThat(found).startsWith("COPY"));
    }

    private Run run(List<String> workload, String mode, int shift) throws SQLException {
        stack.proxied().execute("CREATE SCHEMA unseen");
        try (Connection client = stack.proxied().connect(mode, "stringtype=unspecified");
                Connection direct = stack.behind().connect()) {
            Answer.of(client, SETTINGS, List.of());
            List<Tap.Conversation> all = stack.tap().record(() -> {
                Answer.of(client, "SELECT 'the workload begins'", List.of());
                workload.forEach(line -> step(client, line, new SecretSet(shift), !mode.endsWith("simple")));
            });
            Tap.Conversation own = all.stream()
                    .filter(it -> it.sent().toString(ISO_8859_1).contains("the workload begins"))
                    .findFirst()
                    .orElseThrow();
            return new Run(
                    Transcript.of(own, ON_DATA),
                    Answer.of(direct, "SELECT id, team, mark FROM unseen.ni_people ORDER BY id", List.of())
                            .rows());
        } finally {
            stack.proxied().execute("DROP SCHEMA unseen CASCADE");
        }
    }

    private void step(Connection client, String line, SecretSet secrets, boolean binds) {
        Matcher error = EXPECTED_ERROR.matcher(line);
        String expected = error.matches() ? error.group(1) : "";
        String template = error.matches() ? error.group(2) : line;
        List<Object> parameters = new ArrayList<>();
        boolean bound = binds && TAKES_PARAMETERS.matcher(template).matches();
        int data = template.contains(" <- ") ? template.indexOf(" <- ") : template.length();
        String sql = PLACEHOLDER.matcher(template).replaceAll(found -> {
            Object value = secrets.value(found.group(1));
            if (bound) {
                parameters.add(value);
                return "?";
            }
            return found.start() > data || value instanceof Number || value instanceof Boolean
                    ? value.toString()
                    : "'" + value + "'";
        });
        Answer answer = sql.startsWith("COPY") ? copy(client, sql) : Answer.of(client, sql, parameters);
        if (!answer.state().equals(expected)) {
            surprises.add(line + "\n  gave " + answer.state() + " " + answer.message());
        }
    }

    private static Answer copy(Connection client, String line) {
        String[] parts = line.split(" <- ", -1);
        try {
            CopyManager copier = client.unwrap(PGConnection.class).getCopyAPI();
            long rows = parts.length == 1
                    ? copier.copyOut(line, new StringWriter())
                    : copier.copyIn(parts[0], new StringReader(parts[1].translateEscapes() + "\n"));
            return new Answer(List.of(), List.of(), rows, "", "");
        } catch (SQLException e) {
            return new Answer(List.of(), List.of(), 0, e.getSQLState(), e.getMessage());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
