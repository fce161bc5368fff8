package dev.blindfold.server.lookup;

import dev.blindfold.server.catalog.Labelled;
import dev.blindfold.server.catalog.Ledger;
import dev.blindfold.server.catalog.Misfits;
import dev.blindfold.server.catalog.SealedViews;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.Stamp;
import dev.blindfold.server.catalog.StoredRules;
import dev.blindfold.server.catalog.UnsharedCheck;
import dev.blindfold.server.catalog.Vouchers;
import dev.blindfold.server.catalog.WrappedKey;
import dev.blindfold.server.cell.Cells;
import dev.blindfold.server.cell.KeyMaterial;
import dev.blindfold.server.definition.DefinitionSource;
import dev.blindfold.server.definition.Definitions;
import dev.blindfold.server.definition.OperatorPath;
import dev.blindfold.server.lease.Claims;
import dev.blindfold.server.lease.Lease;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.sql.catalog.Additions;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.catalog.RowPolicy;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.catalog.Signature;
import dev.blindfold.sql.catalog.TypeTraits;
import dev.blindfold.sql.introspect.Introspection;
import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.plan.TableFacts;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserTypes;
import java.time.Duration;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A session's look-ups, remembered until the catalog or the schema changes, and for two seconds at most. Those that
 * must not be stale for a moment have {@link Witnesses}.
 */
final class CachingCatalog implements SessionCatalog {
    /** DDL made directly on the database, or plain DDL through another proxy, is noticed after this long. */
    private static final long FRESH_NANOS = Duration.ofSeconds(2).toNanos();

    private static final int MOST_CACHED = 4096;

    private record Cached<T>(
            Optional<T> value, Snapshot snapshot, long generation, long loaded, Witnesses.@Nullable Witness witness) {}

    /** The session's look-ups of one kind. */
    private record Kind<K, T>(String name, Map<K, Cached<T>> own) {
        Kind(String name) {
            this(name, new HashMap<>());
        }
    }

    private record Ruled(Stamp stamp, List<RowRule> rules) {}

    private record Keyed(WrappedKey key, Cells cells) {}

    private final CatalogView session;
    private final Shared shared;
    private final RelationLookup relationLookup;
    private final Kind<Name, Relation> relations = new Kind<>("relations");
    private final Kind<Name, Routine> routines = new Kind<>("routines");
    private final Kind<Name, Routine> interpreted = new Kind<>("interpreted");
    private final Kind<Name, List<Signature>> operators = new Kind<>("operators");
    private final Kind<String, Optional<String>> operatorPaths = new Kind<>("operatorPaths");
    private final Kind<Boolean, Additions> additions = new Kind<>("additions");
    private final Kind<Set<Integer>, Map<Integer, TypeTraits>> traits = new Kind<>("traits");
    private final Kind<String, SqlType> types = new Kind<>("types");
    private final Kind<String, List<Description.Field>> outputs = new Kind<>("outputs");
    private final Kind<Integer, Triggers> triggers = new Kind<>("triggers");
    private final Kind<Integer, WriteFacts> writeFacts = new Kind<>("writeFacts");
    private final Kind<Integer, TableFacts> tableFacts = new Kind<>("tableFacts");
    private final Kind<String, Describer.Randomness> randomness = new Kind<>("randomness");
    private final Kind<Describer.Work, Describer.Tables> tables = new Kind<>("tables");
    private final Kind<Integer, List<RowRule>> rules = new Kind<>("rules");

    /** Spares each value the key ring's hashing and upkeep. Emptied with each look-up, so that the ring sees what is in use. */
    private final IdentityHashMap<EncryptedColumn, Keyed> ciphers = new IdentityHashMap<>();

    /** Every write asks for these again. Emptied with each look-up too, so that it keeps no old relation. */
    private final IdentityHashMap<Relation, Ruled> ruled = new IdentityHashMap<>();

    private final Kind<Integer, List<RowPolicy>> policies = new Kind<>("policies");
    private final Kind<PolicyLookup.Reach, List<String>> reaches = new Kind<>("reaches");
    private final PolicyLookup policyLookup;
    private final HeldSettings settings;
    private final @Nullable SharedLookups others;

    private final Ledger ledger;
    private boolean seeded;
    private boolean labelling;

    CachingCatalog(CatalogView session) {
        this.session = session;
        shared = session.shared();
        relationLookup = new RelationLookup(session);
        policyLookup = new PolicyLookup(session);
        settings = new HeldSettings(session);
        ledger = new Ledger(shared.ledger());
        others = session.sharedLookups();
    }

