package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.Stack;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;

/** What the audit reports, and what logs and errors must not. */
class DisclosureTest {
    private static final String SECRET = Twins.WORD;
    private static final String NUMBER = Twins.DIGITS + "00";

    private static Stack stack;

    @BeforeAll
    static void start() {
        stack = Stack.start();
        Tools.psql(stack.proxied(), """
                CREATE TABLE staff (id int, mail text, grade int, team text, floor int, notes text, pay bigint CHECK (pay > 0)) PARTITION BY RANGE (id);
                CREATE TABLE early PARTITION OF staff FOR VALUES FROM (0) TO (50);
                CREATE TABLE late PARTITION OF staff DEFAULT;
                CREATE TABLE people (name text PRIMARY KEY, rank int NOT NULL);
                CREATE TABLE badges (name text REFERENCES people);
                SECURITY LABEL FOR blindfold ON COLUMN staff.mail IS 'equality';
                SECURITY LABEL FOR blindfold ON COLUMN staff.grade IS 'order, key=levels';
                SECURITY LABEL FOR blindfold ON COLUMN staff.team IS 'search';
                SECURITY LABEL FOR blindfold ON COLUMN staff.notes IS 'store';
                SECURITY LABEL FOR blindfold ON COLUMN staff.pay IS 'sum';
                SECURITY LABEL FOR blindfold ON COLUMN people.name IS 'equality';
                SECURITY LABEL FOR blindfold ON COLUMN people.rank IS 'equality, key=levels';
                INSERT INTO people VALUES ('%1$s', 1);
                INSERT INTO staff VALUES %2$s;
                """.formatted(
                        SECRET,
                        IntStream.range(0, 100)
                                .mapToObj(n -> "(%d, '%s%d', %d, 'team %d', 1, '%2$s', %s)"
                                        .formatted(n, SECRET, n, n % 4, n % 2, NUMBER))
                                .collect(Collectors.joining(", "))));
    }

    @AfterAll
    static void stop() {
        stack.close();
    }

    @Test
    void theAuditWarnsOnlyWhereValuesRepeatVisibly() {
        Machine.Outcome audit = stack.proxy().run("", "audit", "--strict");
        List<String> entries = List.of(audit.output().split("\n(?! )"));
        Function<String, String> entry = name -> entries.stream()
                .filter(text -> text.startsWith(name + ":"))
                .findFirst()
                .orElse(audit.output());
        assertThat(entry.apply("staff.grade"))
                .contains("order;", "values: 100, of which 4 distinct", "25.0%", "WARNING: few", "people.rank");
        assertThat(entry.apply("staff.team")).contains("shared words", "2 distinct", "WARNING: few");
        assertThat(entry.apply("staff.mail"))
                .contains("equal values", "100 distinct")
                .doesNotContain("WARNING");
        assertThat(entry.apply("staff.notes")).doesNotContain("equal values", "distinct", "WARNING");
        assertThat(entry.apply("people.rank")).contains("order;");
        assertThat(audit.output()).contains("Encrypted columns: 8.").doesNotContain(SECRET, "floor");
        assertThat(audit.status()).isOne();
    }

    @Test
    void noLogOrErrorCarriesAKeyAPasswordOrAStoredValue() throws SQLException {
        String password = "pass-" + SECRET;
        Database limited = stack.proxy().addUser("limited", password, "--columns", "staff.grade");
        StringBuilder said = new StringBuilder();
        for (Database wrong : List.of(limited.as("limited", password + "x"), limited.as(password, password))) {
            assertThatThrownBy(wrong::connect)
                    .satisfies(error -> assertThat(error.getMessage()).contains("authentication failed"));
        }
        try (Connection admin = stack.proxied().connect();
                Connection other = limited.connect()) {
            // An error may quote what its own client sent, or could read. These have to stay out of the logs.
            for (String sql : List.of(
                    "SELEC '%s'",
                    "INSERT INTO people VALUES ('%s', 2)",
                    "INSERT INTO people VALUES ('%sx', NULL)",
                    "INSERT INTO badges VALUES ('%sy')",
                    "INSERT INTO staff (id, grade) VALUES (1, '%s')",
                    "INSERT INTO staff (id, notes, pay) VALUES (1, '%s', -" + NUMBER + ")",
                    "SELECT notes::int FROM staff WHERE mail = '%s1'",
                    "UPDATE staff SET floor = pay WHERE mail = '%s1'")) {
                assertThat(Answer.of(admin, sql.formatted(SECRET), List.of()).state())
                        .as(sql)
                        .isNotEmpty();
            }
            assertThatThrownBy(() -> admin.unwrap(PGConnection.class)
                            .getCopyAPI()
                            .copyIn("COPY people FROM STDIN", new StringReader(SECRET + "\t" + SECRET)))
                    .isInstanceOf(SQLException.class);

            // These clients may learn nothing from the error either.
            for (String sql : List.of(
                    "SELECT notes::int FROM staff",
                    "SELECT pay::int FROM staff",
                    "UPDATE staff SET grade = notes::int",
                    "UPDATE staff SET pay = -pay")) {
                Answer answer = Answer.of(other, sql, List.of());
                assertThat(answer.state()).as(sql).isEqualTo("42501");
                said.append(answer.message());
            }
            stack.behind().execute("UPDATE staff SET notes = notes || '\\x00'::bytea WHERE id = 99");
            Answer damaged = Answer.of(admin, "SELECT notes FROM staff", List.of());
            assertThat(damaged.state()).isEqualTo("XX001");
            said.append(damaged.message());
            stack.tap().cut();
            said.append(Answer.of(admin, "SELECT notes FROM staff WHERE mail = ?", List.of(SECRET))
                    .message());
        }
        for (String command : List.of("verify", "doctor")) {
            said.append(stack.proxy().run("", command).output());
        }
        assertThat(stack.proxy().log()).contains("limited");
        said.append(stack.proxy().log());

        assertThat(said).doesNotContain(SECRET, Twins.DIGITS, Cluster.PASSWORD);
        // Keys, verifiers and cells are long, in any spelling that the code has for bytes. So is a checkout's path.
        assertThat(said.toString().replace(System.getProperty("blindfold.root"), ""))
                .doesNotContainPattern("\\p{XDigit}{32}|[A-Za-z0-9+/]{43}|(-?\\d{1,3}, ){15}");
    }
}
