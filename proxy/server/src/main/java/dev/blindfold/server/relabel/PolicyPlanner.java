package dev.blindfold.server.relabel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.server.code.CodeForecast;
import dev.blindfold.server.lookup.Supposition;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.table.BoundColumns;
import dev.blindfold.server.table.Change;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.secrecy.SecretCopy;
import dev.blindfold.values.Collation;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserTypes;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Works out what {@link PolicyEnforcer} would do, with labels that exist only in memory. */
public final class PolicyPlanner {
    private static final Label STORE = Label.of(Capability.STORE);

    private final Rehearsal session;
    private final SchemaWork work;
    private final Entanglements entanglements;
    private final Blockers blockers;

    /** The plain columns that are listed, and then those that follow from them other than by a foreign key. */
    private final Map<TableColumn.Id, Wanted> wanted = new LinkedHashMap<>();

    private final Map<TableColumn.Id, PolicyPlan.Follower> followers = new LinkedHashMap<>();
    private final Map<TableColumn.Id, Change> changes = new LinkedHashMap<>();
    private final List<Wanted> largeObjects = new ArrayList<>();

    private PolicyPlanner(Rehearsal session) {
        this.session = session;
        session.supposition().suppose(List.of());
        work = new SchemaWork(session);
        work.onlyPlan();
        entanglements = work.internally(() -> new Entanglements(work));
        blockers = new Blockers(session, work, entanglements);
    }

    public static PolicyPlan plan(Rehearsal session, Policy policy) {
        return new PolicyPlanner(session).plan(policy);
    }

    private PolicyPlan plan(Policy policy) {
        PolicyEnforcer enforcer = new PolicyEnforcer(work, policy);
        List<String> notes = work.internally(() -> {
            enforcer.unlabelled().forEach((column, entry) -> want(column, entry.label()));
            wanted.values().removeIf(this::isInherited);
            return enforcer.idleEntries();
        });
        CodeForecast code;
        int before;
        do {
            before = wanted.size();
            suppose(List.of());
            work.internally(this::formGroups);
            suppose(changes.values());
            work.internally(this::followGenerated);
            // Under the application's search path, which its code relies on.
            code = new CodeForecast(work);
            code.copies().forEach(this::followCopy);
        } while (wanted.size() > before);
        List<CodeForecast.Verdict> verdicts = code.verdicts();
        return work.internally(() -> {
            judge(verdicts);
            return new PolicyPlan(
                    blockers.found(),
                    List.copyOf(followers.values()),
                    having(verdicts, CodeForecast.Fate.MOVES),
                    having(verdicts, CodeForecast.Fate.UNUSABLE),
                    rewrites(),
                    notes);
        });
    }

    private void want(TableColumn column, Label label) {
        if (!ObjectLabels.namesObjects(column.column())) {
            refusalOf(() -> wanted.put(column.id(), new Wanted(column, BoundColumns.complete(work, column, label))))
                    .ifPresent(refusal -> blockers.add(Set.of(column.id()), refusal));
        } else if (blockers.test(
                Set.of(column.id()),
                () -> LabelParser.check(label, column.toString(), SqlType.OID, Collation.C, UserTypes.NONE))) {
            largeObjects.add(new Wanted(column, label));
        }
    }

    /** Such a column gets its parent's label, if that has one. */
    private boolean isInherited(Wanted it) {
        TableColumn column = it.column();
        if (!entanglements.has(column.table().oid(), Entanglements.Kind.OTHER)) {
            return false;
        }
        TableColumn.Id root = column.root(work).id();
        if (!wanted.containsKey(root)) {
            blockers.test(Set.of(column.id()), () -> column.requireRoot(work));
        }
        return !root.equals(column.id());
    }

    private void formGroups() {
        changes.clear();
        Map<String, List<Wanted>> byKey = Wanted.byKey(wanted.values());
        KeyGroup.Ties ties = new KeyGroup.Ties(
                entanglements::foreignKeys,
                column -> Optional.ofNullable(wanted.get(column.id())).map(Wanted::label));
        Set<TableColumn.Id> grouped = new HashSet<>();
        session.attemptEach(
                List.copyOf(wanted.values()),
                first -> {
                    if (!grouped.contains(first.column().id())) {
                        KeyGroup group = new KeyGroup(work, ties);
                        group.gather(first, byKey);
                        group.members().forEach(it -> grouped.add(it.column().id()));
                        settle(group);
                    }
                },
                (first, refusal) -> blockers.add(Set.of(first.column().id()), refusal));
    }

    private void settle(KeyGroup group) {
        Set<TableColumn.Id> all =
                group.members().stream().map(it -> it.column().id()).collect(Collectors.toSet());
        Supposition supposition = session.supposition();
        Labelling labelling = new Labelling(work);
        for (KeyGroup.Member member : group.members()) {
            TableColumn column = member.column();
            refusalOf(() -> labelling.check(member)).ifPresent(it -> blockers.add(Set.of(column.id()), it));
            refusalOf(() -> Labelling.checkTies(group, member)).ifPresent(it -> blockers.add(all, it));
            if (column.encrypted() == null && !wanted.containsKey(column.id())) {
                String reason = "foreign key "
                        + group.foreignKeys(column).getFirst().name() + " ties it to an encrypted column";
                followers.put(column.id(), new PolicyPlan.Follower(column, member.label(), reason, true));
            }
        }
        refusalOf(() -> {
                    KeyRef key = group.key(
                            false,
                            like -> new KeyRef(supposition.newId(), like.format(), like.family(), like.collation()));
                    group.checkBuckets(key);
                    group.members().forEach(member -> change(member, key));
                })
                .ifPresent(it -> blockers.add(all, it));
    }

