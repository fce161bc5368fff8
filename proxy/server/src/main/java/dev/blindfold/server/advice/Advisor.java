package dev.blindfold.server.advice;

import dev.blindfold.server.lookup.Supposition;
import dev.blindfold.server.policy.DottedName;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.relabel.PolicyPlan;
import dev.blindfold.server.relabel.PolicyPlanner;
import dev.blindfold.server.relabel.Rehearsal;
import dev.blindfold.server.table.Collations;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.server.view.SavedView;
import dev.blindfold.server.workload.Workload;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.demand.Demand;
import dev.blindfold.sql.demand.Demands;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the columns of a policy and their labels. What it proposes has been rehearsed, so that it can be applied. */
public final class Advisor {
    private static final Label STORE = Label.of(Capability.STORE);

    private static final String UNIQUE_VIEWS = """
            SELECT DISTINCT c.oid, relname FROM pg_class c JOIN pg_index ON indrelid = c.oid WHERE relkind = 'm' AND indisunique""";

    private final Rehearsal session;
    private final SchemaWork work;
    private final Policy policy;
    private final Discovery discovery;
    private final Constraints constraints;
    private final Map<TableColumn.Id, TableColumn> columns = new LinkedHashMap<>();
    private final Map<String, Set<Integer>> tablesByName = new HashMap<>();
    private final Map<TableColumn.Id, Choice> choices = new LinkedHashMap<>();

    /** By the id of the column's entry, whether it has one or is only supposed to. */
    private final Map<Integer, Choice> byEntry = new HashMap<>();

    private final List<Supposition.Supposed> supposed = new ArrayList<>();

    private Advisor(Rehearsal session, Policy policy) {
        this.session = session;
        this.policy = policy;
        session.supposition().suppose(List.of());
        work = new SchemaWork(session);
        discovery = work.internally(() -> new Discovery(session, work));
        constraints = work.internally(() -> new Constraints(work));
        for (TableColumn column : discovery.columns()) {
            columns.put(column.id(), column);
            tablesByName
                    .computeIfAbsent(column.table().name().name(), _ -> new LinkedHashSet<>())
                    .add(column.table().oid());
        }
    }

    /** The advice keeps the lines of the present policy, and the labels that columns have. */
    public static Advice advise(Rehearsal session, Policy policy, Workload workload) {
        return new Advisor(session, policy).advise(workload);
    }

    private Advice advise(Workload workload) {
        List<Policy.Entry> unmatched = chooseFirst();
        session.supposition().suppose(supposed);
        Study study = new Study(session, workload);
        for (Set<Integer> grown = followSpread(study); !grown.isEmpty(); grown = followSpread(study)) {
            session.supposition().suppose(supposed);
            study.repeatFor(grown);
        }
        boolean unseen = columns.keySet().stream().noneMatch(it -> study.uses(it.table()));
        applyConstraints(unseen);
        applyMaterializedKeys();
        applyDemands(study);
        rehearse();
        List<Advice.Entry> entries = new ArrayList<>();
        for (TableColumn.Id id : columns.keySet()) {
            Optional.ofNullable(choices.get(id))
                    .ifPresent(it -> entries.add(it.entry(nameOf(it.column().table()))));
        }
        unmatched.forEach(it -> entries.add(new Advice.Entry(
                DottedName.print(it.table()) + "." + DottedName.print(it.column()),
                LabelParser.print(it.label()),
                "in the policy file already",
                List.of(),
                false)));
        List<String> warnings = new ArrayList<>(workload.warnings());
        study.warning().ifPresent(warnings::add);
        if (!discovery.unread().isEmpty()) {
            warnings.add("these tables could not be read, so only their names and types count: "
                    + String.join(", ", discovery.unread()));
        }
        return new Advice(
                unseen
                        ? "Advice from the schema alone. No statement was seen to use a table, so an index is the only sign of how a column is used."
                        : "Advice from the schema and the distinct statements in %s: %d."
                                .formatted(
                                        workload.source(), workload.statements().size()),
                warnings,
                entries);
    }

