package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.definition.Definition;
import dev.blindfold.server.definition.DefinitionReader;
import dev.blindfold.server.finisher.DatabaseBuild;
import dev.blindfold.server.home.Home;
import dev.blindfold.server.keys.MasterKey;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.values.error.SetupException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** What an operator does to the catalog from the command line. Proxies may be running meanwhile. */
public final class CatalogAdmin {
    /**
     * How the catalog stands.
     *
     * @param columns the encrypted columns, as {@code schema.relation.column}
     * @param findings each way in which the catalog, the anchor and the database disagree
     */
    public record Report(long version, List<String> columns, List<String> findings) {}

    private static final String TABLE_COLUMNS = """
            SELECT format('%I.%I.%I', p.schema_name, p.relation_name, p.column_name), p.column_id
            FROM blindfold.placements p JOIN pg_namespace n ON n.nspname = p.schema_name
            JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = p.relation_name AND c.relkind IN ('r', 'p')
            JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = p.column_name AND a.attinhcount = 0""";

    private final Connector connector;
    private final CatalogStore store;
    private final KeyRing keys;
    private final Anchor anchor;

    public CatalogAdmin(Connector connector, MasterKey master, Home home) {
        this.connector = connector;
        store = new CatalogStore(master);
        keys = new KeyRing(master);
        anchor = new Anchor(home, connector);
    }

    /** Changes nothing. */
    public Report status() {
        return transact(database -> {
            database.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
            Examination found = examine(database);
            return new Report(found.version(), found.contents().columnNames(), found.findings());
        });
    }

    /**
     * Makes the database as it is now the truth, and reports what that overruled. First it mends what would leave
     * encrypted values unreadable.
     */
    public Report accept() {
        migrate();
        List<String> findings = new ArrayList<>();
        Snapshot accepted = transact(database -> {
            lock(database);
            findings.addAll(Retyped.undo(database, Examination.parse(CatalogStore.fetch(database))));
            Examination found = examine(database);
            findings.addAll(found.findings());
            LostCompanions.find(database, Survey.take(database, List.of()), found.contents())
                    .forEach(lost -> lost.narrowLabel(database, found.contents()));
            findings.addAll(vouchForCode(database, found.contents()));
            store.issueToken(database, true);
            anchor.claim(found.contents());
            return store.write(database, found.stored().rows(), found.contents(), found.nextVersion(), found.lastId());
        });
        anchor.advance(accepted);
        return new Report(accepted.stamp().version(), accepted.contents().columnNames(), findings);
    }

    /** Whether users have routines, which may have to be vouched for. */
    public boolean hasCode() {
        return transact(
                database -> !StoredRoutine.mentioning(database, List.of("")).isEmpty());
    }

    /** Every data key, oldest first. Changes nothing. */
    public List<DataKey> dataKeys() {
        return transact(database -> {
            database.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
            return Migrations.exists(database, "content")
                    ? DataKey.all(authentic(database).contents(), database)
                    : List.of();
        });
    }

    /** The key's id of each encrypted column that a table does not inherit, by the column's name in SQL. */
    public Map<String, Integer> tableColumns() {
        return transact(database -> {
            database.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
            Map<String, Integer> found = new TreeMap<>();
            Map<Integer, EncryptedColumn> entries =
                    authentic(database).contents().columns();
            for (Row row : database.query(TABLE_COLUMNS)) {
                Optional.ofNullable(entries.get(row.integer(1)))
                        .ifPresent(entry -> found.put(row.text(0), entry.key().id()));
            }
            return found;
        });
    }

    /** Destroys retired keys, all or none. Nothing else does. */
    public void purge(List<String> names) {
        migrate();
        edit((database, contents) -> {
            List<DataKey> all = DataKey.all(contents, database);
            for (String name : names) {
                DataKey key = DataKey.named(all, name);
                if (key.inUse()) {
                    throw new SetupException(
                            name + " is in use, so nothing was purged. To retire it, run `blindfold key rotate "
                                    + (key.columns().isEmpty()
                                            ? "--large-objects`"
                                            : "TABLE.COLUMN` for a column that `blindfold key list` shows"));
                }
                contents.keys().remove(key.id());
                contents.retired().values().removeIf(entry -> entry.key().id() == key.id());
                contents.columns().values().stream()
                        .filter(entry -> entry.key().id() == key.id())
                        .map(EncryptedColumn::id)
                        .toList()
                        .forEach(id -> {
                            contents.columns().remove(id);
                            store.dropDomain(database, id);
                        });
            }
            Ledger.keepOnly(database, contents.keys().keySet());
        });
    }