    @Override
    public Optional<Relation> relation(Name name) {
        Claims claims = session.claims();
        session.definitions().refreshIfOwn();
        boolean claimed = claims.add(name.name());
        Lease lease = shared.leases().current();
        Function<Relation, Witnesses.@Nullable Question> asking =
                found -> session.witnesses().about(name, found);
        // A replica cannot hear of marks, but it does replay the label's lock.
        if (claims.isOnStandby() || lease.isPending(name.name(), claims.pid())) {
            if (claimed) {
                claims.remove(name.name());
            }
            return load(
                    relations,
                    name,
                    lease,
                    () -> relationLookup.findLocked(name).map(this::guard),
                    asking);
        }
        Cached<Relation> cached = fresh(relations, name, lease);
        return cached != null
                ? cached.value()
                : load(relations, name, lease, () -> relationLookup.find(name).map(this::guard), asking);
    }

    @Override
    public Optional<Routine> routine(Name name) {
        return lookUp(routines, name, () -> RoutineLookup.find(session, name));
    }

    @Override
    public Optional<Routine> interpreted(Name name) {
        Optional<Routine> found = routine(name);
        return found.isEmpty() || found.get().builtin() || isPortable(name)
                ? found
                : lookUp(interpreted, name, () -> RoutineLookup.interpreted(session, name));
    }

    @Override
    public List<Signature> operators(Name name) {
        return lookUp(operators, name, () -> Optional.of(OverloadLookup.operators(session.database(), name)))
                .orElseThrow();
    }

    @Override
    public Optional<String> operatorPath() {
        return lookUp(operatorPaths, "", () -> Optional.of(OperatorPath.widened(session.database())))
                .orElseThrow();
    }

    @Override
    public Additions additions() {
        return lookUp(additions, seeded, () -> Optional.of(OverloadLookup.additions(session.database(), seeded)))
                .orElseThrow();
    }

    @Override
    public Map<Integer, TypeTraits> traits(Set<Integer> oids) {
        return lookUp(traits, oids, () -> Optional.of(OverloadLookup.traits(session.database(), oids)))
                .orElseThrow();
    }

    @Override
    public void noteSeed() {
        seeded = true;
    }

    @Override
    public Optional<SqlType> type(String spelling) {
        return lookUp(types, spelling, () -> TypeLookup.find(session, spelling));
    }

    @Override
    public String spelling(SqlType type) {
        return TypeLookup.spelling(session, type);
    }

    @Override
    public List<Description.Field> outputs(String query) {
        return lookUp(
                        outputs,
                        query,
                        () -> Optional.of(
                                session.database().describe(query, List.of()).fields()))
                .orElseThrow();
    }

    @Override
    public Triggers triggers(int table) {
        return lookUp(triggers, table, () -> Optional.of(Triggers.read(session.database(), table)))
                .orElseThrow();
    }

    @Override
    public WriteFacts writeFacts(int relation) {
        return lookUp(writeFacts, relation, () -> Optional.of(WriteLookup.facts(session.database(), relation)))
                .orElseThrow();
    }

    @Override
    public TableFacts tableFacts(int table) {
        return lookUp(tableFacts, table, () -> Optional.of(TableLookup.facts(session.database(), table)))
                .orElseThrow();
    }

    @Override
    public Describer.Randomness randomness(String routine) {
        return lookUp(randomness, routine, () -> Optional.of(WriteLookup.randomness(session.database(), routine)))
                .orElseThrow();
    }

    @Override
    public Describer.Tables tables(Describer.Work work) {
        return lookUp(tables, work, () -> Optional.of(Touches.of(session.database(), work)))
                .orElseThrow();
    }

    @Override
    public Cells cells(EncryptedColumn column) {
        WrappedKey key = session.key(column);
        Keyed held = ciphers.get(column);
        if (held == null || !held.key().equals(key)) {
            if (ciphers.size() >= MOST_CACHED) {
                ciphers.clear();
            }
            held = new Keyed(key, shared.keys().cells(column, key));
            ciphers.put(column, held);
        }
        return held.cells();
    }

    @Override
    public KeyMaterial material(EncryptedColumn column) {
        return shared.keys().material(session.key(column));
    }

    @Override
    public CatalogEditor edit() {
        return new SessionEditor(session);
    }

    @Override
    public List<EncryptedColumn> encryptedColumns() {
        return List.copyOf(session.snapshot().contents().columns().values());
    }

