package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.CatalogStore;
import dev.blindfold.server.catalog.Contents;
import dev.blindfold.server.catalog.Described;
import dev.blindfold.server.catalog.Disputes;
import dev.blindfold.server.catalog.Labelled;
import dev.blindfold.server.catalog.Placement;
import dev.blindfold.server.catalog.Reconciliation;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.catalog.Survey;
import dev.blindfold.server.catalog.Tampering;
import dev.blindfold.server.catalog.Temporaries;
import dev.blindfold.server.catalog.Vacancy;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.catalog.Vouchers;
import dev.blindfold.server.catalog.WrappedKey;
import dev.blindfold.server.cell.Boundaries;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes each edit at once, under the catalog's lock, so the transaction's look-ups and savepoints apply to it. */
final class SessionEditor implements CatalogEditor {
    private final CatalogView session;
    private final Shared shared;
    private final SqlChannel database;

    /** The ids of the keys and entries made here, which may have no use yet. */
    private final Set<Integer> created = new HashSet<>();

    private Survey before;
    private Contents recorded;
    private Disputes disputed;

    SessionEditor(CatalogView session) {
        this.session = session;
        shared = session.shared();
        database = session.database();
        before = Survey.take(database, List.of());
        recorded = session.exactly(before.stamp()).contents();
        disputed = Disputes.between(before, recorded, shared::wasMadeHere);
    }

    @Override
    public void begin(Collection<Integer> relationOids) {
        session.lock();
        session.announce(
                database.query("SELECT * FROM blindfold.related_names($1)", SqlArrays.oids(relationOids)).stream()
                        .map(row -> row.text(0))
                        .toList());
    }

    @Override
    public List<EncryptedColumn> columnsUnder(KeyRef key) {
        return contents().columns().values().stream()
                .filter(column -> column.key().id() == key.id())
                .toList();
    }

    @Override
    public Optional<EncryptedColumn> column(int id) {
        return Optional.ofNullable(contents().columns().get(id));
    }

    @Override
    public List<Placement> placements(EncryptedColumn column) {
        List<Placement> placements = new ArrayList<>();
        for (Survey.Found found : Survey.take(database, List.of()).relations().values()) {
            found.entries().forEach((name, entry) -> {
                if (entry == column.id()) {
                    disputed.requireClearOf(found.name(), entry);
                    placements.add(new Placement(found.oid(), found.name(), found.kind(), name, entry));
                }
            });
        }
        return placements;
    }

    @Override
    public KeyRef createKey(@Nullable String name, CellFormat format, Family family, Collation collation, Label label) {
        KeyRef ref = new KeyRef(newId(), format, family, collation);
        change(contents -> contents.keys().put(ref.id(), shared.keys().generate(ref, name, label)));
        return ref;
    }

    @Override
    public void placeBuckets(KeyRef key, Boundaries boundaries) {
        change(contents -> contents.keys()
                .computeIfPresent(key.id(), (_, stored) -> shared.keys().withBoundaries(stored, boundaries)));
    }

    @Override
    public void extendKey(KeyRef key, Label label) {
        change(contents -> extend(contents, key, label));
    }

    @Override
    public EncryptedColumn createColumn(
            String name,
            SqlType type,
            Label label,
            KeyRef key,
            @Nullable String defaultSql,
            List<EncryptedColumn.Check> checks) {
        EncryptedColumn column =
                new EncryptedColumn(newId(), name, type, label, key, defaultSql, List.copyOf(checks), null);
        change(contents -> {
            extend(contents, key, label);
            contents.columns().put(column.id(), column);
        });
        shared.store().createDomain(database, column);
        return column;
    }

    @Override
    public void whileUnconstrained(EncryptedColumn column, Runnable steps) {
        shared.store().whileUnconstrained(database, column, steps);
    }

    @Override
    public void updateColumn(EncryptedColumn column) {
        change(contents -> {
            EncryptedColumn old = contents.columns().put(column.id(), column);
            if (old == null) {
                throw Tampering.concurrentChange("column " + column.name());
            }
            if (!old.key().equals(column.key())) {
                throw new IllegalArgumentException("an entry cannot change its key");
            }
            extend(contents, column.key(), column.label());
            session.announce(contents.placements().entrySet().stream()
                    .filter(placed -> placed.getValue().containsValue(column.id()))
                    .map(placed -> placed.getKey().name())
                    .toList());
        });
    }

    @Override
    public void declareCollation(EncryptedColumn column, Name collation) {
        session.lock();
        shared.store().declareCollation(database, column.id(), collation);
    }

    @Override
    public void defineView(int viewOid, ViewDefinition definition) {
        Name name = Described.read(database, viewOid).orElseThrow().name();
        if (Temporaries.includes(name)) {
            session.temporaries().views().put(viewOid, definition);
            session.forgetNames();
        } else {
            change(contents ->
                    contents.views().put(name, session.shared().keys().views().seal(definition)));
            if (definition.expanded()) {
                // Its name has just become an encrypted relation's.
                session.announce(List.of(name.name()));
                reconcile();
            }
        }
    }

    @Override
    public Optional<ViewDefinition> view(int viewOid) {
        return Described.read(database, viewOid)
                .flatMap(view -> session.temporaries().definition(viewOid, view.name(), session.inForce(view.stamp())))
                .map(session.shared().keys().views()::open);
    }