    private void change(KeyGroup.Member member, KeyRef key) {
        TableColumn column = member.column();
        if (column.encrypted() == null || !column.entry().key().equals(key)) {
            EncryptedColumn entry = new EncryptedColumn(
                    session.supposition().newId(),
                    column.toString(),
                    member.type(),
                    member.label(),
                    key,
                    null,
                    List.of(),
                    member.domain());
            changes.put(column.id(), new Change(column, entry));
        }
    }

    private void followGenerated() {
        for (Change change : changes.values()) {
            if (entanglements.has(change.column(), Entanglements.Kind.GENERATED)) {
                // A refusal is met again, and reported, when the change is judged.
                session.attempt(() -> GeneratedColumn.around(work, List.of(change)).stream()
                        .filter(generated -> generated.revealsInput(work))
                        .forEach(generated -> follow(
                                TableColumn.of(work, generated.id()),
                                STORE,
                                "it is generated from " + change.column(),
                                true)));
            }
        }
    }

    /** {@link Following} labels a column that holds only NULLs. Any other makes the write fail. */
    private void followCopy(CodeForecast.Copy it) {
        SecretCopy copy = it.copy();
        if (!copy.table().isTable()) {
            return;
        }
        TableColumn column = TableColumn.of(copy.table(), copy.column()).root(work);
        if (wanted.containsKey(column.id())) {
            return;
        }
        AtomicBoolean empty = new AtomicBoolean();
        session.attempt(() -> empty.set(!Following.hasValues(work, column, Following.constantDefault(work, column))));
        String reason = it.code() + " writes the values of " + copy.source().name() + " to it";
        Label label =
                empty.get() ? Successors.fitting(work, column, copy.source().label()) : STORE;
        follow(column, label, reason, empty.get());
        if (!empty.get()) {
            blockers.add(
                    Set.of(),
                    SqlException.refusal(
                            it.code() + " would be refused: it writes the values of "
                                    + copy.source().name() + " to plain column " + column,
                            "Add this line to the policy: " + column.fullName() + " = store"));
        }
    }

    private void follow(TableColumn column, Label label, String reason, boolean automatic) {
        if (wanted.putIfAbsent(column.id(), new Wanted(column, label)) == null) {
            followers.put(column.id(), new PolicyPlan.Follower(column, label, reason, automatic));
        }
    }

    private void judge(List<CodeForecast.Verdict> verdicts) {
        suppose(List.of());
        changes.replaceAll((id, change) -> {
            TableColumn column = TableColumn.of(work, id);
            return new Change(column, blockers.judge(column, requireNonNull(change.target())));
        });
        IndexLengths.judge(session, work, changes.values(), blockers::add);
        suppose(changes.values());
        blockers.judgeDeferred();
        for (CodeForecast.Verdict verdict : having(verdicts, CodeForecast.Fate.BLOCKS)) {
            blockers.add(
                    changes.keySet().stream()
                            .filter(id -> id.table() == verdict.table())
                            .collect(Collectors.toSet()),
                    SqlException.refusal(
                            verdict.code() + " is refused: " + verdict.reason(),
                            "Write its function in PL/pgSQL, or drop the trigger and do its work in the application."));
        }
    }

    private List<PolicyPlan.Rewrite> rewrites() {
        Map<Integer, List<Wanted>> byTable = Stream.concat(
                        changes.values().stream()
                                .map(it -> new Wanted(
                                        it.column(), requireNonNull(it.target()).label())),
                        largeObjects.stream())
                .collect(Collectors.groupingBy(it -> it.column().table().oid()));
        List<PolicyPlan.Rewrite> rewrites = new ArrayList<>();
        entanglements.sizes(byTable.keySet()).forEach((oid, size) -> {
            List<Wanted> columns = requireNonNull(byTable.get(oid));
            SequencedMap<String, Label> labels = new LinkedHashMap<>();
            columns.forEach(it -> labels.put(it.column().name(), it.label()));
            rewrites.add(new PolicyPlan.Rewrite(
                    columns.getFirst().column().table().name(),
                    labels,
                    size.rows(),
                    size.bytes(),
                    size.indexes(),
                    blockers.remade(oid)));
        });
        rewrites.sort(Comparator.comparingLong((PolicyPlan.Rewrite it) -> -it.bytes())
                .thenComparing(it -> it.table().toString()));
        return rewrites;
    }

    private void suppose(Collection<Change> supposed) {
        session.supposition()
                .suppose(supposed.stream()
                        .map(it -> new Supposition.Supposed(
                                it.column().table(), it.column().name(), requireNonNull(it.target())))
                        .toList());
    }

    /** For a test whose refusals leave the transaction sound, and so needs no savepoint. */
    private static Optional<SqlException> refusalOf(Runnable test) {
        try {
            test.run();
            return Optional.empty();
        } catch (SqlException e) {
            if (ErrorResponse.isFromDatabase(e)) {
                throw e;
            }
            return Optional.of(e);
        }
    }

    private static List<CodeForecast.Verdict> having(List<CodeForecast.Verdict> verdicts, CodeForecast.Fate fate) {
        return verdicts.stream().filter(it -> it.fate() == fate).toList();
    }
}
