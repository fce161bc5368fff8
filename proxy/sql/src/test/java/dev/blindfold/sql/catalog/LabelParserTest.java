package dev.blindfold.sql.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.values.Collation;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserTypes;
import dev.blindfold.values.error.SqlException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LabelParserTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            store | store
            SUM ,Order,store, sum | order, sum
            Key = Email, equality | equality, key=email
            order, strength=192, ope=Boldyreva | order, ope=boldyreva, strength=192
            store, cipher=gcm | store
            store, cipher=cpcbc | store, cipher=cpcbc, lanes=8
            store, sign=rsa, lanes=4, cipher=cpcbc | store, cipher=cpcbc, lanes=4, sign=rsa
            store, splice | splice
            nocase, like, search, product | search, like, nocase, product
            """)
    void printsOneSpellingThatReadsBack(String text, String spelling) {
        Label label = LabelParser.parse(text);
        assertThat(LabelParser.print(label)).isEqualTo(spelling);
        assertThat(LabelParser.parse(spelling)).isEqualTo(label);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "scramble",
                "order sum",
                "order,",
                "key=a",
                "equality, key=",
                "equality, key=a b",
                "equality, key=a, key=b",
                "equality, colour=red",
                "splice, equality",
                "equality, cipher=gcm",
                "sum, sign=rsa",
                "equality, ope=boldyreva",
                "store, strength=100",
                "store, lanes=2",
                "store, cipher=cpcbc, lanes=0",
                "store, cipher=cpcbc, lanes=99999999999",
                "store, sign=none"
            })
    void rejectsMistakes(String text) {
        assertInvalid(() -> LabelParser.parse(text));
    }

    @Test
    void checksTheType() {
        check("order, sum, product", new SqlType(SqlType.NUMERIC.oid(), (200 << 16) + 4), Collation.C);
        check("store", SqlType.of(3802), Collation.C);
        assertInvalid(() -> check("sum", new SqlType(SqlType.NUMERIC.oid(), (201 << 16) + 4), Collation.C));
        assertInvalid(() -> check("sum", SqlType.NUMERIC, Collation.C));
        assertInvalid(() -> check("product", SqlType.DOUBLE, Collation.C));
        assertInvalid(() -> check("equality", SqlType.of(3802), Collation.C));
        assertInvalid(() -> check("search", SqlType.DATE, Collation.C));
        assertInvalid(() -> check("splice", SqlType.VARCHAR, Collation.C));
    }

    @Test
    void checksTheCollation() {
        Collation english = new Collation('c', "en_US.UTF-8", "en_US.UTF-8", true);
        check("equality", SqlType.TEXT, english);
        check("order", SqlType.TEXT, new Collation('c', "C.UTF-8", "C.UTF-8", true));
        check("order", SqlType.TEXT, english);
        assertInvalid(() -> check("equality", SqlType.TEXT, new Collation('i', "und-u-ks-level2", "und", false)));
    }

    private static void check(String label, SqlType type, Collation collation) {
        LabelParser.check(LabelParser.parse(label), "t.c", type, collation, UserTypes.NONE);
    }

    private static void assertInvalid(Runnable work) {
        assertThatThrownBy(work::run)
                .isInstanceOfSatisfying(
                        SqlException.class, error -> assertThat(error.state()).isEqualTo("22023"));
    }
}
