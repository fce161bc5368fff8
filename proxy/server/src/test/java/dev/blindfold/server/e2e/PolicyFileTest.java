package dev.blindfold.server.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import dev.blindfold.testkit.Stack;
import java.io.IOException;
import java.nio.file.Files;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;

class PolicyFileTest {
    private static final String LABELS = "behind SELECT string_agg(c.name || ' ' || label, ', ' ORDER BY c.name)"
            + " FROM blindfold.columns c JOIN blindfold.placements ON column_id = id AND schema_name = '@schema'"
            + " AND column_name NOT LIKE 'bf$%'";

    @Test
    void holdsThroughAnApplicationsMigrations() throws SQLException, IOException {
        try (Stack stack = Stack.start()) {
            Files.writeString(stack.proxy().home().resolve("policy"), """
                    member.mail = equality, nocase
                    member.fee = order, sum
                    seeded.word = equality
                    live.tenant.word = store
                    shop_buyer.code = equality, key=buyer
                    """);
            stack.proxy().restart();
            for (String lines : List.of(REBUILT, RENAMED, RETYPED, SEEDED, DRAFTED)) {
                try (SchemaScript script = new SchemaScript(stack)) {
                    script.run(lines.replace("@labels", LABELS));
                }
            }
        }
    }

    /** By way of two tables that the file does not list. */
    private static final String REBUILT = """
            CREATE TABLE member (id int PRIMARY KEY, mail text UNIQUE, fee int)
            INSERT INTO member VALUES (1, 'Hush@a', 5), (2, NULL, 7)
            CREATE TEMP TABLE parked (id int, mail text, fee int)
            INSERT INTO parked SELECT * FROM member
            CREATE TABLE lowered AS SELECT id, lower(mail) AS mail, fee FROM parked
            DROP TABLE member, parked
            CREATE TABLE member_new (id int PRIMARY KEY, mail varchar(80), fee int)
            INSERT INTO member_new SELECT * FROM lowered
            DROP TABLE lowered
            ALTER TABLE member_new RENAME TO member
            CREATE UNIQUE INDEX ON member (mail)
            SELECT * FROM member ORDER BY id
            @labels => member.fee order, sum, member.mail equality, nocase
            """;

    private static final String RENAMED = """
            CREATE TABLE member (id int, mail text, fee int, note text)
            INSERT INTO member VALUES (1, 'Hush@a', 5, 'open')
            ALTER TABLE member RENAME TO account
            ALTER TABLE account RENAME mail TO former
            ALTER TABLE account ALTER former TYPE varchar(90) USING former || 'x'
            ALTER TABLE account ADD login text NOT NULL DEFAULT '', ADD alias text DEFAULT 'none'
            ALTER TABLE account ALTER login DROP DEFAULT
            UPDATE account SET login = former, alias = upper(former)
            !0A000 note | UPDATE account SET note = former
            ALTER TABLE account DROP former
            INSERT INTO account (id, login, alias) VALUES (2, 'Hush@b', 'Hush')
            SELECT * FROM account ORDER BY id
            CREATE TABLE other (word text)
            label other.word store
            CREATE TABLE target (word text)
            !0A000 target | INSERT INTO target SELECT word FROM other
            CREATE SCHEMA staging CREATE TABLE tenant (word text)
            ALTER SCHEMA staging RENAME TO live
            INSERT INTO live.tenant VALUES ('Hush')
            CREATE TABLE glossary (term text UNIQUE)
            !0A000 would take the label 'store' from tenant.word | INSERT INTO glossary SELECT word FROM live.tenant
            """;

    private static final String RETYPED = """
            CREATE TABLE member (mail text, fee text)
            INSERT INTO member VALUES ('"Hush@a"', '12')
            @labels => member.fee order, member.mail equality, nocase
            ALTER TABLE member ALTER fee TYPE int USING fee::int, ALTER mail TYPE jsonb USING mail::jsonb
            @labels => member.fee order, sum, member.mail store
            SELECT mail, sum(fee) FROM member GROUP BY mail
            """;