    /** Returns the lines of the policy that must be kept as they are, because they are about other tables too, or none. */
    private List<Policy.Entry> chooseFirst() {
        Map<String, List<Policy.Entry>> listed = policy.entries().stream()
                .collect(Collectors.groupingBy(entry -> entry.table().name()));
        List<Policy.Entry> unmatched = new ArrayList<>(policy.entries());
        for (TableColumn column : columns.values()) {
            Optional<Policy.Entry> entry = new Policy(
                            listed.getOrDefault(column.table().name().name(), List.of()))
                    .entryFor(column.table(), column.name());
            String reason = discovery.reasons().get(column.id());
            if (column.encrypted() != null) {
                choose(column, "encrypted already", column.entry().label());
            } else if (entry.isPresent()) {
                choose(column, "in the policy file already", entry.get().label());
            } else if (reason != null) {
                choose(column, reason, STORE);
            }
            // The line that is printed for the column takes its place.
            if (entry.isPresent()) {
                unmatched.removeIf(it -> it.column().equals(column.name())
                        && List.of(nameOf(column.table()), column.table().name())
                                .contains(it.table()));
            }
        }
        List.copyOf(choices.values()).forEach(this::followTies);
        return unmatched;
    }

    /** A plain column is studied as if it had {@code store}, whatever it is to get. */
    private Choice choose(TableColumn column, String reason, Label label) {
        Choice choice = new Choice(column, reason, label, constraints.hasFewValues(column.id()));
        choices.put(column.id(), choice);
        SqlType type = column.column().type();
        if (column.encrypted() != null) {
            byEntry.put(column.entry().id(), choice);
        } else if (!type.is(SqlType.OID) && session.catalog().isPortable(type)) {
            int id = session.supposition().newId();
            KeyRef key = new KeyRef(
                    id,
                    CellFormat.RANDOMIZED,
                    Family.ofCells(type, session.catalog().userTypes()),
                    Collations.of(work, column));
            supposed.add(new Supposition.Supposed(
                    column.table(),
                    column.name(),
                    new EncryptedColumn(id, column.toString(), type, STORE, key, null, List.of(), null)));
            byEntry.put(id, choice);
        }
        return choice;
    }

    /** Adds a column that has another's values, unless it is there or cannot have a label. */
    private void adopt(TableColumn.Id id, String reason, Label label) {
        TableColumn column = columns.get(id);
        if (column != null && !choices.containsKey(id)) {
            followTies(choose(column, reason, label));
        }
    }

    private void followTies(Choice choice) {
        for (Constraints.Tie tie : constraints.tiesOf(choice.column().id())) {
            adopt(tie.other(), "foreign key " + tie.key() + " ties it to " + choice.column(), STORE);
        }
    }

    /** Returns the tables that have gained a column. */
    private Set<Integer> followSpread(Study study) {
        int before = supposed.size();
        for (Demand demand : study.demands().stream().flatMap(Set::stream).toList()) {
            if (demand instanceof Demand.Spread it) {
                adopt(
                        new TableColumn.Id(it.table().oid(), it.plain()),
                        (it.written() ? "it is given the values of " : "it is joined with ")
                                + it.column().name(),
                        STORE);
            }
        }
        return supposed.stream().skip(before).map(it -> it.table().oid()).collect(Collectors.toSet());
    }

    private void applyConstraints(boolean byIndexes) {
        choices.forEach((id, choice) -> {
            for (Constraints.Need need : constraints.needsOf(id)) {
                if (need.required()) {
                    choice.need(need.word(), "unique index " + need.index());
                } else if (byIndexes) {
                    choice.need(Demands.milder(need.word()), "index " + need.index());
                }
            }
            constraints.tiesOf(id).forEach(tie -> choice.need(Capability.EQUALITY, "foreign key " + tie.key()));
        });
    }

