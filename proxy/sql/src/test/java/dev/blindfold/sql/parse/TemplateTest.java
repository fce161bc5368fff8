package dev.blindfold.sql.parse;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.values.SqlType;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TemplateTest {
    private static final String QUERY =
            "SELECT 1, 'a' FROM t WHERE x = -%s AND y IN ('%s', 2.5) AND d > date '2020-01-01' ORDER BY 1 LIMIT %s";

    @Test
    void onlyComparedLiteralsBecomeParameters() {
        Template template = templateOf(QUERY.formatted(5, "b", 3));
        assertThat(template.sql())
                .isEqualTo(
                        "SELECT 1, 'a' FROM t WHERE x =  $1 AND y IN ( $2,  $3) AND d > date '2020-01-01' ORDER BY 1 LIMIT 3");
        assertThat(template.types()).containsExactly(SqlType.INTEGER, SqlType.UNSPECIFIED, SqlType.NUMERIC);
        assertThat(template.arguments(Skeleton.of(QUERY.formatted(77, "o''k; --", 3))))
                .containsExactly("-77", "o'k; --", "2.5");
        assertThat(template.arguments(Skeleton.of(QUERY.formatted(77, "b", 4)))).isNull();
    }

    @Test
    void aLiteralsTypeIsPartOfTheKey() {
        assertThat(Stream.of("1", "3000000000", "1.0", "'1'")
                        .map(value -> Skeleton.of("SELECT " + value).key()))
                .doesNotHaveDuplicates();
        assertThat(Skeleton.of("SELECT 2147483647").key())
                .isEqualTo(Skeleton.of("SELECT 0").key());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "E'a'",
                "'a\\'",
                "$$a$$",
                "U&'a'",
                "x'1F'",
                "0x1F",
                "1_000",
                "'a'\n'b'",
                "'open",
                "'open''",
                "2147483648",
                "1, \u0001"
            })
    void doubtfulTextHasNoSkeleton(String literal) {
        assertThat(Skeleton.of("SELECT " + literal)).isNull();
    }

    private static Template templateOf(String sql) {
        return Template.of(
                Skeleton.of(sql),
                StatementBuilder.statement(ParsedStatement.parse(sql).node()));
    }
}
