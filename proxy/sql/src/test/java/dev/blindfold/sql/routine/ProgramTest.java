package dev.blindfold.sql.routine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProgramTest {
    @Test
    void findsEveryPieceOfSqlWithItsTargets() {
        Program program = Program.of(Code.block("""
                <<top>> DECLARE n int := 1; r record; a int[]; c NO SCROLL CURSOR (low int) IS SELECT low + 2;
                BEGIN
                  FOR i IN REVERSE 3..4 BY 5 LOOP CONTINUE WHEN i=6; END LOOP;
                  SELECT INTO STRICT top.n, r.f 7, 8;
                  INSERT INTO t VALUES (9) RETURNING k INTO n;
                  a[10]:=11;
                  CASE n WHEN 12, 13 THEN NULL; ELSE RAISE 'a % %%', 14 USING HINT = '15'; END CASE;
                  FOR x IN c(low := 16) LOOP EXECUTE 'q' INTO r USING 17; END LOOP;
                EXCEPTION WHEN unique_violation OR SQLSTATE '22012' THEN PERFORM SQLERRM;
                END top"""));

        assertThat(program.uses())
                .map(use -> use.role() + " " + use.sql().statement().sql().strip() + " "
                        + Lists.map(use.into(), place -> place.variable().name()))
                .containsExactly(
                        "VALUE SELECT 1 [n]",
                        "VALUE SELECT 3 [i]",
                        "VALUE SELECT 4 [i]",
                        "VALUE SELECT 5 [i]",
                        "TEST SELECT i=6 []",
                        "STATEMENT SELECT 7, 8 [n, r]",
                        "STATEMENT INSERT INTO t VALUES (9) RETURNING k [n]",
                        "VALUE SELECT 11 [a]",
                        "TEST SELECT 10 []",
                        "VALUE SELECT n [case 7]",
                        "TEST SELECT \"case 7\" IN (12, 13) []",
                        "MESSAGE SELECT 14 []",
                        "MESSAGE SELECT '15' []",
                        "VALUE SELECT 16 [low]",
                        "STATEMENT SELECT low + 2 [x]",
                        "COMMAND SELECT 'q' [r]",
                        "PARAMETER SELECT 17 []",
                        "STATEMENT SELECT SQLERRM []");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            BEGIN x := 1; END                                   | 42601 | "x" is not a known variable
            BEGIN IF true END IF; END                           | 42601 | missing "THEN"
            BEGIN EXIT; END                                     | 42601 | outside a loop
            BEGIN RETURN 1; END                                 | 42804 | returning void
            BEGIN RAISE no_such_thing; END                      | 42704 | no_such_thing
            BEGIN PERFORM (1; END                               | 42601 | mismatched parentheses
            BEGIN SELECT 1                                      | 42601 | unexpected end
            DECLARE k CONSTANT int := 1; BEGIN k := 2; END      | 22005 | CONSTANT
            DECLARE k int; k int; BEGIN END                     | 42601 | duplicate declaration
            DECLARE                                             | 42601 | end of input
            """)
    void rejectsBadBodies(String body, String state, String message) {
        assertThatThrownBy(() -> Program.of(Code.block(body)))
                .hasMessageContaining(message)
                .isInstanceOfSatisfying(
                        SqlException.class, e -> assertThat(e.state()).isEqualTo(state));
    }
}
