package dev.blindfold.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.ongres.scram.common.ScramFunctions;
import com.ongres.scram.common.ScramMechanism;
import com.ongres.scram.common.StringPreparation;
import dev.blindfold.pgwire.scram.Verifier;
import dev.blindfold.server.home.Home;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UsersTest {
    @TempDir
    Path folder;

    @Test
    void aPasswordIsHashedAsOftenAsItsVerifierSays() {
        ScramMechanism scram = ScramMechanism.SCRAM_SHA_256;
        byte[] salt = Verifier.random(16);
        byte[] salted = ScramFunctions.saltedPassword(
                scram, StringPreparation.NO_PREPARATION, "hunter2".toCharArray(), salt, 5000);
        Verifier verifier = new Verifier(
                5000,
                salt,
                ScramFunctions.storedKey(scram, ScramFunctions.clientKey(scram, salted)),
                ScramFunctions.serverKey(scram, salted));
        assertThat(verifier.matches("hunter2")).isTrue();
        assertThat(verifier.matches("hunter3")).isFalse();
    }

    @Test
    void oneProcessSeesWhatAnotherWrites() {
        Users serving = new Users(Home.create(folder));
        Users editing = new Users(Home.create(folder));
        Rights rights = new Rights(
                false,
                false,
                ColumnList.parse("staff.name, a.\"B, #\".*"),
                ColumnList.parse("*.t.c"),
                new Rights.Role("clerk", "a = b #c "));
        assertThat(serving.all()).isEmpty();

        editing.add(new User("ann o'neil", Verifier.of("hunter2"), rights));
        User ann = serving.find("ann o'neil").orElseThrow();
        assertThat(ann.rights()).isEqualTo(rights);
        assertThat(ann.verifier().matches("hunter2")).isTrue();
        assertThat(ann.toString()).doesNotContain("a = b");
        assertThat(folder.resolve("users.properties")).content().doesNotContain("hunter2");
        assertThatThrownBy(() -> editing.add(ann)).hasMessageContaining("exists already");

        editing.remove(ann.name());
        assertThat(serving.all()).isEmpty();
        assertThat(serving.decoy("eve").salt())
                .isEqualTo(editing.decoy("eve").salt())
                .isNotEqualTo(serving.decoy("mallory").salt());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            pay.*             | hr     | pay     | false | true
            pay.*             | hr     | pay     | true  | false
            pay.*             | public | pay     | true  | true
            pay.*             | public | payroll | false | false
            Pay.NET           | hr     | pay     | false | true
            "Pay".net         | hr     | pay     | false | false
            pay.nets, hr.pay.*| hr     | pay     | true  | true
            hr.pay.*          | public | pay     | false | false
            *.pay.net         | hr     | pay     | true  | true
            """)
    void aListCoversOnlyWhatItNames(String list, String schema, String table, boolean ambiguous, boolean covered) {
        assertThat(ColumnList.parse(list).covers(new ColumnPlace(Set.of(schema), table, "net", ambiguous)))
                .isEqualTo(covered);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"pay", "*.net", "pay.*.*", "a.b.c.d", "pay.n*", "pay.net,", "pay.net pay.tax", "my-table.net"})
    void whatCanNeverMatchIsRefused(String list) {
        assertThatThrownBy(() -> ColumnList.parse(list)).hasMessageContaining("TABLE.COLUMN");
    }

    @Test
    void anAdminCannotBeLimited() {
        assertThatThrownBy(() -> new Rights(true, false, ColumnList.parse("pay.*"), ColumnList.NONE, null))
                .hasMessageContaining("admin cannot");
    }

    @Test
    void theFirstFormatKeepsItsMeaningThroughAnEdit() {
        Home home = Home.create(folder);
        home.write("users.properties", """
                format = 1
                decoy = AAAA
                admin.ann = false
                columns.ann = Staff.Name,pay.*
                role.ann = clerk
                role-password.ann = odd #one\s
                verifier.ann = %s
                """.formatted(Verifier.of("hunter2").print())
                .getBytes(UTF_8));
        new Users(home).add(new User("bob", Verifier.of("other"), Rights.ORDINARY));
        Rights rights = new Users(home).find("ann").orElseThrow().rights();
        assertThat(rights.columns()).hasToString("*.\"Staff\".\"Name\", *.pay.*");
        assertThat(rights.role()).isEqualTo(new Rights.Role("clerk", "odd #one "));
    }
}
