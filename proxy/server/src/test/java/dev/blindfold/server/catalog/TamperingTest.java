package dev.blindfold.server.catalog;

import static dev.blindfold.server.catalog.Bench.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.pgwire.upstream.UpstreamAddress;
import dev.blindfold.server.keys.MasterKey;
import dev.blindfold.server.keys.WrongKeyException;
import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The database's administrator works on the proxy's tables directly. */
class TamperingTest {
    private static final List<String> TABLES = List.of(
            "state",
            "keys",
            "columns",
            "checks",
            "placements",
            "namesakes",
            "views",
            "retired",
            "vacancies",
            "definitions");

    private final Bench bench = new Bench();
    private final Bench.Session session = bench.session();
    private final CatalogAdmin admin = new CatalogAdmin(bench.connector, bench.master, bench.home);

    @BeforeEach
    void labelATable() {
        session.ddl("CREATE TABLE staff (name text, note text)");
        session.label("staff", "name", "equality, search");
    }

    @AfterEach
    void close() {
        bench.close();
    }

    @Test
    void anyChangedRowStopsServiceUntilItIsPutBack() {
        saveCatalog();
        for (String change : List.of(
                "UPDATE blindfold.columns SET label = 'store'",
                "UPDATE blindfold.columns SET declared_type = 'bytea'",
                "UPDATE blindfold.columns SET default_sql = ''",
                "UPDATE blindfold.keys SET format = 'RANDOMIZED'",
                "UPDATE blindfold.keys SET wrapped = 'A' || wrapped",
                "UPDATE blindfold.state SET version = version + 1",
                "UPDATE blindfold.state SET mac = 'none'",
                "DELETE FROM blindfold.placements",
                "INSERT INTO blindfold.retired TABLE blindfold.columns",
                "INSERT INTO blindfold.vacancies VALUES ('public', 'staff', 'gone', 'store')",
                "INSERT INTO blindfold.definitions VALUES ('user function', 'f()', '00')",
                "DELETE FROM blindfold.state",
                "INSERT INTO blindfold.namesakes VALUES ('other', 'staff')")) {
            bench.database.execute(change);
            assertFails("XX001", () -> bench.session().relation("staff"));
            assertFails("XX001", () -> session.relation("staff"));
            assertThatThrownBy(this::reopen).as(change).hasMessageContaining("catalog accept");
            restoreCatalog();
            assertThat(bench.session().relation("staff").isEncrypted()).isTrue();
        }
    }

    @Test
    void anOpenSessionNoticesWithoutBeingAsked() {
        session.relation("staff");
        bench.database.execute("DELETE FROM blindfold.placements");
        Machine.await("the lease to be refused", () -> Bench.fails(() -> session.relation("staff")));
        assertThat(admin.accept().columns()).containsExactly("public.staff.name");
        Machine.await("service to resume", () -> !Bench.fails(() -> session.relation("staff")));
        assertThat(session.relation("staff").isEncrypted()).isTrue();
        session.label("staff", "note", "equality");
    }

    @Test
    void aRollbackStopsServiceAcrossRestartsUntilAccepted() {
        saveCatalog();
        session.label("staff", "note", "equality");
        restoreCatalog();
        bench.database.execute("ALTER TABLE staff ALTER note TYPE text USING NULL");
        assertFails("XX001", () -> bench.session().relation("staff"));
        assertThatThrownBy(this::reopen).hasMessageContaining("rolled back from version 3 to version 2");
        assertThat(admin.status().findings())
                .contains("column public.staff.note was encrypted, and is now plain or gone");
        admin.accept();
        assertThat(admin.status().findings()).isEmpty();
        reopen();
        assertThat(bench.session().relation("staff").columns())
                .map(column -> column.encrypted() != null)
                .containsExactly(true, false);
    }

    @Test
    void aDeletedSchemaIsNotQuietlyMadeAfresh() {
        bench.database.execute("DROP SCHEMA blindfold CASCADE", "ALTER TABLE staff ADD name text");
        assertFails("XX001", () -> bench.session().relation("staff"));
        assertThatThrownBy(this::reopen).hasMessageContaining("deleted");
        assertThat(session.value("SELECT to_regnamespace('blindfold') IS NULL")).isEqualTo("t");
        admin.accept();
        assertThat(bench.session().relation("staff").isEncrypted()).isFalse();
    }

    @Test
    void aColumnThatIsNotWhatTheCatalogSaysIsRefused() {
        session.label("staff", "note", "equality");
        EncryptedColumn name = session.entry("staff", "name");
        for (String change : List.of(
                "ALTER TABLE staff ALTER name TYPE text USING NULL",
                "ALTER TABLE staff ALTER note TYPE blindfold." + name.domain() + " USING NULL",
                "ALTER TABLE staff RENAME name TO old",
                "ALTER TABLE staff ADD leak blindfold." + name.domain(),
                "ALTER TABLE staff DROP " + Name.quote(name.companion(Facet.WORDS)))) {
            session.run("BEGIN");
            session.run(change);
            assertFails("XX001", () -> session.relation("staff"));
            session.run("ROLLBACK");
        }
    }

