package dev.blindfold.server.lookup;

import dev.blindfold.server.catalog.Contents;
import dev.blindfold.server.catalog.Described;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.Tampering;
import dev.blindfold.server.catalog.Temporaries;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Insertion;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.StoredView;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Family;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Finds a relation on the session's connection, and believes only what the authenticated catalog agrees with. */
final class RelationLookup {
    private static final String LOCKABLE_KINDS = "rpvmf";
    private static final long FIRST_USER_OID = 16_384;
    private static final int ATTEMPTS = 4;

    private final CatalogView session;
    private final Shared shared;

    private final boolean judgesCode;

    RelationLookup(CatalogView session) {
        this(session, !session.isSupposed());
    }

    private RelationLookup(CatalogView session, boolean judgesCode) {
        this.session = session;
        this.judgesCode = judgesCode;
        shared = session.shared();
    }

    /** For the judging of code itself. It leaves out what a relation's rules and triggers do. */
    static RelationLookup ofColumns(CatalogView session) {
        return new RelationLookup(session, false);
    }

    Optional<Relation> find(Name name) {
        return resolve(() -> session.describe(name), true);
    }

    /** For DDL, which may not have added the companions yet. */
    Optional<Relation> find(int oid) {
        return resolve(() -> session.describe(oid), false);
    }

    /** Waits for any label in progress. The lock then keeps the next one out until the transaction ends. */
    Optional<Relation> findLocked(Name name) {
        Optional<Described> before = Described.read(session.database(), name);
        if (before.isEmpty()) {
            return Optional.empty();
        }
        if (LOCKABLE_KINDS.indexOf(before.get().kind()) >= 0) {
            session.database().describe("SELECT FROM " + name.sql(), List.of());
        }
        if (before.get().fixedSnapshot()) {
            // This connection will never see the label's commit.
            shared.leases().renew();
        }
        return find(name);
    }

    private Optional<Relation> resolve(Supplier<Optional<Described>> read, boolean complete) {
        for (int attempt = 1; ; attempt++) {
            Described described = read.get().orElse(null);
            if (described == null) {
                return Optional.empty();
            }
            Snapshot snapshot = session.inForce(described.stamp());
            if (session.isSupposed()) {
                return Optional.of(relation(described, snapshot));
            }
            String conflict = described.outdated() ? "cannot be read" : conflict(described, snapshot, complete);
            if (complete) {
                new OldSnapshot(session).check(described);
            }
            if (conflict == null) {
                return Optional.of(relation(described, snapshot));
            }
            boolean behind = described.outdated() || !described.stamp().equals(snapshot.stamp());
            if (behind) {
                shared.leases().renew().sound();
            }
            if (behind && described.fixedSnapshot()) {
                return Optional.of(latestIfPlain(described));
            }
            if (!behind || attempt == ATTEMPTS) {
                throw Tampering.found("relation " + described.name() + " " + conflict);
            }
        }
    }

    /** PostgreSQL lets an old snapshot use a plain relation's newest columns. A label rewrites the rows, so no more. */
    private Relation latestIfPlain(Described old) {
        Described latest = shared.control()
                .run(database -> Described.read(database, old.oid()))
                .orElse(null);
        Snapshot snapshot = shared.leases().current().snapshot();
        if (latest == null
                || !latest.name().equals(old.name())
                || !old.entries().isEmpty()
                || !latest.entries().isEmpty()
                || conflict(latest, snapshot, true) != null) {
            throw Tampering.concurrentChange("relation " + old.name());
        }
        return relation(latest, snapshot);
    }

    /** How the database contradicts the catalog, if it does. */
    private @Nullable String conflict(Described described, Snapshot snapshot, boolean complete) {
        Name name = described.name();
        Contents contents = snapshot.contents();
        Map<String, Integer> shown = described.entries();
        boolean ownTemporary =
                Temporaries.includes(name) && session.temporaries().names().contains(name.name());
        Map<String, Integer> placed =
                ownTemporary ? shown : contents.placements().getOrDefault(name, Map.of());
        for (Map.Entry<String, Integer> column : placed.entrySet()) {
            EncryptedColumn entry = contents.columns().get(column.getValue());
            if (entry == null || !column.getValue().equals(shown.get(column.getKey()))) {
                return "does not have the encrypted column " + column.getKey() + " that the catalog records";
            }
            boolean hidden = column.getKey().startsWith(Facet.HIDDEN_PREFIX);
            if (complete
                    && !hidden
                    && !isView(described)
                    && companions(described, entry, 0).size() != entry.facets().size() - 1) {
                return "has lost a companion of the encrypted column " + column.getKey();
            }
        }
        if (shown.size() != placed.size()) {
            return "has an encrypted column that the catalog does not record";
        }
        if (contents.isExpanded(name)) {
            return isView(described) ? null : "is not the view that the catalog records";
        }
        boolean shadows = placed.isEmpty()
                && snapshot.isEncryptedName(name.name())
                && !ownTemporary
                && !isOurs(name)
                && !contents.namesakes().contains(name)
                && !shared.wasMadeHere(described.oid(), name);
        return shadows ? "has the name of an encrypted relation, and was not made through the proxy" : null;
    }

