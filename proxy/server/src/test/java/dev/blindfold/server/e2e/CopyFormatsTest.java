package dev.blindfold.server.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Every format and option, well formed or not, against plain PostgreSQL. {@code -Dblindfold.rounds} makes it longer. */
class CopyFormatsTest {
    private static final int ROUNDS = Integer.getInteger("blindfold.rounds", 60);
    private static final String ALL = "SELECT a, b FROM t ORDER BY id";

    private final Random random = new Random(3);
    private Twins sides;

    @BeforeEach
    void createTable() throws SQLException {
        sides = new Twins(Stack.shared());
        sides.table("t", "id serial, a text, b text", "b store");
    }

    @AfterEach
    void disconnect() throws SQLException {
        sides.closeAndDrop();
    }

    @Test
    void readsSpreadsheetFiles() {
        String csv = "COPY t (a, b) FROM STDIN (FORMAT csv";
        assertThat(sides.copyIn(csv + ", HEADER)", "\uFEFFa,b\r\n1,\"two\r\nlines\"\r\n2,\"say \"\"hi\"\"\"\r\n,\"\""))
                .isEqualTo("COPY 3");
        assertThat(sides.copyIn(csv + ", HEADER match)", "\uFEFFa,b\r\n")).startsWith("22P04");
        sides.copyIn(csv + ", HEADER match)", "a,\"b\"\n1,2\n");
        sides.copyIn(csv + ", HEADER match)", "a,\n");
        sides.copyIn(csv + ", HEADER match)", "");
        sides.copyIn(csv + ")", "\uFEFFkept,x\r");
        sides.copyIn(csv + ")", "1,\"a\n\\.\nb\"\n\\.\n2,ignored\n");
        sides.copyIn(csv + ")", "1,a\r\n\r\n");
        sides.copyIn(csv + ", DELIMITER ';', ENCODING 'windows-1252')", "caf\u00e9;\u0080 5\r\n".getBytes(ISO_8859_1));
        sides.copyIn(csv + ", ENCODING 'WIN1252')", "a,\u0081\n".getBytes(ISO_8859_1));
        assertThat(sides.copyIn(csv + ")", "1,a\n2,caf\u00e9\n".getBytes(ISO_8859_1)))
                .startsWith("22021");
        assertThat(sides.query(ALL)).contains("two\r\nlines", "€ 5");
    }

    @Test
    void readsRandomTextAndCsv() {
        List<String> pieces = List.of(
                "a", "é", "N", ",", "\"", "\"", "'", "\\", "\\.", "\\N", "\\x4", "\\10", "\\t", "\\351", "\n", "\r",
                "\r\n", " ", "#");
        for (String options : List.of(
                "DELIMITER ','",
                "DELIMITER ',', NULL '', HEADER",
                "FORMAT csv",
                "FORMAT csv, ESCAPE '\\', NULL 'N', HEADER",
                "FORMAT csv, QUOTE '''', ESCAPE '#', FORCE_NULL (b), FORCE_NOT_NULL (a, b)")) {
            for (int i = 0; i < ROUNDS; i++) {
                StringBuilder data = new StringBuilder();
                String ending = List.of("\n", "\r\n", "\r").get(i % 3);
                for (int field = 0, fields = 2 + 2 * random.nextInt(3); field < fields; field++) {
                    String quote = options.contains("csv") && random.nextBoolean()
                            ? options.contains("QUOTE") ? "'" : "\""
                            : "";
                    data.append(quote);
                    random.ints(random.nextInt(3), 0, pieces.size()).forEach(at -> data.append(pieces.get(at)));
                    data.append(quote).append(field % 2 == 0 ? "," : field == fields - 1 && i % 4 == 0 ? "" : ending);
                }
                sides.copyIn("COPY t (a, b) FROM STDIN (" + options + ")", data.toString());
            }
        }
        assertThat(sides.query(ALL)).hasSizeGreaterThan(ROUNDS);
    }

