package dev.blindfold.server.catalog;

import static dev.blindfold.server.catalog.Bench.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

class LookupTest {
    private static final Bench BENCH = new Bench();

    private final Bench.Session session = BENCH.session();

    @AfterAll
    static void close() {
        BENCH.close();
    }

    @Test
    void showsDeclaredTypesAndHidesCompanions() {
        session.ddl(
                "CREATE DOMAIN short AS varchar(5)",
                "CREATE DOMAIN shorter AS short",
                "CREATE TABLE people (gone int, code shorter COLLATE \"C\", name text)",
                "ALTER TABLE people DROP gone");
        session.label("people", "name", "equality, search");
        Relation people = session.relation("people");
        EncryptedColumn name = session.entry("people", "name");
        assertThat(people.name()).isEqualTo(new Name("public", "people"));
        assertThat(name.name()).isEqualTo("people.name");
        assertThat(people.columns().getFirst().domain()).isNotZero();
        assertThat(people.columns())
                .usingRecursiveFieldByFieldElementComparatorIgnoringFields("domain")
                .containsExactly(
                        new Relation.Column(
                                "code", 2, new SqlType(1043, 9), new Name("pg_catalog", "C"), null, Map.of()),
                        new Relation.Column(
                                "name",
                                3,
                                SqlType.TEXT,
                                new Name("pg_catalog", "C"),
                                name,
                                Map.of(Facet.WORDS, name.companion(Facet.WORDS))));
        assertThat(session.catalog().cells(name))
                .isSameAs(BENCH.session().catalog().cells(name));
        session.catalog().forgetNames();
        assertThat(session.relation("people")).isSameAs(people);
        assertFails("23514", () -> session.run("INSERT INTO people (name) VALUES ('plain')"));
    }

    @Test
    void followsRenamesAndDropsWhatIsUnused() {
        session.ddl("CREATE SCHEMA one", "CREATE TABLE one.parts (id int, name text) PARTITION BY RANGE (id)");
        session.label("one.parts", "name", "equality, key=parts");
        EncryptedColumn entry = session.entry("one.parts", "name");
        session.ddl(
                "CREATE TABLE one.low PARTITION OF one.parts FOR VALUES FROM (0) TO (9)",
                "ALTER TABLE one.parts RENAME name TO title",
                "ALTER TABLE one.parts RENAME TO pieces",
                "ALTER SCHEMA one RENAME TO two",
                "CREATE TABLE two.copy (LIKE two.pieces)");
        Bench.Session other = BENCH.session();
        assertThat(Stream.of("two.pieces", "two.low", "two.copy").map(table -> other.entry(table, "title")))
                .allMatch(found -> found.id() == entry.id() && found.name().equals("pieces.title"));
        session.ddl("DROP TABLE two.pieces");
        assertThat(other.entry("two.copy", "title").name()).isEqualTo("copy.title");
        session.ddl("DROP SCHEMA two CASCADE");
        session.edit(editor -> assertThat(editor.column(entry.id())).isEmpty());
        assertThat(session.value("SELECT count(*) FROM blindfold.keys WHERE name = 'parts'"))
                .isEqualTo("1");
        assertThat(session.value("SELECT to_regtype('blindfold." + entry.domain() + "') IS NULL"))
                .isEqualTo("t");
    }

    @Test
    void savepointsAndRollbacksUndoLabels() {
        session.ddl("CREATE TABLE drafts (a text, b text)");
        session.run("BEGIN");
        session.label("drafts", "a", "equality");
        session.run("SAVEPOINT s");
        session.label("drafts", "b", "equality");
        assertThat(session.relation("drafts").columns()).allMatch(column -> column.encrypted() != null);
        session.run("ROLLBACK TO s");
        assertThat(session.relation("drafts").columns())
                .map(column -> column.encrypted() != null)
                .containsExactly(true, false);
        session.run("ROLLBACK");
        assertThat(session.relation("drafts").isEncrypted()).isFalse();
    }

    @Test
    void anOldSnapshotNeverSeesALabelledColumnAsPlain() {
        session.ddl("CREATE TABLE early (a text)", "CREATE TABLE moved (a text)", "CREATE TABLE grown (a text)");
        Bench.Session reader = BENCH.session();
        reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ");
        reader.run("SELECT 1");
        session.label("early", "a", "equality");
        session.ddl("ALTER TABLE moved RENAME TO renamed", "ALTER TABLE grown ADD b int", "CREATE TABLE born (a int)");
        session.label("renamed", "a", "equality");
        assertThat(reader.relation("grown").columns()).hasSize(2);
        assertThat(reader.relation("born").columns()).hasSize(1);
        reader.run("SAVEPOINT s");
        assertFails("40001", () -> reader.relation("early"));
        reader.run("ROLLBACK TO s");
        assertFails("40001", () -> reader.relation("renamed"));
        reader.run("ROLLBACK");
        assertThat(reader.relation("early").isEncrypted()).isTrue();
    }

    @Test
    void namesakesMadeThroughTheProxyAreFine() {
        session.ddl("CREATE SCHEMA a", "CREATE SCHEMA b", "CREATE TABLE a.twin (x text)", "CREATE TABLE twin (x text)");
        session.label("twin", "x", "equality");
        session.ddl("CREATE TABLE b.twin (x text)", "CREATE TEMP TABLE twin (x text)");
        assertThat(Stream.of("a.twin", "b.twin", "twin").map(session::relation)).noneMatch(Relation::isEncrypted);
        assertThat(session.relation("twin").name()).isEqualTo(new Name("pg_temp", "twin"));
        session.label("twin", "x", "equality");
        assertThat(session.entry("twin", "x")).isNotEqualTo(session.entry("public.twin", "x"));
    }