    private Relation relation(Described described, Snapshot snapshot) {
        ViewDefinition definition = session.temporaries()
                .definition(described.oid(), described.name(), snapshot)
                .map(shared.keys().views()::open)
                .orElse(null);
        boolean encrypted = !described.entries().isEmpty() || definition != null;
        List<Relation.Column> columns = new ArrayList<>();
        for (Described.Attribute attribute : described.attributes()) {
            if (encrypted && attribute.name().startsWith(Facet.HIDDEN_PREFIX)) {
                continue;
            }
            EncryptedColumn entry = attribute.entry() == null
                    ? null
                    : snapshot.contents().columns().get(attribute.entry());
            columns.add(new Relation.Column(
                    attribute.name(),
                    attribute.number(),
                    entry == null ? attribute.type() : entry.type(),
                    entry == null ? attribute.collation() : collationOf(entry),
                    entry,
                    entry == null ? Map.of() : companions(described, entry, columns.size() + 1),
                    entry != null && described.has(entry.mirror()) ? entry.mirror() : null,
                    entry == null ? attribute.domain() : entry.domainOid()));
        }
        Verdicts verdicts =
                judgesCode && described.involved() && Integer.toUnsignedLong(described.oid()) >= FIRST_USER_OID
                        ? new Verdicts(session, snapshot, false)
                        : null;
        Verdicts.Reach reach = verdicts == null ? Verdicts.Reach.NONE : verdicts.ofRelation(described.oid());
        StoredView view = definition != null && described.kind() == 'v'
                ? ViewLookup.read(session.database(), described, definition, snapshot.appliedPolicies())
                : null;
        String hazard = hazard(described, reach);
        if (hazard == null && definition != null && definition.expanded()) {
            hazard = ViewOperators.hazard(session.database(), described.oid(), definition);
        }
        if (hazard == null && definition != null && described.kind() == 'm') {
            hazard = ViewLookup.emptied(session.database(), described).orElse(null);
        }
        Insertion insertion = described.kind() == 'v' && Integer.toUnsignedLong(described.oid()) >= FIRST_USER_OID
                ? new Insertions(session.database(), snapshot).into(described)
                : Insertion.NONE;
        return new Relation(
                described.oid(),
                described.name(),
                described.kind(),
                List.copyOf(columns),
                hazard,
                view,
                insertion,
                Lists.concat(
                        verdicts == null
                                ? List.of()
                                : new TriggerLookup(session, snapshot, described, reach, verdicts).find(),
                        mayCascade(described, snapshot)
                                ? Cascade.standIns(Cascade.from(session.database(), described.oid()))
                                : List.of()));
    }

    private boolean mayCascade(Described described, Snapshot snapshot) {
        return judgesCode
                && (described.kind() == 'r' || described.kind() == 'p')
                && Integer.toUnsignedLong(described.oid()) >= FIRST_USER_OID
                && session.vouchers(snapshot).haveAnyMoved();
    }

    /** A cell's domain has none. One that the database has lost gets a name that finishing will refuse. */
    private @Nullable Name collationOf(EncryptedColumn entry) {
        Collation collation = entry.key().collation();
        return !(BuiltinTypes.isCollatable(entry.type()) || entry.key().family() == Family.TEXT)
                        || collation.equals(shared.facts().build().collation())
                ? null
                : KnownCollations.nameOf(session.database(), collation)
                        .orElseGet(() -> new Name("blindfold", collation.collate()));
    }

    private @Nullable String hazard(Described described, Verdicts.Reach reach) {
        if (isOurs(described.name())) {
            return "it belongs to the proxy";
        }
        if (Integer.toUnsignedLong(described.oid()) < FIRST_USER_OID) {
            return new ObjectHazards(session).ofName(described.name().name()).orElse(null);
        }
        return reach.hazard();
    }

    /** In a view, companions go by the column's position, counted from 1. */
    private static Map<Facet, String> companions(Described described, EncryptedColumn entry, int position) {
        Map<Facet, String> companions = new EnumMap<>(Facet.class);
        for (Facet facet : entry.facets()) {
            String name = isView(described) ? facet.columnName("v" + position) : entry.companion(facet);
            if (facet != Facet.CELL && described.has(name)) {
                companions.put(facet, name);
            }
        }
        return Collections.unmodifiableMap(companions);
    }

    private static boolean isView(Described described) {
        return described.kind() == 'v' || described.kind() == 'm';
    }

    private static boolean isOurs(Name name) {
        return "blindfold".equals(name.schema());
    }
}
