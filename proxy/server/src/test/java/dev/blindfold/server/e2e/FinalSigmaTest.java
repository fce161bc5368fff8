package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** has_words gives one answer on a plain column, on tokens, and in finishing. */
class FinalSigmaTest {
    private static final Database PROXY = Stack.shared().proxied();

    @BeforeAll
    static void load() {
        PROXY.execute(
                "CREATE TABLE streets (id int, plain text, searched text, finished text)",
                "INSERT INTO streets (id, plain) VALUES (1, 'ΟΔΟΣ ΑΘΗΝΑΣ 5'), (2, 'οδος αθηνας'), (3, 'οδος, ΕΡΜΗΣ'),"
                        + " (4, 'οδοστρωμα नमस्ते'), (5, NULL)",
                "UPDATE streets SET searched = plain, finished = plain",
                "SECURITY LABEL FOR blindfold ON COLUMN streets.searched IS 'search'",
                "SECURITY LABEL FOR blindfold ON COLUMN streets.finished IS 'store'");
    }

    @AfterAll
    static void drop() {
        PROXY.execute("DROP TABLE streets");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            οδος        | {t,t,t,f,NULL}
            ΟΔΟΣ οδος   | {t,t,t,f,NULL}
            οδος ΑΘΗΝΑΣ | {t,t,f,f,NULL}
            αθηνας 5    | {t,f,f,f,NULL}
            ΟΔΟΣΤΡΩΜΑ   | {f,f,f,t,NULL}
            नमस्ते       | {f,f,f,t,NULL}
            ...         | {t,t,t,t,NULL}
            """)
    void findsAWordInAnyCase(String words, String expected) throws SQLException {
        for (String column : new String[] {"plain", "searched", "finished"}) {
            assertThat(PROXY.value("SELECT array_agg(blindfold.has_words(%s, '%s') ORDER BY id) FROM streets"
                            .formatted(column, words)))
                    .as(column)
                    .isEqualTo(expected);
        }
    }
}