    @Override
    public void vouch(Map<String, ? extends @Nullable String> entries) {
        Map<String, @Nullable String> lasting = new HashMap<>();
        entries.forEach((key, state) -> {
            if (!Vouchers.isTemporary(key)) {
                lasting.put(key, state);
            } else if (state != null) {
                session.vouchTemporary(key, state);
            }
        });
        if (!lasting.isEmpty()) {
            define(Vouchers.KIND, lasting);
        }
    }

    @Override
    public void define(String kind, Map<String, ? extends @Nullable String> texts) {
        Map<String, String> known = contents().definitions(kind);
        if (texts.keySet().stream().anyMatch(name -> !Objects.equals(texts.get(name), known.get(name)))) {
            change(contents -> texts.forEach((name, text) -> contents.define(kind, name, text)));
        }
    }

    @Override
    public Map<String, String> definitions(String kind) {
        return contents().definitions(kind);
    }

    @Override
    public List<Labelled> labels() {
        return Labelled.in(recorded);
    }

    @Override
    public Optional<Relation> relation(int oid) {
        return new RelationLookup(session).find(oid);
    }

    @Override
    public void reconcile() {
        session.schemaChanged();
        List<Integer> followed = followed();
        Survey after = Survey.take(database, followed);
        Snapshot snapshot = session.exactly(after.stamp());
        if (reconciliation(after, snapshot).isNeeded()) {
            snapshot = session.lock();
            // The wait for the lock may have ended with somebody else's commit.
            after = snapshot.stamp().equals(after.stamp()) ? after : Survey.take(database, followed);
            Reconciliation reconciliation = reconciliation(after, snapshot);
            session.announce(reconciliation.changedNames());
            Set<Integer> dropped = reconciliation.dropUnused(created);
            snapshot = save(snapshot, reconciliation.contents());
            dropped.forEach(id -> shared.store().dropDomain(database, id));
        }
        remember(after, snapshot);
        before = after;
        recorded = snapshot.contents();
        disputed = Disputes.between(after, recorded, shared::wasMadeHere);
    }

    @Override
    public void vacate(Relation table, String column, Label label) {
        reconcile();
        if (Temporaries.includes(table.name())) {
            session.temporaries().vacancies().add(new Vacancy(table.oid(), column, label));
        } else {
            change(contents -> contents.vacate(table.name(), column, label));
            reconcile();
        }
    }

    @Override
    public void endVacancy(Relation table, String column) {
        reconcile();
        if (recorded.vacancies().getOrDefault(table.name(), Map.of()).containsKey(column)) {
            change(contents -> contents.endVacancy(table.name(), column));
            reconcile();
        }
    }

    @Override
    public List<Vacancy> filledVacancies() {
        List<Vacancy> open = new ArrayList<>(session.temporaries().vacancies());
        before.tables()
                .forEach((name, oid) -> recorded.vacancies()
                        .getOrDefault(name, Map.of())
                        .forEach((column, label) -> open.add(new Vacancy(oid, column, label))));
        List<Vacancy> filled = Vacancy.filledByThisTransaction(database, open);
        session.temporaries().vacancies().removeAll(filled);
        return filled;
    }

    @Override
    public boolean hasExtension() {
        return !database.query("SELECT FROM pg_catalog.pg_extension WHERE extname OPERATOR(pg_catalog.=) 'blindfold'")
                .isEmpty();
    }

    /** What the catalog knows by a name that DDL may change, and could not find again by its cells. */
    private List<Integer> followed() {
        return before.lasting()
                .filter(found -> found.isView() || recorded.vacancies().containsKey(found.name()))
                .map(Survey.Found::oid)
                .toList();
    }

    private Reconciliation reconciliation(Survey after, Snapshot snapshot) {
        return new Reconciliation(before, disputed, after, snapshot.contents(), shared::wasMadeHere);
    }

    /** Notes the relations that the catalog does not record, in case their names become those of encrypted ones. */
    private void remember(Survey after, Snapshot snapshot) {
        for (Survey.Found found : after.relations().values()) {
            String name = found.name().name();
            Survey.Found earlier = before.relations().get(found.oid());
            if (found.isTemporary()) {
                if (earlier == null || !earlier.name().equals(found.name()) || !snapshot.isEncryptedName(name)) {
                    session.temporaries().names().add(name);
                }
                if (!found.entries().isEmpty()) {
                    session.temporaries().encrypted().add(name);
                }
            } else if (!found.entries().isEmpty()) {
                shared.made().invalidate(found.oid());
            } else if (!snapshot.isEncryptedName(name)) {
                shared.made().put(found.oid(), found.name());
            }
        }
    }

    private Contents contents() {
        return session.inForce(CatalogStore.stamp(database)).contents();
    }

    private int newId() {
        int floor = session.lock().lastId();
        int id = shared.lastId().updateAndGet(last -> Math.max(last, floor) + 1);
        created.add(id);
        return id;
    }

    private void extend(Contents contents, KeyRef key, Label label) {
        WrappedKey stored = contents.keys().get(key.id());
        if (stored == null) {
            throw Tampering.concurrentChange("a key");
        }
        contents.keys().put(key.id(), shared.keys().extend(stored, label));
    }

    private void change(Consumer<Contents> edit) {
        Snapshot old = session.lock();
        Contents contents = old.contents().copy();
        edit.accept(contents);
        save(old, contents);
    }

    private Snapshot save(Snapshot old, Contents contents) {
        return contents.equals(old.contents()) ? old : session.write(old, contents);
    }
}