    @Test
    void describesRoutinesAndTypes() {
        session.ddl("CREATE FUNCTION pair(OUT a int, OUT int) LANGUAGE sql STABLE AS 'SELECT 1, 2'");
        assertThat(session.routine("pair").overloads())
                .singleElement()
                .returns(false, it -> it.signature().builtin())
                .returns('s', Overload::volatility)
                .returns(List.of("a", "column2"), Overload::columns);
        assertThat(session.routine("pg_catalog.count"))
                .returns(true, Routine::builtin)
                .returns(true, Routine::aggregate);
        assertThat(session.routine("generate_series").returnsSet()).isTrue();
        assertThat(session.routine("json_to_record").columns()).isNull();
        assertThat(session.step(() -> session.catalog().routine(new Name(null, "no such"))))
                .isEmpty();
        assertThat(session.step(() -> session.catalog().type("pg_catalog.varchar(10)[]")))
                .contains(new SqlType(1015, 14));
        assertThat(session.step(() -> session.catalog().type("char"))).contains(new SqlType(1042, 5));
        assertThat(session.step(() -> session.catalog().type("no_such"))).isEmpty();
    }

    @Test
    void findsCodeThatWouldHandleCellsUnseen() {
        session.ddl("CREATE TABLE vault (id int, secret text)", "CREATE TABLE journal (id int)");
        session.label("vault", "secret", "equality");
        session.ddl(
                "CREATE FUNCTION peek() RETURNS bigint LANGUAGE sql RETURN (SELECT count(DISTINCT secret) FROM vault)",
                "CREATE FUNCTION relay() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN PEEK(); END'",
                "CREATE FUNCTION run(q text) RETURNS void LANGUAGE plpgsql AS 'BEGIN EXECUTE q; END'",
                "CREATE FUNCTION calm() RETURNS text LANGUAGE sql AS $$ SELECT 'vault' /* vault */ FROM journal $$",
                "CREATE VIEW ids AS SELECT id FROM vault",
                "CREATE VIEW whole AS SELECT id, v::text FROM vault v",
                "CREATE VIEW lengths AS SELECT length(secret) FROM vault",
                "CREATE VIEW above AS SELECT * FROM lengths",
                "CREATE VIEW calling AS SELECT relay()");
        assertThat(session.routine("relay").hazard()).contains("peek() uses encrypted column");
        assertThat(session.routine("run").hazard()).contains("dynamic SQL");
        assertThat(session.routine("query_to_xml").hazard()).isNotNull();
        assertThat(session.routine("calm").hazard()).isNull();
        assertThat(session.relation("ids").hazard()).isNull();
        assertThat(Stream.of("whole", "lengths", "above", "calling", "blindfold.keys")
                        .map(session::relation))
                .allMatch(relation -> relation.hazard() != null);
        int lengths = session.relation("lengths").oid();
        session.edit(editor -> editor.defineView(lengths, new ViewDefinition("SELECT 1", "public", false)));
        session.ddl("ALTER VIEW lengths RENAME TO sizes");
        assertThat(session.relation("above").hazard()).isNull();
        assertThat(session.step(() -> session.catalog()
                        .bodies()
                        .ofBlock("plpgsql", "BEGIN DO $x$ BEGIN DELETE FROM \"vault\"; END $x$; END")))
                .isPresent();
    }

    @Test
    void allowsOnlyTriggersThatLeaveCellsAlone() {
        session.ddl("CREATE TABLE base (id int)", "CREATE TABLE notes (body text) INHERITS (base)");
        session.label("notes", "body", "equality");
        assertThat(session.relation("base").hazard()).isNull();
        String function =
                "CREATE OR REPLACE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN %s; RETURN NEW; END'";
        session.ddl(
                function.formatted("NEW.id := 1"),
                "CREATE TRIGGER t BEFORE INSERT ON notes FOR EACH ROW EXECUTE FUNCTION touch()");
        assertThat(session.relation("notes").triggers()).isEmpty();
        for (String statement : List.of("NEW.body := NULL", "PERFORM to_json(NEW)", "PERFORM ROW(OLD.*)")) {
            session.ddl(function.formatted(statement));
            assertThat(session.relation("notes").triggers().getFirst().hazard())
                    .as(statement)
                    .contains("touch()");
        }
    }

    @Test
    void suppliesWhatRewrittenStatementsCall() {
        assertThat(session.value(
                        "SELECT blindfold.tokens('abcdef', 2) = '{ab,cd,ef}' AND blindfold.tokens('', 2) = '{}'"))
                .isEqualTo("t");
        session.ddl(
                "CREATE TABLE ordered AS SELECT int4send(n) AS cell FROM generate_series(1, 5000) n",
                "CREATE INDEX ON ordered (cell)");
        session.run("ANALYZE ordered");
        assertThat(session.value("SELECT blindfold.min(cell) || blindfold.max(cell) FROM ordered"))
                .isEqualTo("\\x0000000100001388");
        assertThat(session.value("EXPLAIN (FORMAT JSON) SELECT blindfold.max(cell) FROM ordered"))
                .contains("Backward");
    }
}
