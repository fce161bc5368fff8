package dev.blindfold.server.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.server.policy.Policy;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The way in, as a new user takes it: advice, plan, apply, and then the same statements through the proxy. */
class AdviseTest {
    private static final String SCHEMA = """
            CREATE TABLE users (
                id serial PRIMARY KEY, email varchar(254) UNIQUE, email_verified boolean, "firstName" text, last_name text,
                password text, phone text, salary numeric(10,2), date_of_birth date, contact text, bio text, plan text, gender text,
                address jsonb);
            CREATE TABLE newsletter (subscriber text, topic text);
            CREATE TABLE outbox (target text);
            CREATE TABLE logins (who varchar(254) REFERENCES users (email), origin inet);
            CREATE TABLE products (name text, code text, price numeric);
            CREATE TABLE visits (ssn text) PARTITION BY HASH (ssn);
            CREATE VIEW directory AS SELECT id, last_name AS family, upper("firstName") AS given FROM users;
            CREATE TABLE auth_tokens (key text, last_ip text, owner_name text, holder_name text, ssn text, phone text);
            CREATE MATERIALIZED VIEW issued AS SELECT key FROM auth_tokens;
            CREATE UNIQUE INDEX ON issued (key);
            CREATE FUNCTION seen(address text) RETURNS boolean LANGUAGE plpgsql
                AS 'BEGIN RETURN EXISTS (SELECT FROM auth_tokens WHERE last_ip = address); END';
            CREATE FUNCTION unused(text) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM auth_tokens WHERE ssn > $1';
            CREATE SCHEMA east;
            CREATE SCHEMA west;
            CREATE TABLE east."Patients" (name text, "line\nusers.plan = order\nbreak_email" text);
            CREATE TABLE west."Patients" (name text);
            INSERT INTO users SELECT n, 'Hush' || n || '@example.com', true, 'Hush', 'Hush' || n, 'Hush', '555', n, '2000-01-01',
                '+44 20 7946 0' || 100 + n, 'Write to Hush' || n || '@example.org, please', 'free', 'x' FROM generate_series(1, 30) n;
            INSERT INTO products SELECT 'Chair', '4111' || 100000000000 + n, n FROM generate_series(1, 30) n""";

    private static final List<String> SERVED = List.of(
            "SELECT id FROM users WHERE phone = '555'",
            "SELECT id FROM users WHERE upper(email::text) = upper('Hush1@example.com')",
            "SELECT id FROM users WHERE date_of_birth < current_date - interval '18 years'",
            "SELECT id FROM users ORDER BY salary DESC LIMIT 3",
            "SELECT sum(salary) FROM users",
            "SELECT id FROM users WHERE address ->> 'city' = 'Hush'",
            "SELECT gender, count(*) FROM users GROUP BY 1",
            "SELECT topic FROM newsletter JOIN users ON subscriber = email");

    private static final String OTHERS = """
            SELECT given FROM directory WHERE family ILIKE '%Hush%' ORDER BY given;
            SELECT DISTINCT * FROM users WHERE password ~ 'Hush';
            SELECT * FROM users WHERE date_of_birth > date $1 AND extract($2 FROM now()) > 0;
            SELECT * FROM "Patients" WHERE name = ?;
            INSERT INTO outbox SELECT 'To: ' || email FROM users;
            SELECT Hush FROM users;
            Hush, this is not SQL;
            SELECT seen('Hush');
            SELECT * FROM auth_tokens ORDER BY owner_name, holder_name LIMIT 5;
            SELECT * FROM auth_tokens WHERE UPPER(phone::text) LIKE UPPER('%Hush%');
            BEGIN;
            """;

    @TempDir
    Path folder;

