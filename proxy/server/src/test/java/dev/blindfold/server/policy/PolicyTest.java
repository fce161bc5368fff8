package dev.blindfold.server.policy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.server.home.Home;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.error.SetupException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PolicyTest {
    @Test
    void readsNamesAsSqlDoes() {
        Policy.Entry entry =
                parse("\n Shop.\"A.\"\"b\".Mail=order, key=k # why\n").entries().getFirst();
        assertThat(entry)
                .isEqualTo(new Policy.Entry(2, new Name("shop", "A.\"b"), "mail", LabelParser.parse("order, key=k")));
    }

    @Test
    void namesTheLineThatMakesNoSense() {
        for (String line :
                List.of("t = store", "t.c store", "t.c = stoer", "t.c =", "a.b.c.d = store", "T.first = order")) {
            assertThatThrownBy(() -> parse("t.first = store\n" + line))
                    .isInstanceOf(SetupException.class)
                    .hasMessageContaining("line 2");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "t.c = 'order, sum'",
                "t.c = \"order, sum\"",
                "\uFEFFT . c\t='order,sum' # it's pay \r\n",
                "t.c = order, sum \r"
            })
    void aLineAsPeopleTypeItReadsLikeACleanOne(String line) {
        assertThat(parse(line)).isEqualTo(parse("t.c = order, sum"));
    }

    @Test
    void namesTheCharacterOrTheEncoding() {
        assertThatThrownBy(() -> parse("t.c = \u2018store\u2019"))
                .hasMessageContaining("U+2018 (LEFT SINGLE QUOTATION MARK)");
        assertThatThrownBy(() -> Policy.parse("# é\nt.\"é\" = store".getBytes(StandardCharsets.ISO_8859_1)))
                .hasMessageContaining("line 2: this is not UTF-8");
    }

    @Test
    void aFileThatWasMeantToBeThePolicyIsNotPassedOver(@TempDir Path folder) {
        Home home = Home.create(folder);
        home.write("policy.old", new byte[0]);
        assertThat(Policy.read(home).entries()).isEmpty();
        home.write("Policy.txt", new byte[0]);
        assertThatThrownBy(() -> Policy.read(home)).hasMessageContaining("Policy.txt is not read");
    }

    @ParameterizedTest
    @CsvSource({
        "app, shop_users_new, mail, true",
        "app, lhmn_shop_users, mail, true",
        "app, shop_NewUsers, mail, true",
        "app, shop_users_tmp_20240101, mail, true",
        "app, shop_users, newMail, true",
        "pg_temp, shop_users, mail, true",
        "staging, shop_users, mail, true",
        "app_v2, shop_users, mail, true",
        "app, shop_users, mail, false",
        "app, shop_users, mail2, false",
        "app, shop_users, mail_news, false",
        "app, shop_users_2024, mail, false",
        "app, shop_users_groups, mail, false",
        "archive, shop_users, mail, false"
    })
    void knowsWorkingNames(String schema, String table, String column, boolean isDraft) {
        assertThat(parse("app.shop_users.mail = store")
                        .entryForDraft(new Name(schema, table), column)
                        .isPresent())
                .isEqualTo(isDraft);
    }

    private static Policy parse(String text) {
        return Policy.parse(text.getBytes(UTF_8));
    }
}