    private void applyMaterializedKeys() {
        session.attemptEach(
                work.query(UNIQUE_VIEWS),
                view -> work.internally(() -> SavedView.read(work, view.integer(0)))
                        .uniqueSources(work)
                        .forEach(source -> Optional.ofNullable(byEntry.get(source.id()))
                                .ifPresent(
                                        it -> it.need(Capability.EQUALITY, "a unique index of view " + view.text(1)))),
                // The plan reports a view that cannot be made again.
                (_, _) -> {});
    }

    private void applyDemands(Study study) {
        record Use(Choice choice, @Nullable Capability word, String operation) {}
        Map<Use, Integer> counts = new LinkedHashMap<>();
        SharedKeys keys = new SharedKeys(choices.values());
        for (Set<Demand> ofStatement : study.demands()) {
            Set<Use> uses = new LinkedHashSet<>();
            for (Demand demand : ofStatement) {
                for (Choice choice : meantBy(demand.column(), study)) {
                    switch (demand) {
                        case Demand.Word it -> uses.add(new Use(choice, it.word(), it.operation()));
                        case Demand.Finished it -> uses.add(new Use(choice, null, it.operation()));
                        case Demand.SharedKey it ->
                            meantBy(it.other(), study).forEach(other -> keys.join(choice, other));
                        case Demand.Spread _ -> {}
                    }
                }
            }
            uses.forEach(use -> counts.merge(use, 1, Integer::sum));
        }
        counts.forEach((use, count) -> {
            String cause = use.operation() + " in " + count + (count == 1 ? " statement" : " statements");
            Capability word = use.word();
            if (word == null) {
                use.choice().remark("left to the proxy, since no label would save it a row: " + cause);
            } else {
                use.choice().need(word, cause);
            }
        });
        keys.name();
    }

    private List<Choice> meantBy(EncryptedColumn entry, Study study) {
        Choice choice = byEntry.get(entry.id());
        if (choice == null) {
            return List.of();
        }
        Relation table = choice.column().table();
        return namesakes(table).stream()
                .flatMap(oid -> Stream.ofNullable(
                        choices.get(new TableColumn.Id(oid, choice.column().name()))))
                .filter(other -> study.mayMean(table, other.column().table()))
                .toList();
    }

    /** Adds the columns that the plan finds to follow, and makes comments of the lines that it finds blocked. */
    private void rehearse() {
        PolicyPlan plan = plan();
        int before = choices.size();
        plan.followers().forEach(it -> adopt(it.column().id(), it.reason(), STORE));
        if (choices.size() > before) {
            applyConstraints(false);
            plan = plan();
        }
        for (PolicyPlan.Blocker blocker : plan.blockers()) {
            blocker.columns().forEach(id -> block(id, blocker.problem() + ". " + blocker.wayOut()));
        }
    }

    private PolicyPlan plan() {
        List<Policy.Entry> entries = choices.values().stream()
                .map(it -> new Policy.Entry(
                        0, it.column().table().name(), it.column().name(), it.label()))
                .toList();
        return PolicyPlanner.plan(session, new Policy(entries));
    }

    /** A foreign key would bring the label back. */
    private void block(TableColumn.Id id, String problem) {
        Choice choice = choices.get(id);
        if (choice == null || choice.column().encrypted() != null) {
            return;
        }
        boolean known = choice.isBlocked();
        choice.block(problem);
        for (Constraints.Tie tie : known ? List.<Constraints.Tie>of() : constraints.tiesOf(id)) {
            if (Optional.ofNullable(choices.get(tie.other()))
                    .filter(Choice::isBlocked)
                    .isEmpty()) {
                block(tie.other(), "foreign key " + tie.key() + " ties it to " + choice.column());
            }
        }
    }

    /** With no schema, a line also covers the table of a schema that is made later. */
    private Name nameOf(Relation table) {
        return namesakes(table).size() == 1 && session.isOnPath(table.name().schema())
                ? new Name(null, table.name().name())
                : table.name();
    }

    private Set<Integer> namesakes(Relation table) {
        return tablesByName.getOrDefault(table.name().name(), Set.of());
    }
}
