package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The attacks of {@code blindfold audit}. Each weak column has a twin with the label that the audit advises. */
class RecoveryTest {
    private String report = "";

    @Test
    void weakLabelsFallAndTheAdvisedOnesHold() {
        Stack stack = Stack.shared();
        stack.proxied().execute("""
                CREATE TABLE patient AS SELECT ward, ward AS ward2, age, age AS age2, verdict, verdict AS verdict2, n AS ticket, 'Hush' || n AS mail, jsonb_build_object('id', n, 'smokes', n % 4 = 0) AS form
                FROM generate_series(1, 1200) n, LATERAL (SELECT 'Hush' || floor(log(2, n * 7 % 63 + n % 7 + 1)), n % 6,
                    CASE WHEN n % 2 = 0 THEN 'Hush' ELSE 'Hush, and a good deal more' END) v (ward, age, verdict)""");
        for (String label : List.of(
                "ward equality",
                "ward2 lookup",
                "age order, total, strength=128",
                "age2 range, total",
                "verdict store",
                "verdict2 store, pad=32",
                "ticket order",
                "form json",
                "mail equality")) {
            stack.proxied()
                    .execute(
                            "SECURITY LABEL FOR blindfold ON COLUMN patient." + label.replaceFirst(" ", " IS '") + "'");
        }
        stack.proxied().execute("CREATE UNIQUE INDEX ON patient (ticket)");
        report = stack.proxy()
                .run("", "audit", "--database", stack.behind().name())
                .orThrow()
                .output();
        assertThat(report).doesNotContain("Hush");

        assertThat(share("ward", "frequency")).isGreaterThan(85);
        assertThat(share("ward", "guessing")).isBetween(40.0, 60.0);
        assertThat(entry("ward")).contains("The label 'lookup' would");
        assertThat(share("age", "sorting")).isEqualTo(100);
        assertThat(share("age", "cumulative")).isEqualTo(100);
        assertThat(entry("age")).contains("The label 'total, range, strength=128' would");
        assertThat(share("verdict", "length")).isEqualTo(100);
        assertThat(entry("verdict")).contains("The label 'store, pad=32' would");
        assertThat(share("ticket", "sorting")).isEqualTo(100);
        assertThat(entry("ticket")).contains("would do better, but the column's unique or foreign key needs");
        assertThat(share("mail", "frequency")).isZero();
        assertThat(entry("age2")).contains("fetches whole: 16.7%");
        assertThat(entry("form")).contains("WARNING: 2 keys or scalars");
        for (String column : List.of("ward2", "age2", "verdict2", "mail")) {
            assertThat(share(column, "length")).isEqualTo(share(column, "guessing"));
            assertThat(entry(column)).doesNotContain("WARNING");
        }
    }

    private String entry(String column) {
        return List.of(report.split("\n(?! )")).stream()
                .filter(text -> text.startsWith("patient." + column + ":"))
                .findFirst()
                .orElseThrow(() -> new AssertionError(report));
    }

    private double share(String column, String attack) {
        Matcher found = Pattern.compile(attack + " ([0-9.]+)%").matcher(entry(column));
        assertThat(found.find()).as(report).isTrue();
        return Double.parseDouble(found.group(1));
    }
}