    @Override
    public Optional<Declared> lastKnown(int entry) {
        Snapshot snapshot = session.lastSeen();
        return Optional.ofNullable(snapshot.contents().columns().get(entry))
                .map(column -> new Declared(snapshot.places().of(column).column(), column.type()));
    }

    @Override
    public Map<String, String> definitions(String kind) {
        return session.snapshot().contents().definitions(kind);
    }

    @Override
    public Definitions userDefinitions() {
        return session.definitions().refresh();
    }

    @Override
    public DefinitionSource definitionSource() {
        return session.definitions();
    }

    @Override
    public boolean isPortable(SqlType type) {
        return session.definitions().has(type);
    }

    @Override
    public boolean isPortable(Name code) {
        return session.definitions().has(code);
    }

    @Override
    public Optional<String> whyNotPortable(Name code) {
        return userDefinitions().whyNot(code);
    }

    @Override
    public UserTypes userTypes() {
        return session.definitions();
    }

    @Override
    public Verdicts bodies() {
        return new Verdicts(session, session.snapshot(), false);
    }

    @Override
    public Vouchers vouchers() {
        return session.vouchers(session.snapshot());
    }

    @Override
    public Map<Name, Object> encryptedRelations() {
        return session.snapshot().contents().encryptedRelations();
    }

    @Override
    public List<RowRule> rowRules(Relation table) {
        if (!table.isTable()) {
            return table.insertion().rules();
        }
        Snapshot snapshot = session.snapshot();
        Ruled known = ruled.get(table);
        if (known == null || !known.stamp().equals(snapshot.stamp())) {
            List<Integer> entries = table.columns().stream()
                    .map(Relation.Column::encrypted)
                    .filter(Objects::nonNull)
                    .map(EncryptedColumn::id)
                    .toList();
            known = new Ruled(snapshot.stamp(), StoredRules.of(snapshot.contents(), entries));
            ruled.put(table, known);
        }
        return known.rules();
    }

    @Override
    public List<RowRule> rulesOfWrites(Relation table) {
        List<RowRule> stored = rowRules(table);
        return !table.isTable() || !Lists.any(stored, rule -> rule.kind() == RowRule.Kind.UNSHARED_CHECK)
                ? stored
                : lookUp(
                                rules,
                                table.oid(),
                                () -> Optional.of(UnsharedCheck.resolve(session.database(), table, stored)))
                        .orElseThrow();
    }

    @Override
    public List<Labelled> labels() {
        shared.leases().renew().sound();
        return Labelled.in(session.snapshot().contents());
    }

    @Override
    public List<RowPolicy> policies(Relation table) {
        return !table.isTable() || session.snapshot().appliedPolicies().isEmpty()
                ? List.of()
                : lookUp(policies, table.oid(), () -> Optional.of(policyLookup.applied(table)))
                        .orElseThrow();
    }

    @Override
    public List<String> policiesReached(PolicyLookup.Reach reach) {
        return lookUp(reaches, reach, () -> Optional.of(policyLookup.reachedBy(reach)))
                .orElseThrow();
    }

    @Override
    public PolicyLookup rowSecurity() {
        return policyLookup;
    }

    @Override
    public Map<String, EncryptedColumn> heldSettings() {
        return session.snapshot().heldSettings();
    }

    @Override
    public Optional<String> heldValue(String setting) {
        return settings.value(setting);
    }

    @Override
    public HeldSettings settings() {
        return settings;
    }

    @Override
    public ObjectKeys objectKeys() {
        return new ObjectKeys(session);
    }

    @Override
    public Ledger ledger() {
        return ledger;
    }

    @Override
    public SealedViews sealedViews() {
        return shared.keys().views();
    }

    @Override
    public Introspection introspection() {
        return shared.introspection();
    }

    @Override
    public Policy policy() {
        return shared.policy();
    }

    @Override
    public void whileLabelling(Runnable steps) {
        boolean before = labelling;
        labelling = true;
        session.forgetNames();
        try {
            steps.run();
        } finally {
            labelling = before;
            session.forgetNames();
        }
    }

    @Override
    public Collation defaultCollation() {
        return shared.facts().build().collation();
    }

    @Override
    public void forgetNames() {
        session.forgetNames();
    }

    @Override
    public void statementRan() {
        session.witnesses().expire();
    }

    @Override
    public void schemaChanged() {
        session.schemaChanged();
    }

    @Override
    public boolean hasChangedSchema() {
        return session.ranDdl();
    }

