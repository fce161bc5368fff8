package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A refusal suggests only a label that the column can take, and that label helps. */
class LabelHintsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            integer | sum             | SELECT 1 FROM t WHERE a = 1      | Add 'equality'                | sum, equality
            text    | splice          | SELECT 1 FROM t WHERE a = 'x'    | label 'equality' in place of  | equality
            integer | store, sign=rsa | SELECT sum(a) FROM t             | label 'total' in place of     | total
            jsonb   | store           | SELECT 1 FROM t WHERE a = '1'    | No label lets                 |
            jsonb   | store           | SELECT 1 FROM t WHERE a ->> 0 = 'x' | Add 'json'               | json
            jsonb   | store           | SELECT 1 FROM t WHERE NOT a @> '1' | No label lets             |
            text    | store           | SELECT 1 FROM t WHERE a IN ('x') | put 'lookup' for 'equality'   | lookup
            date    | store           | SELECT max(a) FROM t             | put 'range' for 'order'       | range
            real    | store           | SELECT sum(a) FROM t             | No label lets                 |
            numeric | store           | SELECT sum(a) FROM t             | No label lets                 |
            integer | store           | SELECT 1 FROM t WHERE a = 1 OR a > 5 | Add 'order'               | order
            integer | store           | DELETE FROM t WHERE a = 1        | Add 'equality'                | equality
            integer | store           | SELECT 1 FROM t WHERE a < abs(a) | No label lets                 |
            integer | store           | SELECT sum(a * a) FROM t         | No label lets                 |
            text    | store           | SELECT lower(a) FROM t           | No label lets                 |
            text    | store           | SELECT 1 FROM t WHERE a NOT LIKE 'x%' | No label lets            |
            text    | store           | SELECT 1 FROM t WHERE a LIKE 'x%' | Add 'like'                   | like
            """)
    void theHintCanBeFollowed(String type, String label, String query, String hint, @Nullable String advised)
            throws SQLException {
        try (Twins sides = new Twins(Stack.shared())) {
            sides.both("CREATE TABLE t (a " + type + ")");
            String labelling = "SECURITY LABEL FOR blindfold ON COLUMN t.a IS '%s'";
            Jdbc.execute(sides.proxied(), labelling.formatted(label));
            Jdbc.execute(sides.proxied(), "SET blindfold.finish = off");
            assertThatThrownBy(() -> Jdbc.execute(sides.proxied(), query)).hasMessageContaining(hint);
            if (advised != null) {
                Jdbc.execute(sides.proxied(), labelling.formatted(advised));
                sides.query(query);
            }
        }
    }
}
