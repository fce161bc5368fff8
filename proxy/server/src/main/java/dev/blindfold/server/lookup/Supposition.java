package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.Anchor;
import dev.blindfold.server.catalog.BorrowedConnection;
import dev.blindfold.server.catalog.CatalogStore;
import dev.blindfold.server.catalog.Contents;
import dev.blindfold.server.catalog.DatabaseFacts;
import dev.blindfold.server.catalog.KeyRing;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.keys.MasterKey;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Reprinted;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A session's catalog that can be told to answer as if more columns had labels. */
public final class Supposition {
    /** A column at the top of its inheritance, and the entry that it would have. */
    public record Supposed(Relation table, String column, EncryptedColumn entry) {}

    private record Found(int oid, Name name) {}

    /** With an empty name, the relation as a whole. */
    private record Part(int relation, String column) {}

    private static final String CHILDREN = """
            SELECT inhparent, c.oid, nspname, relname FROM pg_inherits
            JOIN pg_class c ON c.oid = inhrelid JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind NOT IN ('i', 'I')""";

    /** A whole row has no dependency, so its mark is looked for. */
    private static final String READERS = """
            SELECT DISTINCT d.refobjid, c.oid, nspname, relname,
                CASE WHEN (SELECT relkind FROM pg_class WHERE oid = d.refobjid) = 'v' OR r.whole THEN '' ELSE attname END
            FROM (SELECT oid, ev_class, strpos(ev_action::text, ':varattno 0 ') > 0 AS whole FROM pg_rewrite
                  WHERE ev_type = '1' AND oid >= 16384 OFFSET 0) r
            JOIN pg_class c ON c.oid = ev_class AND relkind = 'v' JOIN pg_namespace n ON n.oid = relnamespace
            JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid
                AND d.refclassid = 'pg_class'::regclass AND d.refobjid <> c.oid
            LEFT JOIN pg_attribute ON attrelid = d.refobjid AND attnum = d.refobjsubid
            WHERE relpersistence <> 't' AND nspname <> 'blindfold'""";

    private final SupposedView view;
    private final SessionCatalog catalog;
    private final Map<Integer, List<Found>> children = new HashMap<>();
    private final Map<Part, List<Found>> readers = new HashMap<>();
    private final Map<Found, ViewDefinition> definitions = new HashMap<>();
    private int lastId;

    /** The database must have a current catalog, if only in the backend's transaction. */
    public Supposition(
            Backend backend, BorrowedConnection control, DatabaseFacts facts, MasterKey master, Anchor anchor) {
        CatalogStore store = new CatalogStore(master);
        Shared shared = Shared.of(facts, control, store, new KeyRing(master), anchor, new Policy(List.of()));
        shared.leases().freeze(store.authenticate(control.run(CatalogStore::fetch)));
        view = new SupposedView(shared, backend);
        catalog = new CachingCatalog(view);
        lastId = view.committed().lastId();
        for (Row row : control.run(database -> database.query(CHILDREN))) {
            children.computeIfAbsent(row.integer(0), _ -> new ArrayList<>()).add(found(row));
        }
        for (Row row : control.run(database -> database.query(READERS))) {
            if (!row.isNull(4)) {
                readers.computeIfAbsent(new Part(row.integer(0), row.text(4)), _ -> new ArrayList<>())
                        .add(found(row));
            }
        }
    }

    public SessionCatalog catalog() {
        return catalog;
    }

    /** For an entry or a key. */
    public int newId() {
        return ++lastId;
    }

    /** Replaces whatever was supposed before. The views above the columns are read through, as expanded ones are. */
    public void suppose(Collection<Supposed> columns) {
        Contents contents = view.committed().contents().copy();
        for (Supposed it : columns) {
            contents.columns().put(it.entry().id(), it.entry());
            place(contents, new Found(it.table().oid(), it.table().name()), it);
        }
        view.suppose(contents);
    }

    private void place(Contents contents, Found table, Supposed it) {
        contents.placements()
                .computeIfAbsent(table.name(), _ -> new HashMap<>())
                .put(it.column(), it.entry().id());
        expandReaders(contents, new Part(table.oid(), it.column()));
        expandReaders(contents, new Part(table.oid(), ""));
        children.getOrDefault(table.oid(), List.of()).forEach(child -> place(contents, child, it));
    }

    private void expandReaders(Contents contents, Part read) {
        for (Found reader : readers.getOrDefault(read, List.of())) {
            if (!contents.isExpanded(reader.name())) {
                contents.views().put(reader.name(), definitions.computeIfAbsent(reader, this::expanded));
                expandReaders(contents, new Part(reader.oid(), ""));
            }
        }
    }

    private ViewDefinition expanded(Found reader) {
        ViewDefinition stored = view.committed().contents().views().get(reader.name());
        if (stored != null) {
            return new ViewDefinition(stored.query(), stored.searchPath(), true);
        }
        String printed = view.shared()
                .control()
                .run(database -> database.query(
                                "SELECT rtrim(pg_get_viewdef($1::oid), ';')", Integer.toUnsignedString(reader.oid()))
                        .getFirst()
                        .text(0));
        return new ViewDefinition(Reprinted.asWritten(printed.strip()), "pg_catalog", true);
    }

    private static Found found(Row row) {
        return new Found(row.integer(1), new Name(row.text(2), row.text(3)));
    }
}