    @Test
    void readsDamagedBinary() throws SQLException {
        sides.both("INSERT INTO t (a, b) VALUES ('one', 'uno'), (NULL, ''), ('three', NULL)");
        byte[] sound = sides.copyOut("COPY t (a, b) TO STDOUT (FORMAT binary)").getBytes(ISO_8859_1);
        String sql = "COPY t (a, b) FROM STDIN (FORMAT binary)";
        assertThat(sides.copyIn(sql, sound)).isEqualTo("COPY 3");
        for (int at = 0; at < sound.length; at++) {
            sides.copyIn(sql, Arrays.copyOf(sound, at));
            byte[] changed = sound.clone();
            changed[at] ^= (byte) (at % 2 == 0 ? 0x01 : 0x80);
            sides.copyIn(sql, changed);
        }
        assertThat(sides.copyIn(sql, Arrays.copyOf(sound, sound.length + 1))).startsWith("22P04");
        sides.query(ALL);
    }

    @Test
    void writesEveryFormat() throws SQLException {
        sides.both(
                "INSERT INTO t (a, b) VALUES ('x', E'tab\\tline\\ncr\\r\\\\ \\b\\f\\013'), (NULL, ''), ('', NULL), ('N', '\\.'), (',', 'é\"''#;')");
        for (String options : List.of(
                "",
                "(HEADER, DELIMITER ';', NULL 'N')",
                "BINARY",
                "CSV HEADER",
                "CSV FORCE QUOTE *",
                "(FORMAT csv, ENCODING 'latin1')",
                "(FORMAT csv, QUOTE '''', ESCAPE '#', NULL 'N', FORCE_QUOTE (b), HEADER)")) {
            for (String source : List.of(
                    "t",
                    "t (b)",
                    "t (b, a)",
                    "(SELECT b, id + 1 AS \"next, id\" FROM t ORDER BY id)",
                    "(SELECT b FROM t WHERE false)")) {
                assertThat(sides.copyOut("COPY " + source + " TO STDOUT " + options))
                        .doesNotContain("null");
            }
        }
    }

    @Test
    void rejectsTheSameOptionsAndColumns() {
        for (String options : List.of(
                "FORMAT xml",
                "FORMAT csv, FORMAT csv",
                "colour 'red'",
                "DELIMITER 'ab'",
                "DELIMITER 'a'",
                "DELIMITER E'\\n'",
                "DELIMITER",
                "NULL E'\\r'",
                "NULL 'a\tb'",
                "QUOTE 'x'",
                "ESCAPE 'x'",
                "FORMAT csv, QUOTE ','",
                "FORMAT csv, QUOTE ''",
                "FORMAT csv, NULL '\"'",
                "FORMAT binary, HEADER",
                "FORMAT binary, NULL ''",
                "FORMAT binary, DELIMITER ','",
                "HEADER maybe",
                "HEADER 2",
                "HEADER 0",
                "HEADER match",
                "FREEZE x",
                "FREEZE",
                "ENCODING 'klingon'",
                "FORCE_NULL (b)",
                "FORMAT csv, FORCE_NULL *",
                "FORMAT csv, FORCE_NULL (id)",
                "FORMAT csv, FORCE_NULL (b, b)",
                "FORMAT csv, FORCE_NOT_NULL (z)",
                "FORMAT csv, FORCE_QUOTE (id)",
                "FORMAT csv, FORCE_QUOTE (z)",
                "FORMAT csv, FORCE_QUOTE b")) {
            sides.copyIn("COPY t (a, b) FROM STDIN (" + options + ")", "");
            sides.copyOut("COPY t (a, b) TO STDOUT (" + options + ")");
        }
        for (String target : List.of("t (b, b)", "t (z)", "t (ctid)", "missing")) {
            assertThat(sides.copyIn("COPY " + target + " FROM STDIN", "")).startsWith("42");
            assertThat(sides.copyOut("COPY " + target + " TO STDOUT")).startsWith("42");
        }
    }
}
