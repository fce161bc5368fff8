package dev.blindfold.sql.parse;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.values.error.SqlException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GrammarTest {
    /** The caret marks where the version before reports its error. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            16 | SELECT 'é', ^0x1F                                       | trailing junk after numeric literal at or near "0x1F"
            16 | SELECT 1; SELECT -^1_000.5                              | trailing junk after numeric literal at or near "1_000.5"
            16 | SELECT * FROM t, ^(SELECT DISTINCT a FROM u)            | subquery in FROM must have an alias
            16 | DELETE FROM t USING ^(VALUES (1))                       | VALUES in FROM must have an alias
            16 | SELECT a IS ^JSON FROM t                                | syntax error at or near "JSON"
            16 | CREATE TABLE t (storage text ^STORAGE plain)            | syntax error at or near "STORAGE"
            16 | CREATE STATISTICS ^ON a, b FROM t                       | syntax error at or near "ON"
            17 | SELECT at local, b AT ^LOCAL FROM t                     | syntax error at or near "LOCAL"
            17 | MERGE INTO t USING u ON a WHEN MATCHED THEN DELETE ^returning * | syntax error at or near "returning"
            17 | ALTER TABLE t ALTER a SET ^EXPRESSION AS (1)            | syntax error at or near "EXPRESSION"
            17 | ALTER TABLE t ALTER a SET STATISTICS ^DEFAULT           | syntax error at or near "DEFAULT"
            18 | DELETE FROM t RETURNING ^WITH (OLD AS o) o.a            | syntax error at or near "WITH"
            18 | CREATE TABLE t (a int GENERATED ALWAYS AS ((1) + 2)^)   | syntax error at or near ")"
            18 | ALTER TABLE t ADD a int GENERATED ALWAYS AS (1)^        | syntax error at end of input
            18 | ALTER TABLE t ADD CONSTRAINT c ^NOT NULL a              | syntax error at or near "NOT"
            18 | CREATE TABLE t (a int NOT NULL ^NO INHERIT)             | syntax error at or near "NO"
            18 | ALTER TABLE t ADD UNIQUE (a, b ^WITHOUT OVERLAPS)       | syntax error at or near "WITHOUT"
            18 | ALTER TABLE t ADD CHECK (a) NOT ^ENFORCED               | syntax error at or near "ENFORCED"
            """)
    void newerSyntaxGetsTheOlderServersError(int since, String marked, String message) {
        String sql = marked.replace("^", "");
        assertThat(ParsedStatement.parseAll(sql, Grammar.of(since))).isNotEmpty();
        assertThatThrownBy(() -> ParsedStatement.parseAll(sql, Grammar.of(since - 1)))
                .isInstanceOfSatisfying(SqlException.class, e -> {
                    assertThat(e.state()).isEqualTo("42601");
                    assertThat(e.text()).isEqualTo(message);
                    assertThat(e.fields()).containsEntry(SqlException.POSITION, "" + (marked.indexOf('^') + 1));
                });
    }

    @ParameterizedTest
    @CsvSource({
        "15, CREATE TABLE t (system_user text)",
        "15, CREATE FUNCTION json_array(a int) RETURNS int RETURN a",
        "16, CREATE FUNCTION json(json json) RETURNS bool RETURN json IS NOT JSON",
        "16, SELECT json_value(a) + merge_action(b) FROM json_table(1)"
    })
    void aLaterKeywordIsAName(int until, String sql) {
        assertThat(ParsedStatement.parseAll(sql, Grammar.of(until))).hasSize(1);
        assertThatThrownBy(() -> ParsedStatement.parseAll(sql, Grammar.of(until + 1)))
                .hasMessageContaining("syntax error");
    }

    @ParameterizedTest
    @CsvSource({
        "1_000, 1000",
        "-0x1_0000_0000, -4294967296",
        "0o777777777777, 68719476735",
        "0B11, 3",
        "1_0.2_5e1_0, 10.25e10"
    })
    void aNumberIsReadInPlainDecimal(String sql, String expected) {
        assertThat(((Expr.Literal) ExpressionBuilder.parse(sql)).text()).isEqualTo(expected);
    }

    @Test
    void suchANumberIsOneTokenAndNoPartOfATemplate() {
        for (String number : new String[] {"0x1e", "1_0.2_5e+1_0"}) {
            byte[] source = (number + "+1").getBytes(UTF_8);
            assertThat(new Lexer(source, 0).next()).isEqualTo(new Token(Token.Kind.NUMBER, 0, number.length()));
            assertThat(Skeleton.of("SELECT " + number)).isNull();
        }
    }
}
