package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

class OverloadsTest {
    private static final List<String> STATEMENTS = List.of(
            "SELECT max(visits), min(name), count(DISTINCT name) FROM lodgers",
            "SELECT replace(name, 'A', 'a'), strpos(name, 'n'), split_part(name, ' ', 1), visits % 2 FROM lodgers",
            "SELECT regexp_replace(name, 'A', ''), translate(name, 'A', 'a'), name || id FROM lodgers",
            "SELECT m FROM lodgers, regexp_split_to_table(name, ' ') m",
            "SELECT id FROM lodgers WHERE lower(name) LIKE 'ann%zebu7' OR name ~ 'x Zebu7' OR name IN ('a Zebu7', 'b Zebu7')",
            "SELECT id FROM lodgers WHERE name = 'ann zebu7'",
            "SELECT upper(name), length(gen_random_uuid()::text) FROM lodgers",
            "SELECT 1 WHERE replace('Zebu7', 'Z', '') LIKE 'e%'");

    @Test
    void extensionsChangeNoAnswer() throws SQLException {
        try (Twins twins = new Twins(Stack.shared())) {
            twins.same("CREATE TABLE lodgers (id integer, name varchar(30), visits bigint)");
            twins.label("lodgers.name", "equality");
            twins.label("lodgers.visits", "store");
            twins.same("INSERT INTO lodgers VALUES (1, 'Ann Zebu7', 3), (2, 'Bo Zebu7', 8)");
            // An extension can be in only one schema of the shared database.
            twins.same("BEGIN");
            for (String extension : List.of("citext", "pgcrypto", "pg_trgm", "hstore")) {
                twins.same("CREATE EXTENSION IF NOT EXISTS " + extension);
                twins.same("ALTER EXTENSION " + extension + " SET SCHEMA " + twins.schema());
            }
            STATEMENTS.forEach(twins::same);

            twins.same("ALTER TABLE lodgers ADD mail citext DEFAULT 'Ann@Example'");
            twins.same("SELECT upper(name), replace(mail, 'ann', '') FROM lodgers WHERE mail = 'ann@example'");
            twins.same("SELECT max(mail), count(name) FROM lodgers WHERE mail IN ('ann@example', 'x')");
            twins.same("SELECT id FROM lodgers WHERE name % 'Zebu7'");
            twins.same("ROLLBACK");
        }
    }

    @Test
    void aCheckOfAParameterStaysOnTheTrustedSideAndAHealthCheckDoesNot() throws SQLException {
        try (Twins twins = new Twins(Stack.shared())) {
            twins.same("CREATE TABLE lodgers (name text)");
            twins.label("lodgers.name", "store");
            twins.same("SELECT 1 WHERE coalesce(? LIKE '%@%', true)", "Zebu7@example.org");
            twins.same("SELECT 1 WHERE ? >= 0", 864209753101L);

            for (String probe : List.of("SELECT 1 AS alive", "SELECT 'ping'", "SELECT 1 + 1 AS result")) {
                twins.same(probe);
                assertThat(twins.traffic().contains(probe)).as(probe).isTrue();
            }
        }
    }
}