    @Override
    public void betweenTransactions() {
        if (others != null) {
            others.betweenTransactions();
        }
    }

    @Override
    public @Nullable Object edition() {
        // The counter itself stands for the database.
        return session.ranDdl()
                ? null
                : List.of(
                        shared.epoch(), shared.epoch().get(), session.snapshot().stamp());
    }

    @Override
    public void transactionEnded() {
        session.transactionEnded();
    }

    @Override
    public void rowsPlanned() {
        if (!labelling) {
            session.endEditing();
        }
    }

    @Override
    public void valuesSent() {
        session.valuesSent();
    }

    @Override
    public void close() {
        session.close();
    }

    /**
     * Uncommitted labels are never taken from the cache: a ROLLBACK that is still unanswered may have undone them. While
     * another's label is in progress any name may lead to its table, which {@link OldSnapshot} has to find out.
     */
    private boolean isFresh(Cached<?> cached, Lease lease) {
        if (session.isSupposed()) {
            return cached.generation() == session.generation();
        }
        // A session that has written holds the catalog's lock, so any marks are its own.
        return cached.generation() == session.generation()
                && !session.isEditing()
                && (session.hasWritten() || lease.marks().isEmpty())
                && System.nanoTime() - cached.loaded() < FRESH_NANOS
                && cached.snapshot().equals(inForce(lease))
                && session.witnesses().confirms(cached.witness());
    }

    private Snapshot inForce(Lease lease) {
        return session.hasWritten() && !session.isEditing() ? session.snapshot() : lease.snapshot();
    }

    private Relation guard(Relation relation) {
        if (session.isSupposed()) {
            return relation;
        }
        Relation judged = Misfits.guard(session.database(), session.snapshot().contents(), relation);
        return labelling ? judged : policy().guard(judged);
    }

    private <K, T> Optional<T> lookUp(Kind<K, T> cache, K key, Supplier<Optional<T>> lookup) {
        Lease lease = shared.leases().current();
        Cached<T> cached = fresh(cache, key, lease);
        return cached != null
                ? cached.value()
                : load(cache, key, lease, lookup, _ -> session.witnesses().aboutCode());
    }

    /** The session's own answer, or else another's. */
    private <K, T> @Nullable Cached<T> fresh(Kind<K, T> cache, K key, Lease lease) {
        Cached<T> own = cache.own().get(key);
        if (own != null && isFresh(own, lease)) {
            return own;
        }
        SharedLookups.Key common = others == null || labelling ? null : others.key(cache.name(), key, lease);
        @SuppressWarnings("unchecked") // The key has the kind.
        Cached<T> found = common == null ? null : (Cached<T>) shared.lookups().getIfPresent(common);
        long generation = session.generation();
        if (found == null || found.generation() != shared.epoch().get()) {
            return null;
        }
        Cached<T> adopted = new Cached<>(found.value(), found.snapshot(), generation, found.loaded(), found.witness());
        if (!isFresh(adopted, lease)) {
            return null;
        }
        ciphers.clear();
        ruled.clear();
        remember(cache, key, adopted);
        return adopted;
    }

    private static <K, T> void remember(Kind<K, T> cache, K key, Cached<T> answer) {
        if (cache.own().size() >= MOST_CACHED) {
            cache.own().clear();
        }
        cache.own().put(key, answer);
    }

    private <K, T> Optional<T> load(
            Kind<K, T> cache,
            K key,
            Lease lease,
            Supplier<Optional<T>> lookup,
            Function<T, Witnesses.@Nullable Question> asking) {
        long generation = session.generation();
        long now = System.nanoTime();
        ciphers.clear();
        ruled.clear();
        Cached<T> old = cache.own().remove(key);
        Witnesses.Witnessed<T> witnessed =
                session.witnesses().around(lookup, asking, old == null ? null : old.witness());
        Optional<T> found = witnessed.value();
        if (found.isEmpty()) {
            return found;
        }
        Optional<T> value = old != null && old.value().equals(found) ? old.value() : found;
        remember(cache, key, new Cached<>(value, inForce(lease), generation, now, witnessed.witness()));
        SharedLookups.Key common = others == null || labelling ? null : others.key(cache.name(), key, lease);
        if (others != null && common != null) {
            // For others it is as old as the transaction, whose snapshot it may have come from.
            SharedLookups.Start start = others.start();
            shared.lookups()
                    .put(
                            common,
                            new Cached<>(value, lease.snapshot(), start.epoch(), start.time(), witnessed.witness()));
        }
        return value;
    }
}
