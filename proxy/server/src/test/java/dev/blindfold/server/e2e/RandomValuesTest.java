package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.io.StringReader;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The database must not draw a value that it is to store encrypted. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RandomValuesTest {
    private static final String UUID = "[-0-9a-f]{14}4[-0-9a-f]{21}";

    private Twins twins;

    @BeforeAll
    void createTable() throws SQLException {
        twins = new Twins(Stack.shared());
        twins.same("CREATE EXTENSION pgcrypto");
        twins.same("CREATE EXTENSION \"uuid-ossp\"");
        twins.same("CREATE TABLE invites (id int PRIMARY KEY, serial uuid, code text)");
        twins.label("invites.code", "equality");
    }

    @BeforeEach
    void emptyTable() {
        twins.same("TRUNCATE invites");
        twins.same("ALTER TABLE invites ALTER code DROP DEFAULT");
    }

    @AfterAll
    void close() throws SQLException {
        twins.same("DROP SCHEMA " + twins.schema() + " CASCADE");
        twins.close();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "gen_random_uuid()|" + UUID,
                "pg_catalog.gen_random_uuid()::text|" + UUID,
                "uuid_generate_v4()|" + UUID,
                "md5(random()::text)|[0-9a-f]{32}",
                "encode(gen_random_bytes(16), 'hex')|[0-9a-f]{32}",
                "encode(gen_random_bytes(1024), 'hex')|[0-9a-f]{2048}"
            })
    void theTrustedSideDraws(String value, String shape) throws Exception {
        twins.same("ALTER TABLE invites ALTER code SET DEFAULT " + value);
        for (String sql : List.of(
                "INSERT INTO invites (id) VALUES (1), (2)",
                "UPDATE invites SET code = DEFAULT",
                "UPDATE invites SET code = # WHERE id = 1",
                "INSERT INTO invites (id) SELECT id + 2 FROM invites",
                "INSERT INTO invites (id, code) SELECT id + 4, c FROM (SELECT id, # AS c FROM invites) drawn",
                "UPDATE invites SET code = (SELECT #) WHERE id = 2",
                "INSERT INTO invites (id) VALUES (1), (2) ON CONFLICT (id) DO UPDATE SET code = #",
                "MERGE INTO invites USING generate_series(7, 10) n ON id = n WHEN MATCHED THEN UPDATE SET code = #"
                        + " WHEN NOT MATCHED THEN INSERT (id) VALUES (n)")) {
            twins.same(sql.replace("#", value));
            assertNothingDrawn(sql);
        }
        Jdbc.copier(twins.proxied()).copyIn("COPY invites (id) FROM STDIN", new StringReader("11\n12\n"));
        twins.assertNoLeak("COPY");
        assertNothingDrawn("COPY");
        assertThat(twins.throughProxy("SELECT code FROM invites").rows())
                .hasSize(12)
                .doesNotHaveDuplicates()
                .allMatch(row -> row.getFirst().matches(shape));
    }

    /** A server that lacks the function gives its error on both sides. */
    @Test
    void soItDoesForNewerFunctions() {
        twins.same("INSERT INTO invites (id) VALUES (40)");
        for (String value : List.of("uuidv4()", "uuidv7()", "random(1, id)", "random_normal()")) {
            if (twins.agree("UPDATE invites SET code = " + value).state().isEmpty()) {
                assertNothingDrawn(value);
            }
        }
    }

    @Test
    void aPlainColumnsDrawStaysInTheDatabase() {
        twins.same("INSERT INTO invites VALUES (20, uuid_generate_v1mc(), gen_random_uuid())");
        twins.same("UPDATE invites SET serial = gen_random_uuid(), code = gen_random_uuid() WHERE id = 20");
        assertThat(twins.throughProxy("SELECT serial::text = code FROM invites WHERE id = 20")
                        .rows())
                .containsExactly(List.of("f"));
    }

    @Test
    void usersAndExtensionsFunctionsDrawOnTheTrustedSideOrAreRefused() {
        twins.same("CREATE FUNCTION dice() RETURNS int LANGUAGE sql AS 'SELECT (random() * 6)::int'");
        twins.same("CREATE FUNCTION pin() RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN dice()::text; END'");
        twins.same("CREATE FUNCTION caption(int) RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN $1; END'");
        for (String sql : List.of(
                "INSERT INTO invites (id, code) VALUES (30, pin())",
                "UPDATE invites SET code = gen_salt('bf')",
                "UPDATE invites SET code = uuid_generate_v1mc()",
                "UPDATE invites SET code = gen_random_bytes(id)")) {
            twins.same(sql);
            assertThat(twins.traffic().text()).as(sql).doesNotContainPattern("(pin|gen_salt|v1mc|random_bytes)\"?\\(");
        }
        twins.same(
                "CREATE FUNCTION mixed() RETURNS text LANGUAGE sql AS 'SELECT random()::text || count(*) FROM pg_class'");
        for (String sql : List.of(
                "UPDATE invites SET code = mixed()", "INSERT INTO invites SELECT 32, u, u FROM gen_random_uuid() u")) {
            assertThat(twins.throughProxy(sql).isRefusal()).as(sql).isTrue();
        }
        twins.same("INSERT INTO invites (id) VALUES (31)");
        twins.same("UPDATE invites SET code = caption(id) WHERE id = 31");
    }

    /** The proxy may look a function up by its name, but not call it. */
    private void assertNothingDrawn(String sql) {
        assertThat(twins.traffic().text()).as(sql).doesNotContainPattern("(random|uuid)\\w*\"?\\((?!\\$1\\))");
    }
}