    @Test
    void adviceIsAPolicyThatAppliesAndServesTheWorkload() throws IOException, SQLException {
        Database database = Cluster.shared().newDatabase();
        database.execute(SCHEMA);
        try (ProxyProcess proxy = ProxyProcess.init(database)) {
            Path queries =
                    Files.writeString(folder.resolve("queries.sql"), String.join(";\n", SERVED) + ";\n" + OTHERS);
            Path file = proxy.home().resolve("policy");
            assertThat(proxy.command("advise", "--queries", queries.toString())
                            .redirectOutput(folder.resolve("advice").toFile())
                            .redirectError(folder.resolve("errors").toFile())
                            .start()
                            .onExit()
                            .join()
                            .exitValue())
                    .as(() -> Machine.textOf(folder.resolve("errors")))
                    .isZero();
            String advice = Files.readString(Files.move(folder.resolve("advice"), file));
            assertThat(advice + Files.readString(folder.resolve("errors"))).doesNotContainIgnoringCase("Hush");
            assertThat(labels(advice))
                    .as(advice)
                    .containsExactlyInAnyOrder(
                            "users.email = equality, nocase, key=users_email",
                            "users.firstName = store",
                            "users.last_name = like",
                            "users.password = store",
                            "users.phone = lookup",
                            "users.salary = total, range",
                            "users.date_of_birth = range",
                            "users.contact = store",
                            "users.bio = store",
                            "users.gender = equality",
                            "users.address = json",
                            "newsletter.subscriber = equality, key=users_email",
                            "outbox.target = store",
                            "logins.who = equality",
                            "logins.origin = store",
                            "auth_tokens.key = equality",
                            "auth_tokens.last_ip = lookup",
                            "auth_tokens.owner_name = range",
                            "auth_tokens.holder_name = store",
                            "auth_tokens.ssn = store",
                            "auth_tokens.phone = like",
                            "east.Patients.name = lookup",
                            "west.Patients.name = lookup");
            assertThat(advice)
                    .contains("2 of 19 statements could not be read", "line 14", "line 15")
                    .contains("# visits.ssn = store", "blocked: the partition key", "unique index users_email_key");

            assertThat(proxy.run("", "policy", "plan").orThrow().output())
                    .contains("Nothing blocks: 23 columns of 7 tables", "views made again: public.directory");
            assertThat(database.value("SELECT count(*) FROM pg_namespace WHERE nspname = 'blindfold'"))
                    .isEqualTo("0");
            assertThat(proxy.home().resolve("catalog.anchor")).doesNotExist();

            assertThat(proxy.run("", "policy", "apply").orThrow().output())
                    .containsPattern("1 of 7: public.users \\[#+ +] 90%")
                    .containsPattern("7 of 7: .* 100%");
            try (Connection client = proxy.serve().database().connect();
                    Statement statement = client.createStatement()) {
                statement.execute("SET blindfold.finish = off");
                for (String sql : SERVED) {
                    assertThat(statement.execute(sql)).isTrue();
                }
            }
            assertThat(labels(proxy.run("", "advise", "--queries", queries.toString())
                            .orThrow()
                            .output()
                            .replaceAll("(?m)^blindfold: .*", "")))
                    .isEqualTo(labels(advice));

            Files.writeString(file, "visits.ssn = store\n", StandardOpenOption.APPEND);
            Machine.Outcome blocked = proxy.run("", "policy", "plan");
            assertThat(blocked.status()).isOne();
            assertThat(blocked.output()).contains("partition key", "Way out:", "1 blocker");
        }
    }

    @Test
    void theWorkloadComesFromPgStatStatements() throws IOException {
        try (Cluster cluster = Cluster.start("shared_preload_libraries = 'pg_stat_statements'")) {
            Database database = cluster.newDatabase();
            database.execute(
                    "CREATE TABLE staff (email text, phone text, born timestamp)",
                    "SELECT * FROM staff WHERE email LIKE '%Hush%' AND born > now() - interval '1 day'");
            try (ProxyProcess proxy = ProxyProcess.init(database)) {
                String advice = proxy.run("", "advise").orThrow().output();
                assertThat(advice).doesNotContain("Warning", "Hush");
                assertThat(labels(advice))
                        .containsExactly("staff.email = like", "staff.phone = store", "staff.born = range");

                Files.writeString(proxy.home().resolve("policy"), "staff.phone = order\nstaff.email = equality");
                database.execute("INSERT INTO staff VALUES ('Hush', 'Hush')");
                for (String command : List.of("policy apply", "audit", "verify")) {
                    proxy.run("", command.split(" ")).orThrow();
                }
                assertThat(proxy.run("", "advise").orThrow().output())
                        .as("the proxy's own scans are not the application's")
                        .doesNotContain("left to the proxy", "GROUP BY", "ORDER BY");
            }
        }
    }

    @Test
    void aNameAlsoMeansItsTablesInTheSchemasThatTheWorkloadSearches() throws IOException {
        Database database = Cluster.shared().newDatabase();
        database.execute("CREATE TABLE staff (email text)");
        for (String schema : List.of("hr", "\"North\"", "south", "archive")) {
            database.execute("CREATE SCHEMA " + schema + " CREATE TABLE staff (email text)");
        }
        Path queries = Files.writeString(folder.resolve("queries.sql"), """
                SET search_path = HR, public;
                SELECT * FROM staff WHERE email = 'Hush';
                SET LOCAL search_path TO 'North';
                SELECT set_config('search_path', 'south, public', false);
                """);
        try (ProxyProcess proxy = ProxyProcess.init(database)) {
            assertThat(labels(proxy.run("", "advise", "--queries", queries.toString())
                            .orThrow()
                            .output()))
                    .containsExactlyInAnyOrder(
                            "public.staff.email = lookup",
                            "hr.staff.email = lookup",
                            "North.staff.email = lookup",
                            "south.staff.email = lookup",
                            "archive.staff.email = store");
        }
    }

    private static List<String> labels(String advice) {
        return Policy.parse(advice.getBytes(UTF_8)).entries().stream()
                .map(it -> it.table() + "." + it.column() + " = " + LabelParser.print(it.label()))
                .toList();
    }
}
