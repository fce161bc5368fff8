package dev.blindfold.server.relabel;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.server.policy.DottedName;
import dev.blindfold.server.table.Change;
import dev.blindfold.server.table.ColumnRules;
import dev.blindfold.server.table.Dependents;
import dev.blindfold.server.table.ForeignKey;
import dev.blindfold.server.table.Indexes;
import dev.blindfold.server.table.RowTypes;
import dev.blindfold.server.table.SavedCheck;
import dev.blindfold.server.table.SavedIndex;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.Shards;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.server.view.SavedPolicies;
import dev.blindfold.server.view.SavedView;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Puts supposed labels before the judges that {@link Conversion} calls, and collects their refusals. */
final class Blockers {
    private static final String FOREIGN = SchemaWork.TREE + """
            SELECT oid::regclass, relowner::regrole FROM tree JOIN pg_class USING (oid) WHERE NOT pg_has_role(relowner, 'USAGE')""";

    private record Deferred(Set<TableColumn.Id> columns, Runnable test) {}

    private final Rehearsal session;
    private final SchemaWork work;
    private final Entanglements entanglements;
    private final Map<String, PolicyPlan.Blocker> found = new LinkedHashMap<>();
    private final Map<Object, Deferred> deferred = new LinkedHashMap<>();
    private final Map<Integer, Set<String>> remade = new HashMap<>();

    Blockers(Rehearsal session, SchemaWork work, Entanglements entanglements) {
        this.session = session;
        this.work = work;
        this.entanglements = entanglements;
    }

    List<PolicyPlan.Blocker> found() {
        return List.copyOf(found.values());
    }

    /** The views above a table's changed columns. */
    Set<String> remade(int table) {
        return remade.getOrDefault(table, Set.of());
    }

    /** Returns whether the test passed. */
    boolean test(Set<TableColumn.Id> columns, Runnable test) {
        Optional<SqlException> refusal = session.attempt(test);
        refusal.ifPresent(it -> add(columns, it));
        return refusal.isEmpty();
    }

    void add(Set<TableColumn.Id> columns, SqlException refusal) {
        String wayOut = Stream.of(SqlException.DETAIL, SqlException.HINT)
                .flatMap(field -> Stream.ofNullable(refusal.fields().get(field)))
                .collect(Collectors.joining(" "));
        Set<TableColumn.Id> all = new HashSet<>(columns);
        Optional.ofNullable(found.get(refusal.text())).ifPresent(known -> all.addAll(known.columns()));
        found.put(
                refusal.text(),
                new PolicyPlan.Blocker(all, refusal.text(), wayOut.isEmpty() ? "Leave the column plain." : wayOut));
    }

    /** Judges a change against the catalog as it is. Returns the entry with the column's default and checks. */
    EncryptedColumn judge(TableColumn column, EncryptedColumn bare) {
        Set<TableColumn.Id> subject = Set.of(column.id());
        List<ForeignKey> keys = entanglements.foreignKeys(column);
        keys.forEach(key -> deferred.put(key, new Deferred(endsOf(key), () -> key.requireToWork(work))));
        boolean entangled = entanglements.has(column, Entanglements.Kind.OTHER);
        List<ColumnRules> rules = new ArrayList<>();
        if (entangled || (!keys.isEmpty() && entanglements.has(column, Entanglements.Kind.DEFAULT))) {
            test(subject, () -> rules.add(ColumnRules.of(work, column)));
        }
        EncryptedColumn entry = rules.isEmpty() ? bare : rules.getFirst().applyTo(bare);
        if (entangled) {
            judgeDependents(column, entry);
        } else if (entanglements.has(column, Entanglements.Kind.UNIQUE)
                && !entry.key().format().isComparable()) {
            test(subject, () -> Indexes.requireUniqueToWork(work, column, entry));
        }
        return entry;
    }

    /** Judges what would be made again, now that the catalog supposes the labels. */
    void judgeDeferred() {
        session.attemptEach(deferred.values(), it -> it.test().run(), (it, error) -> {
            // The tables do not have the columns that the rewritten SQL names.
            if (!ErrorResponse.isFromDatabase(error)) {
                add(it.columns(), error);
            }
        });
    }

    private void judgeDependents(TableColumn column, EncryptedColumn entry) {
        Set<TableColumn.Id> subject = Set.of(column.id());
        Relation table = column.table();
        List<Change> change = List.of(new Change(column, entry));
        if (entanglements.has(table.oid(), Entanglements.Kind.OTHER)) {
            test(subject, () -> requireOwned(table));
            test(subject, () -> work.refuseTyped(table.oid()));
            test(subject, () -> Shards.refuseChange(work, column));
            test(subject, () -> RowTypes.requireUnused(work, table));
        }
        Dependents.refusals(work, column, entry).forEach(refusal -> add(subject, refusal));
        for (SavedIndex index : SavedIndex.affectedBy(work, change, it -> test(subject, it))) {
            defer(index.name(), subject, () -> index.rehearse(work));
        }
        for (SavedCheck check : SavedCheck.reading(work, column, ColumnRules.of(entry))) {
            defer(check, subject, () -> check.rehearse(work));
        }
        if (entanglements.has(column, Entanglements.Kind.GENERATED)) {
            test(
                    subject,
                    () -> GeneratedColumn.around(work, change)
                            .forEach(generated -> defer(generated, subject, () -> generated.rehearse(work))));
        }
        List<Integer> reading = SavedView.reading(work, column);
        List<Integer> views = reading.isEmpty() ? reading : SavedView.oidsAbove(work, reading);
        SavedPolicies.rehearsals(work, column, views).forEach((policy, test) -> defer(policy, subject, test));
        for (int oid : views) {
            test(subject, () -> {
                SavedView view = SavedView.read(work, oid);
                remade.computeIfAbsent(table.oid(), _ -> new TreeSet<>())
                        .add(DottedName.print(view.view().name()));
                defer(view.name(), subject, () -> view.rehearse(work));
            });
        }
    }

    private void defer(Object what, Set<TableColumn.Id> columns, Runnable test) {
        deferred.computeIfAbsent(what, _ -> new Deferred(new HashSet<>(), test))
                .columns()
                .addAll(columns);
    }

    private void requireOwned(Relation table) {
        for (Row row : work.query(FOREIGN, SchemaWork.oid(table.oid()))) {
            throw new SqlException(
                            SqlState.INSUFFICIENT_PRIVILEGE, "the proxy's role does not own table " + row.text(0))
                    .with(SqlException.HINT, "Make it a member of role " + row.text(1) + ", or the table's owner.");
        }
    }

    private static Set<TableColumn.Id> endsOf(ForeignKey key) {
        return key.pairs().stream()
                .flatMap(pair -> Stream.of(pair.referencing(), pair.referenced()))
                .collect(Collectors.toSet());
    }
}