    /** Gives a key's retired entries their domains again, so that a copy of their cells can be loaded. Returns them. */
    public List<EncryptedColumn> restore(String name) {
        migrate();
        List<EncryptedColumn> restored = new ArrayList<>();
        edit((database, contents) -> {
            restored.addAll(DataKey.named(DataKey.all(contents, database), name).retired());
            if (restored.isEmpty()) {
                throw new SetupException(
                        name + " has no former column, so copies of what it encrypted can be loaded as they are");
            }
            for (EncryptedColumn entry : restored) {
                contents.columns().putIfAbsent(entry.id(), entry);
                if (database.query("SELECT to_regtype($1)", "blindfold." + entry.domain())
                        .getFirst()
                        .isNull(0)) {
                    store.createDomain(database, entry);
                }
            }
        });
        return restored;
    }

    /** Wraps every data key, and authenticates the catalog, under the master key's newest generation. */
    public void rewrap() {
        if (anchor.read().isEmpty() && !transact(database -> Migrations.exists(database, "state"))) {
            return;
        }
        edit((database, contents) -> {
            contents.keys().replaceAll((_, key) -> keys.rewrap(key));
            contents.views()
                    .replaceAll((_, view) -> keys.views().seal(keys.views().open(view)));
            for (String kind : List.of(StoredPolicy.QUERY, StoredPolicy.TEXT)) {
                Map.copyOf(contents.definitions(kind))
                        .forEach((id, text) ->
                                contents.define(kind, id, keys.views().resealed(text)));
            }
            store.rewrapToken(database);
        });
    }

    public DatabaseBuild databaseBuild() {
        return transact(DatabaseFacts::read).build();
    }

    /** Returns a finding for each of the definitions that the catalog did not vouch for. */
    private static List<String> vouchForCode(SqlChannel database, Contents contents) {
        Map<String, String> before = Map.copyOf(contents.definitions(Definition.VOUCHED));
        before.keySet().forEach(name -> contents.define(Definition.VOUCHED, name, null));
        List<String> findings = new ArrayList<>();
        for (Definition each : new DefinitionReader().read(database)) {
            if (each.needsVouching()) {
                contents.define(
                        Definition.VOUCHED, each.identity(), each.reading().digest());
                if (!each.isVouchedBy(before)) {
                    findings.add(each.identity() + " was made or changed directly on the database");
                }
            }
        }
        return findings;
    }

    private void migrate() {
        if (!transact(Migrations::isCurrent)) {
            // First, so that another home's catalog is left alone.
            status();
            Migrations.migrate(connector);
        }
    }

    /** Changes a catalog that is sound, in one transaction. */
    private void edit(BiConsumer<SqlChannel, Contents> change) {
        anchor.advance(transact(database -> {
            lock(database);
            Snapshot old = authentic(database);
            Contents contents = old.contents().copy();
            change.accept(database, contents);
            if (Migrations.exists(database, "definitions")) {
                anchor.claim(contents);
            }
            return store.write(database, old.rows(), contents, old.stamp().version() + 1, old.lastId());
        }));
    }

    private Snapshot authentic(SqlChannel database) {
        Optional<Anchor.Seen> anchored = anchor.read();
        Snapshot found = store.authenticate(CatalogStore.fetch(database));
        anchored.ifPresent(seen -> anchor.requireSuccessor(seen, found));
        return found;
    }

    private Examination examine(SqlChannel database) {
        return Examination.of(database, store, keys, anchor);
    }

    /** Waits for other writers, and keeps them out. For the catalog's owner, who needs no token. */
    public static void lock(SqlChannel database) {
        database.execute("SELECT FROM blindfold.state FOR UPDATE");
    }

    private <T> T transact(Function<SqlChannel, T> work) {
        try (Backend backend = connector.connect(ControlConnection.SETTINGS)) {
            return backend.transact(work);
        }
    }
}
