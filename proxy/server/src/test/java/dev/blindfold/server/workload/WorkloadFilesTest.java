package dev.blindfold.server.workload;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.values.error.SetupException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class WorkloadFilesTest {
    private static final String ONE = "SELECT 1 FROM t WHERE a = 'x;y'";
    private static final String TWO = "DELETE FROM \"t\" WHERE b = $1";

    @TempDir
    Path folder;

    static Stream<String> files() {
        return Stream.of(
                "-- LOG:  statement: no\n\\set on\n" + ONE
                        + ";\nDELETE FROM \"t\"\nWHERE b = $1;\nselect 2 from t where a = 'z'",
                ONE + "\n" + TWO + "\n",
                "COPY t (a) FROM stdin;\nO'Brien\n\\.\n" + ONE + "; " + TWO,
                """
                \tthe end of an entry that was cut
                2026-01-05 10:00:00.000 UTC [7] app@shop LOG:  statement: SELECT 1 FROM t WHERE a = 'x;y'
                2026-01-05 10:00:00.000 UTC [7] app@shop LOG:  duration: 0.1 ms  parse <unnamed>: SELECT 'only parsed'
                2026-01-05 10:00:00.000 UTC [7] app@shop LOG:  00000: duration: 0.1 ms  execute S_1/C_2: DELETE FROM "t"
                \tWHERE b = $1
                2026-01-05 10:00:00.000 UTC [7] app@shop DETAIL:  parameters: $1 = 'LOG:  statement: SELECT 3'
                2026-01-05 10:00:00.000 UTC [7] app@shop ERROR:  syntax error at or near "oops"
                2026-01-05 10:00:00.000 UTC [7] app@shop STATEMENT:  oops
                """,
                """
                2026-01-05 10:00:00.000 UTC,"app","shop",7,"[local]",65.7,1,"idle",2026-01-05 10:00:00 UTC,3/2,0,LOG,00000,"statement: SELECT 1 FROM t WHERE a = 'x;y'",,,,,,,,,"psql","client backend",,0
                2026-01-05 10:00:00.000 UTC,,,6,,65.6,1,,2026-01-05 10:00:00 UTC,,0,LOG,00000,"checkpoint starting: time",,,,,,,,,"","checkpointer",,0
                2026-01-05 10:00:00.000 UTC,"app","shop",7,"[local]",65.7,2,"DELETE",2026-01-05 10:00:00 UTC,3/3,0,LOG,00000,"execute <unnamed>: DELETE FROM ""t""
                WHERE b = $1","parameters: $1 = 'z'",,,,,,,,"psql","client backend",,0
                """,
                """
                {"timestamp":"2026-01-05 10:00:00.000 UTC","error_severity":"LOG","message":"statement: SELECT 1 FROM t WHERE a = 'x;y'"}

                {"error_severity":"LOG","message":"execute <unnamed>: DELETE FROM \\"t\\"\\nWHERE b = $1","detail":"parameters: $1 = 'z'"}
                """,
                "2026-01-05 10:00:00;app;LOG;0;\"statement: " + ONE + "\"\n2026-01-05 10:00:01;app;LOG;0;\"statement: "
                        + TWO.replace("\"", "\"\"") + "\"",
                "Top statements\ncalls;Query\n7;\"" + ONE + "\"\n3;\"" + TWO.replace("\"", "\"\"") + "\"\n");
    }

    @ParameterizedTest
    @MethodSource("files")
    void everyFormGivesTheSameStatements(String text) throws IOException {
        for (String saved : List.of(text, "\uFEFF" + text.replace("\n", "\r\n"), text.replace(' ', '\u00A0'))) {
            assertThat(read(saved.getBytes(UTF_8)).statements())
                    .extracting(it -> it.sql().replaceAll("\\s+", " "))
                    .containsExactly(ONE, TWO);
        }
    }

    @Test
    void aStatementThatCannotBeReadTakesNoOtherWithIt() throws IOException {
        assertThat(read(("Our queries\n" + ONE + ";\nSELECT 'open;\n" + TWO + ";").getBytes(UTF_8))
                        .statements())
                .extracting(it -> it.place() + " " + it.sql())
                .containsExactly("line 1 Our queries", "line 2 " + ONE, "line 3 SELECT 'open;", "line 4 " + TWO);
    }

    @Test
    void aFileOfNoUseIsRefusedWithTheCause() {
        assertThatThrownBy(() -> read(ONE.getBytes(StandardCharsets.UTF_16))).hasMessageContaining("save it as UTF-8");
        assertThatThrownBy(() -> read("[7] LOG:  checkpoint starting: time".getBytes(UTF_8)))
                .hasMessageContaining("log_statement");
        assertThatThrownBy(() -> WorkloadFiles.read(List.of(folder.resolve("absent"))))
                .isInstanceOf(SetupException.class)
                .hasMessageContaining("absent");
    }

    private Workload read(byte[] content) throws IOException {
        return WorkloadFiles.read(List.of(Files.write(folder.resolve("queries"), content)));
    }
}
