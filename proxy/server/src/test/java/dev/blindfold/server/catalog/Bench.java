package dev.blindfold.server.catalog;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.pgwire.upstream.UpstreamAddress;
import dev.blindfold.server.home.Home;
import dev.blindfold.server.keys.MasterKey;
import dev.blindfold.server.lookup.CatalogEditor;
import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A database with a catalog, and sessions that drive it as the proxy's would. */
final class Bench implements AutoCloseable {
    final Database database;
    final Connector connector;
    final MasterKey master;
    final Home home = Home.create(Machine.temporaryFolder("blindfold-home"));
    final CatalogService service;
    private final List<Session> sessions = new ArrayList<>();

    Bench() {
        this(Cluster.shared().newDatabase(), MasterKey.ephemeral());
    }

    Bench(Database database, MasterKey master) {
        this.database = database;
        this.master = master;
        connector = new Connector(UpstreamAddress.parse(database.uri()));
        service = CatalogService.open(connector, master, home);
    }

    Session session() {
        Backend backend = connector.connect(Map.of());
        Session session = new Session(backend, service.forSession(backend));
        sessions.add(session);
        return session;
    }

    @Override
    public void close() {
        sessions.forEach(Session::close);
        service.close();
        Machine.delete(home.path(""));
    }

    record Session(Backend backend, SessionCatalog catalog) implements AutoCloseable {
        <T> T step(Supplier<T> work) {
            try {
                return backend.transact(_ -> work.get());
            } finally {
                catalog.valuesSent();
                if (backend.status() == 'I') {
                    catalog.transactionEnded();
                }
            }
        }

        void run(String sql) {
            step(() -> backend.channel().execute(sql));
            catalog.forgetNames();
        }

        String value(String sql) {
            return step(() -> backend.channel().query(sql).getFirst().text(0));
        }

        void ddl(String... statements) {
            for (String sql : statements) {
                edit(_ -> backend.channel().execute(sql));
            }
        }

        void edit(Consumer<CatalogEditor> work) {
            step(() -> {
                CatalogEditor editor = catalog.edit();
                work.accept(editor);
                editor.reconcile();
                return true;
            });
        }

        /** Labels a text column of an empty table. */
        void label(String table, String column, String words) {
            edit(editor -> {
                editor.begin(List.of(catalog.relation(name(table)).orElseThrow().oid()));
                Label label = LabelParser.parse(words);
                KeyRef key = editor.createKey(label.key(), CellFormat.DETERMINISTIC, Family.TEXT, Collation.C, label);
                EncryptedColumn entry = editor.createColumn(column, SqlType.TEXT, label, key, null, List.of());
                String alter = "ALTER TABLE " + table;
                backend.channel()
                        .execute(alter + " ALTER " + column + " TYPE blindfold." + entry.domain() + " USING NULL");
                entry.facets().stream()
                        .filter(facet -> facet != Facet.CELL)
                        .forEach(facet -> backend.channel()
                                .execute(alter + " ADD " + Name.quote(entry.companion(facet)) + " bytea[]"));
            });
        }

        Relation relation(String name) {
            return step(() -> catalog.relation(name(name))).orElseThrow();
        }

        Routine routine(String name) {
            return step(() -> catalog.routine(name(name))).orElseThrow();
        }

        EncryptedColumn entry(String table, String column) {
            return requireNonNull(relation(table).column(column).orElseThrow().encrypted());
        }

        @Override
        public void close() {
            catalog.close();
            backend.close();
        }
    }

    static Name name(String dotted) {
        return Name.of(List.of(dotted.split("\\.")));
    }

    static boolean fails(Runnable action) {
        try {
            action.run();
            return false;
        } catch (SqlException e) {
            assertThat(e.state()).isEqualTo(SqlState.DATA_CORRUPTED);
            return true;
        }
    }

    static void assertFails(String state, Runnable action) {
        assertThatThrownBy(action::run)
                .isInstanceOfSatisfying(
                        SqlException.class,
                        error -> assertThat(error.state()).as(error.text()).isEqualTo(state));
    }
}