    /** The application fills each table or column before it has its listed name. */
    private static final String DRAFTED = """
            CREATE TABLE member (id int PRIMARY KEY, mail text, fee int)
            INSERT INTO member VALUES (1, 'Hush@a', 5)
            ALTER TABLE member ADD mail_for_type_change varchar(90), ADD mail2 text
            UPDATE member SET mail_for_type_change = 'Hush@b', mail2 = 'open'
            behind SELECT mail2 FROM member => open
            ALTER TABLE member DROP mail
            ALTER TABLE member RENAME mail_for_type_change TO mail
            CREATE TEMP TABLE tmp_member (id int, mail text, fee int)
            INSERT INTO tmp_member VALUES (2, 'Hush@c', 6)
            CREATE TABLE _alembic_tmp_member (id int PRIMARY KEY, mail text UNIQUE, fee int)
            INSERT INTO _alembic_tmp_member VALUES (3, 'Hush@d', 7)
            INSERT INTO _alembic_tmp_member SELECT * FROM tmp_member UNION ALL SELECT id, mail, fee FROM member
            DROP TABLE member, tmp_member
            ALTER TABLE _alembic_tmp_member RENAME TO member
            SELECT * FROM member ORDER BY id
            CREATE TABLE seeded_v2 AS SELECT 'Hush' AS word
            DO $$ BEGIN CREATE TABLE new_seeded (word text); INSERT INTO new_seeded VALUES ('Hush'); END $$
            TABLE seeded_v2 UNION ALL TABLE new_seeded
            CREATE TABLE shop_buyer (code text)
            CREATE TABLE shop_newbuyer (code text, new_code int)
            INSERT INTO shop_newbuyer VALUES ('Hush', 4)
            TABLE shop_newbuyer
            ALTER TABLE shop_buyer ADD serial int
            UPDATE shop_buyer SET serial = code::int
            ALTER TABLE shop_buyer ALTER code TYPE uuid USING code::uuid
            CREATE SCHEMA live_next CREATE TABLE tenant (word text)
            INSERT INTO live_next.tenant VALUES ('Hush')
            CREATE TABLE member_notes (mail text)
            INSERT INTO member_notes VALUES ('open')
            behind TABLE member_notes => open
            """;

    /** Each statement fills the table that it makes. */
    private static final String SEEDED = """
            CREATE TABLE seeded AS SELECT 1 AS id, 'Hush' AS word UNION ALL SELECT 2, 'Hush too'
            SELECT * FROM seeded WHERE word = 'Hush'
            DROP TABLE seeded
            CREATE TABLE seeded (id, word) AS VALUES (1, 'Hush'), (2, upper('Hush'))
            SELECT * FROM seeded ORDER BY id
            DROP TABLE seeded
            SELECT n AS id, 'Hush' || n AS word INTO seeded FROM generate_series(1, 3) n
            SELECT * FROM seeded ORDER BY id
            DROP TABLE seeded
            DO $$ DECLARE first text := 'Hush'; BEGIN IF to_regclass('seeded') IS NULL THEN CREATE TABLE seeded (id serial, word text); INSERT INTO seeded (word) VALUES (first), ('Hush too'); END IF; END $$
            SELECT * FROM seeded ORDER BY id
            DROP TABLE seeded
            CREATE PROCEDURE install(first text) LANGUAGE plpgsql AS $$ BEGIN CREATE TABLE draft (word text); ALTER TABLE draft RENAME TO seeded; INSERT INTO seeded VALUES (first); END $$
            CALL install('Hush')
            TABLE seeded
            @labels => seeded.word equality
            """;

    @Test
    void valuesThatCameUnderAnotherNameAreReportedWithTheLineThatWouldHaveCoveredThem() throws IOException {
        try (Stack stack = Stack.start()) {
            Files.writeString(stack.proxy().home().resolve("policy"), "member.mail = store\nlive.card.code = store");
            stack.proxy().restart();
            String warnings = Tools.psql(stack.proxied(), """
                    CREATE TABLE account (mail text);
                    INSERT INTO account VALUES ('open');
                    ALTER TABLE account RENAME TO member;
                    DROP TABLE member;
                    CREATE TABLE member (id int, "Login" text) PARTITION BY LIST (id);
                    CREATE TABLE first PARTITION OF member FOR VALUES IN (1);
                    INSERT INTO member VALUES (1, 'open');
                    ALTER TABLE member RENAME "Login" TO mail;
                    CREATE TABLE second (id int, mail text);
                    INSERT INTO second VALUES (2, 'open');
                    ALTER TABLE member ATTACH PARTITION second FOR VALUES IN (2);
                    CREATE TABLE third (id int, mail text);
                    ALTER TABLE member ATTACH PARTITION third FOR VALUES IN (3);
                    CREATE SCHEMA pilot CREATE TABLE card (code text);
                    INSERT INTO pilot.card VALUES ('open');
                    ALTER SCHEMA pilot RENAME TO live;
                    """);
            assertThat(List.of(warnings, stack.proxy().log()))
                    .allSatisfy(text -> assertThat(text)
                            .contains(
                                    "List account.mail too",
                                    "List member.\"Login\" too",
                                    "List public.second.mail too",
                                    "List pilot.card.code too")
                            .doesNotContain("third.mail"));
        }
    }

