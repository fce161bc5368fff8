package dev.blindfold.sql.parse;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ParserTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "0|0",
                "-7|-7",
                "- /* 3 */ (7)|-7",
                "-(-7)|7",
                "- - -7|-7",
                "-0|0",
                "-2147483648|-2147483648",
                "-1.50|-1.50"
            })
    void readsSignedNumbers(String sql, String expected) {
        assertThat(((Expr.Literal) ExpressionBuilder.parse(sql)).text()).isEqualTo(expected);
    }

    @Test
    void aBackslashDoesNotEscapeAQuote() {
        assertThat(ParsedStatement.parse("select 'a\\', ssn from t --'").node().children("targetList"))
                .hasSize(2);
    }

    @Test
    void splitsStatementsAndCountsPositionsInCharacters() {
        List<ParsedStatement> statements = ParsedStatement.parseAll("SELECT 'é;'; SELECT x");
        assertThat(Lists.map(statements, ParsedStatement::sql)).containsExactly("SELECT 'é;'", " SELECT x");
        assertThat(statements
                        .getLast()
                        .position(statements
                                .getLast()
                                .node()
                                .children("targetList")
                                .getFirst()
                                .location()))
                .isEqualTo(21);
    }

    @Test
    void aStatementKeepsTheCommentsBeforeIt() {
        assertThat(Lists.map(ParsedStatement.parseAll("/*+ a */ SELECT 1; ; /* ; */ SELECT 2"), ParsedStatement::sql))
                .containsExactly("/*+ a */ SELECT 1", " /* ; */ SELECT 2");
    }

    @Test
    void anEmptyStringIsNotNull() {
        Node label = ParsedStatement.parse("SECURITY LABEL ON COLUMN t.c IS ''").node();
        assertThat(label.optionalText("label")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"SELEC 1|42601", "SELECT 'open|42601", "SELECT 1::float(0)|22023"})
    void givesPostgresqlsErrors(String sql, String state) {
        assertThatThrownBy(() -> ParsedStatement.parseAll(sql))
                .isInstanceOfSatisfying(
                        SqlException.class, e -> assertThat(e.state()).isEqualTo(state));
    }

    @ParameterizedTest
    @ValueSource(strings = {"+1", "+(1)", " UNION SELECT 1, 2", "::int"})
    void refusesAChainThatWouldOverflowTheStack(String link) {
        for (int links : new int[] {20_000, 600_000}) {
            assertThatThrownBy(() -> ParsedStatement.parseAll("SELECT 1" + link.repeat(links)))
                    .isInstanceOfSatisfying(
                            SqlException.class, e -> assertThat(e.state()).isEqualTo("54000"));
        }
    }

    @Test
    void theLexerEndsStringsWherePostgresqlDoes() {
        byte[] sql = "a$1 'b''c' E'\\'' $t$ $$ $t$ 'x'\n'y' /* /* ' */ */ \"q\"\"\" 1.5e-3 $2 -- '".getBytes(UTF_8);
        Lexer lexer = new Lexer(sql, 0);
        List<String> tokens = Stream.generate(lexer::next)
                .takeWhile(Objects::nonNull)
                .map(token -> token.text(sql))
                .toList();
        assertThat(tokens)
                .containsExactly("a$1", "'b''c'", "E'\\''", "$t$ $$ $t$", "'x'\n'y'", "\"q\"\"\"", "1.5e-3", "$2");
    }
}