    @Test
    void aShadowingTableIsRefusedAndOtherDdlDoesNotLaunderIt() {
        bench.database.execute("CREATE SCHEMA app", "CREATE TABLE app.staff (name text)");
        assertFails("XX001", () -> session.relation("staff"));
        session.ddl("CREATE TABLE public.other (a text)");
        session.label("public.other", "a", "equality");
        assertFails("XX001", () -> session.ddl("ALTER SCHEMA app RENAME TO moved"));
        assertFails("XX001", () -> session.relation("staff"));
        assertThat(admin.accept().findings())
                .containsExactly("plain relation app.staff has the name of an encrypted one");
        assertThat(bench.session().relation("staff").name()).isEqualTo(new Name("app", "staff"));
    }

    @Test
    void aReplacedTableStaysRefusedAndKeepsItsKey() {
        EncryptedColumn name = session.entry("staff", "name");
        bench.database.execute("DROP TABLE staff", "CREATE TABLE staff (name text)");
        session.ddl("CREATE TABLE other (a text)");
        session.label("other", "a", "equality");
        session.ddl("DROP TABLE other");
        assertFails("XX001", () -> session.ddl("ALTER SCHEMA public RENAME TO moved"));
        assertFails("XX001", () -> session.relation("staff"));
        session.edit(editor -> assertThat(editor.columnsUnder(name.key())).containsExactly(name));
    }

    @Test
    void anExpandedViewCannotBeReplacedOrShadowed() {
        session.ddl("CREATE SCHEMA old", "CREATE TABLE old.pay (name text)", "CREATE VIEW pay AS SELECT '' AS name");
        int view = session.relation("pay").oid();
        session.edit(editor ->
                editor.defineView(view, new ViewDefinition("SELECT upper(name) FROM public.staff", "", true)));
        assertThat(admin.status().findings()).isEmpty();
        bench.database.execute(
                "DROP VIEW pay",
                "CREATE TABLE pay (name text)",
                "CREATE SCHEMA app",
                "CREATE TABLE app.pay (name text)");
        session.label("staff", "note", "equality");
        assertFails("XX001", () -> session.relation("pay"));
        assertFails("XX001", () -> session.relation("public.pay"));
        bench.database.execute("DROP SCHEMA app CASCADE");
        assertFails("XX001", () -> session.ddl("ALTER SCHEMA public RENAME TO moved"));
        assertThat(admin.accept().findings()).containsExactly("view public.pay is gone");
    }

    @Test
    void theWrongMasterKeyChangesNothing() {
        String before = session.value("SELECT string_agg(written || fields::text, '') FROM blindfold.content");
        MasterKey wrong = MasterKey.ephemeral();
        assertThatThrownBy(() -> CatalogService.open(bench.connector, wrong, bench.home))
                .isInstanceOf(WrongKeyException.class);
        assertThatThrownBy(() -> new CatalogAdmin(bench.connector, wrong, bench.home).accept())
                .isInstanceOf(WrongKeyException.class);
        assertThat(session.value("SELECT string_agg(written || fields::text, '') FROM blindfold.content"))
                .isEqualTo(before);
    }

    @Test
    void otherRolesEditOnlyThroughTheProxy() {
        String role = "clerk_" + bench.database.name();
        session.run("CREATE ROLE " + role);
        session.run("GRANT CREATE ON SCHEMA public TO " + role);
        session.run("SET ROLE " + role);
        session.ddl("CREATE TABLE mine (a text)");
        session.label("mine", "a", "equality");
        session.ddl("DROP TABLE mine");
        assertFails("42501", () -> session.run("DELETE FROM blindfold.placements"));
        assertFails("42501", () -> session.run("SELECT blindfold.write_state('guess', 9, 9, '')"));
    }

    @Test
    void onlyUtf8DatabasesAreServed() {
        Cluster.shared()
                .database("postgres")
                .execute("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0");
        Database latin = Cluster.shared().database("latin");
        assertThatThrownBy(() -> CatalogService.open(
                        new Connector(UpstreamAddress.parse(latin.uri())), bench.master, bench.home))
                .hasMessageContaining("needs UTF8");
    }

    private void reopen() {
        CatalogService.open(bench.connector, bench.master, bench.home).close();
    }

    private void saveCatalog() {
        TABLES.forEach(table -> session.run("CREATE TABLE saved_%1$s AS TABLE blindfold.%1$s".formatted(table)));
    }

    private void restoreCatalog() {
        bench.database.execute(TABLES.stream()
                .map("DELETE FROM blindfold.%1$s; INSERT INTO blindfold.%1$s TABLE saved_%1$s;"::formatted)
                .collect(Collectors.joining()));
    }
}