    @Test
    void aCommandKeepsItsLogOutOfItsOutput() throws IOException {
        Database database = Cluster.shared().newDatabase();
        database.execute(
                "CREATE ROLE policy_owner LOGIN PASSWORD 'owner'",
                "ALTER DATABASE " + database.name() + " OWNER TO policy_owner");
        try (ProxyProcess proxy = ProxyProcess.init(database.as("policy_owner", "owner"))) {
            Files.writeString(proxy.home().resolve("policy"), "member.mail = store");
            Process check = proxy.command("policy", "check").start();
            assertThat(check.getInputStream()).hasContent("policy, line 1 (member.mail): there is no such table");
            assertThat(check.getErrorStream()).asString(UTF_8).startsWith("blindfold: Cannot install the extension");
        }
    }

    @Test
    void aBackfillAfterALabelDoesNotLookItsTriggerUpForEachRow() throws SQLException {
        Stack stack = Stack.shared();
        try (SchemaScript script = new SchemaScript(stack);
                Connection client = script.connect(stack.proxied());
                Statement migration = client.createStatement()) {
            script.run("""
                    CREATE TABLE member (mail text, shout text, spare text)
                    label member.mail store
                    label member.shout store
                    INSERT INTO member SELECT 'Hush' || n FROM generate_series(1, 200) n
                    CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.shout := to_tsvector(''simple'', NEW.mail); RETURN NEW; END'
                    CREATE TRIGGER shout BEFORE UPDATE ON member FOR EACH ROW EXECUTE FUNCTION shout()
                    """);
            migration.execute("SET blindfold.follow = on");
            assertThat(migration.executeUpdate("UPDATE member SET spare = mail"))
                    .isEqualTo(200);
            assertThat(stack.tap().drain().text().split("blindfold.stored_triggers", -1))
                    .hasSizeBetween(2, 150);
        }
    }

    @Test
    void labelsListedColumnsAsTheyAppear() throws SQLException, IOException {
        try (Stack stack = Stack.start()) {
            stack.behind().execute("CREATE TABLE old (word text)", "INSERT INTO old VALUES ('open')");
            Files.writeString(stack.proxy().home().resolve("policy"), """
                    # Invented tables.
                    public.old.word = store
                    People.mail = equality, nocase  # for logging in
                    people.phone = equality
                    orders.mail = order
                    stray.word = store
                    """);
            stack.proxy().restart();
            assertThat(stack.proxy().log())
                    .contains("encrypted public.old.word", "line 6 (stray.word): there is no such table");
            try (SchemaScript script = new SchemaScript(stack);
                    Connection user = script.connect(stack.proxy().addUser("migrator", "a password"));
                    Statement migration = user.createStatement()) {
                migration.execute("CREATE TABLE people (mail text PRIMARY KEY)");
                assertThat(migration.getWarnings().getMessage()).contains("line 4 (people.phone)", "no such column");
                migration.execute("CREATE TABLE orders (mail text REFERENCES people)");
                stack.plain()
                        .execute(
                                "SET search_path = " + script.schema(),
                                "CREATE TABLE people (mail text PRIMARY KEY)",
                                "CREATE TABLE orders (mail text REFERENCES people)");
                script.run("""
                        ALTER TABLE people ADD telephone text
                        ALTER TABLE people RENAME telephone TO phone
                        INSERT INTO people VALUES ('Hush@a', 'Hush 555')
                        INSERT INTO orders VALUES ('Hush@a')
                        SELECT * FROM people JOIN orders USING (mail) WHERE mail > 'Hush'
                        behind SELECT string_agg(label, ' / ' ORDER BY name) FROM blindfold.columns => store / order / equality, nocase / equality
                        !0A000 listed in policy | label people.phone NULL
                        behind CREATE TABLE stray (word text) =>
                        !0A000 policy file | INSERT INTO stray VALUES ('Hush')
                        !0A000 policy file | SELECT * FROM stray
                        """);
                Machine.Outcome check = stack.proxy().run("", "policy", "check");
                assertThat(check.status()).isEqualTo(1);
                assertThat(check.output()).contains("(stray.word): the column is not encrypted");
                assertThat(stack.proxy().run("", "policy", "apply").orThrow().output())
                        .contains("encrypted " + script.schema() + ".stray.word");
                migration.execute("INSERT INTO stray VALUES ('Hush')");
                assertThat(stack.tap().drain().contains("Hush")).isFalse();
            }
        }
    }
}
