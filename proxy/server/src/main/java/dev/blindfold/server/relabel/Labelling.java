package dev.blindfold.server.relabel;

import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.BoundColumns;
import dev.blindfold.server.table.Change;
import dev.blindfold.server.table.Checks;
import dev.blindfold.server.table.ColumnRules;
import dev.blindfold.server.table.ColumnTypes;
import dev.blindfold.server.table.ForeignKey;
import dev.blindfold.server.table.ListedKeys;
import dev.blindfold.server.table.RowValues;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.SchemaStatement;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Collation;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives columns their labels and keys. */
public final class Labelling {
    private static final Set<Capability> NEED_EXTENSION = Set.of(Capability.SUM, Capability.PRODUCT, Capability.SPLICE);

    /** @param relabelled the tables in which a column has got another label and kept its content */
    private record Pending(List<Change> changes, List<Integer> relabelled) {}

    private final SchemaWork work;

    private final Consumer<List<Change>> converter;

    public Labelling(SchemaWork work) {
        this(work, changes -> Conversion.run(work, changes));
    }

    /** @param converter carries out the changes to the columns' content */
    Labelling(SchemaWork work, Consumer<List<Change>> converter) {
        this.work = work;
        this.converter = converter;
    }

    /** Runs SECURITY LABEL FOR blindfold. */
    public String run(SchemaStatement.Label statement) {
        work.requireAdmin();

        if (statement.column() == null) {
            throw new SqlException(SqlState.INVALID_PARAMETER_VALUE, "only a column can have a blindfold label");
        }
        // The look-up may lock the table, and whoever holds the catalog may be waiting for that table.
        work.editor().begin(List.of());
        TableColumn column = find(work, statement.column());
        String text = statement.words();
        label(column, text == null ? null : LabelParser.parse(text));
        return "SECURITY LABEL";
    }

    /** The column that a dotted name means, as an operator has typed it. */
    static TableColumn find(SchemaWork work, String name) {
        ParsedStatement statement =
                ParsedStatement.parse("SECURITY LABEL FOR blindfold ON COLUMN " + name + " IS NULL");
        return find(work, Objects.requireNonNull(((SchemaStatement.Label) SchemaStatement.of(statement)).column()));
    }

    private static TableColumn find(SchemaWork work, List<String> parts) {
        if (parts.size() < 2) {
            throw new SqlException(SqlState.SYNTAX_ERROR, "column name must be qualified");
        }
        Name name = Name.of(parts.subList(0, parts.size() - 1));
        Relation table = work.context()
                .catalog()
                .relation(name)
                .orElseThrow(
                        () -> new SqlException(SqlState.UNDEFINED_TABLE, "relation \"" + name + "\" does not exist"));
        return TableColumn.of(table, parts.getLast());
    }

    /** With no label, decrypts. */
    void label(TableColumn found, @Nullable Label asked) {
        Label label = asked == null || !found.table().isTable() ? asked : BoundColumns.complete(work, found, asked);
        boolean namesObjects = ObjectLabels.namesObjects(found.column());
        if (!namesObjects && has(found, label)) {
            return;
        }
        if (label == null) {
            new Decryption(work).removeLabels(List.of(found));
            return;
        }
        work.internally(() -> {
            requireOwnColumn(work, found);
            work.seize(found.table().oid());
            TableColumn column = TableColumn.of(work, found.id());
            ObjectLabels objects = new ObjectLabels(work);
            if (namesObjects) {
                new Decryption(work).openCells(List.of(column));
                objects.label(column, label);
            } else if (!has(column, label)) {
                if (column.encrypted() == null) {
                    objects.encryptNamedByText(column);
                }
                KeyGroup group = new KeyGroup(work);
                group.add(KeyGroup.Member.of(work, column, label));
                apply(group, new Change(column, null), false);
            }
        });
    }

    /** Refuses the column of a view, and one that is inherited. */
    static void requireOwnColumn(SchemaWork work, TableColumn column) {
        if (column.table().kind() != 'r' && column.table().kind() != 'p') {
            throw new SqlException(
                    SqlState.WRONG_OBJECT_TYPE, "\"" + column.table().name().name() + "\" is not a table");
        }
        column.requireRoot(work);
    }

    /** Gives many columns their labels, with one rewrite of each table. */
    void labelAll(List<Wanted> columns) {
        work.internally(() -> {
            List<Wanted> together = columns.stream().filter(this::joinsOthers).toList();
            together.stream().map(it -> it.column().table().oid()).distinct().forEach(work::seize);
            labelTogether(together);
        });
        // This also finds a column to which a foreign key's other end has left its former label.
        columns.forEach(it -> label(TableColumn.of(work, it.column().id()), it.label()));
    }

    /** Large objects are not in their table, and an inherited column changes with its parent's. */
    private boolean joinsOthers(Wanted it) {
        TableColumn column = it.column();
        return !ObjectLabels.namesObjects(column.column()) && !has(column, it.label()) && !column.isInherited(work);
    }

    private void labelTogether(List<Wanted> columns) {
        Map<TableColumn.Id, Wanted> wanted = new LinkedHashMap<>();
        ObjectLabels objects = new ObjectLabels(work);
        for (Wanted it : columns) {
            TableColumn column = TableColumn.of(work, it.column().id());
            wanted.put(column.id(), new Wanted(column, BoundColumns.complete(work, column, it.label())));
            if (column.encrypted() == null) {
                objects.encryptNamedByText(column);
            }
        }
        KeyGroup.Ties ties = new KeyGroup.Ties(
                column -> ForeignKey.touching(work, column),
                column -> Optional.ofNullable(wanted.get(column.id()))
                        .map(Wanted::label)
                        .or(() -> work.listed(column).map(Policy.Entry::label)));
        Map<String, List<Wanted>> byKey = Wanted.byKey(wanted.values());
        Set<TableColumn.Id> grouped = new HashSet<>();
        Pending pending = new Pending(new ArrayList<>(), new ArrayList<>());
        for (Wanted first : wanted.values()) {
            if (!grouped.contains(first.column().id())) {
                KeyGroup group = new KeyGroup(work, ties);
                group.gather(first, byKey);
                group.members().forEach(it -> grouped.add(it.column().id()));
                prepare(group, new Change(first.column(), null), wanted.keySet(), false, pending);
            }
        }
        carryOut(pending);
    }

    /** Puts the two ends of a foreign key that is about to be added under one key. One end is encrypted. */
    public void tie(TableColumn referencing, TableColumn referenced) {
        if (referencing.encrypted() != null
                && referenced.encrypted() != null
                && referencing.entry().key().equals(referenced.entry().key())) {
            return;
        }
        ListedKeys listed = new ListedKeys(work);
        if (listed.originOf(referencing).isEmpty()
                && listed.originOf(referenced).isEmpty()) {
            work.requireAdmin();
        }
        work.internally(() -> {
            work.editor()
                    .begin(List.of(referencing.table().oid(), referenced.table().oid()));
            TableColumn first = TableColumn.of(work, (referenced.encrypted() != null ? referenced : referencing).id());
            TableColumn second = TableColumn.of(work, (referenced.encrypted() != null ? referencing : referenced).id());
            KeyGroup group = new KeyGroup(work);
            group.tie(first.root(work), first.entry().label());
            group.tie(second.root(work), first.entry().label());
            Stream.of(first, second)
                    .filter(end -> end.encrypted() != null)
                    .forEach(end -> requireComparable(end, end.entry().label()));
            apply(group, new Change(first, null), false);
        });
    }

    /** Gives an encrypted column, whose table the caller has seized, another type or collation. */
    public void retype(
            TableColumn column,
            SqlType type,
            Collation collation,
            EncryptedColumn.@Nullable UserDomain domain,
            Values.Coercion coercion,
            @Nullable RowValues using) {
        Label label = Arrivals.retyped(work, column, type, collation);
        work.internally(() -> {
            KeyGroup group = new KeyGroup(work);
            group.add(new KeyGroup.Member(column, label, type, collation, domain));
            apply(group, new Change(column, null, coercion, using), false);
        });
    }

    /** Gives an encrypted column, whose table the caller has seized, other values. No trigger fires. */
    public void refill(TableColumn column, RowValues values) {
        work.internally(() -> {
            KeyGroup group = new KeyGroup(work);
            group.add(KeyGroup.Member.of(work, column, column.entry().label()));
            apply(group, new Change(column, null, Values.Coercion.ASSIGNMENT, values), false);
        });
        TableColumn now = TableColumn.of(work, column.id());
        Checks.validate(work, now, now.entry().checks());
    }

    /** Puts an encrypted column, and all that are tied to it, under a new key. */
    void rotate(TableColumn found) {
        rekey(found, true);
    }

    /** As {@link #rotate}, if the key that it has has ceased to suit it. */
    public void renew(TableColumn found) {
        rekey(found, false);
    }

    /** As {@link #rotate}, and changes the binary form of each value. The tied columns have the same type. */
    public void edit(TableColumn found, UnaryOperator<byte[]> edit) {
        new Labelling(work, changes -> converter.accept(Lists.map(changes, it -> it.withEdit(edit)))).rotate(found);
    }

    private void rekey(TableColumn found, boolean always) {
        work.internally(() -> {
            TableColumn.Id root = found.root(work).id();
            work.seize(root.table());
            TableColumn column = TableColumn.of(work, root);
            if (column.encrypted() == null) {
                throw new SqlException(
                        SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "column " + column + " is not encrypted");
            }
            KeyGroup group = new KeyGroup(work);
            group.tie(column, column.entry().label());
            apply(group, new Change(column, null), always);
        });
    }

    /** @param subject the column that was asked for, and how it gets its values */
    private void apply(KeyGroup group, Change subject, boolean freshKey) {
        Pending pending = new Pending(new ArrayList<>(), new ArrayList<>());
        prepare(group, subject, Set.of(subject.column().id()), freshKey, pending);
        carryOut(pending);
    }

    private void carryOut(Pending pending) {
        converter.accept(pending.changes());
        pending.relabelled().forEach(table -> Audit.settle(work, table));
    }

    /** Makes the group's key and entries. A plain member that was not asked for draws a notice. */
    private void prepare(KeyGroup group, Change subject, Set<TableColumn.Id> asked, boolean freshKey, Pending pending) {
        group.members().forEach(this::check);
        group.members().forEach(member -> checkTies(group, member));
        KeyRef key = group.key(freshKey);
        ListedKeys listed = new ListedKeys(work);
        group.members().stream()
                .flatMap(member -> listed.originOf(member.column()).stream())
                .findFirst()
                .ifPresent(origin -> listed.mark(key, origin));
        for (KeyGroup.Member member : group.members()) {
            TableColumn column = member.column();
            ColumnRules rules = ColumnRules.of(work, column);
            EncryptedColumn now = column.encrypted();
            boolean isSubject = column.id().equals(subject.column().id());
            RowValues using = isSubject ? subject.using() : null;
            if (now != null) {
                EncryptedColumn wanted = new EncryptedColumn(
                        now.id(),
                        now.name(),
                        member.type(),
                        member.label(),
                        key,
                        now.defaultSql(),
                        now.checks(),
                        member.domain());
                if (wanted.equals(now) && using == null) {
                    continue;
                }
                work.seize(column.table().oid());
                column = TableColumn.of(work, column.id());
                if (using == null && new Change(column, wanted).keepsCiphertext()) {
                    work.editor().updateColumn(wanted);
                    pending.relabelled().add(column.table().oid());
                    continue;
                }
            } else if (!asked.contains(column.id())) {
                work.context()
                        .notice(
                                "NOTICE",
                                new SqlException(
                                        "00000",
                                        "a foreign key gives column %s the label '%s'"
                                                .formatted(column, LabelParser.print(member.label()))));
            }
            EncryptedColumn target = work.editor()
                    .createColumn(
                            column.toString(), member.type(), member.label(), key, rules.defaultSql(), rules.checks())
                    .withDomain(member.domain());
            if (member.domain() != null) {
                work.editor().updateColumn(target);
            }
            pending.changes().add(new Change(column, target, subject.coercion(), using));
        }
    }

    static void checkTies(KeyGroup group, KeyGroup.Member member) {
        if (!group.foreignKeys(member.column()).isEmpty()) {
            requireComparable(member.column(), member.label());
        }
    }

    void check(KeyGroup.Member member) {
        TableColumn column = member.column();
        if (member.type().is(SqlType.OID)
                && !(column.encrypted() != null && ObjectLabels.namesObjects(column.column()))) {
            throw SqlException.refusal(
                    "column " + column + " cannot hold encrypted numbers of type oid, which vacuumlo has to read",
                    "Remove its label, change its type, and label it again.");
        }
        ColumnTypes.requirePortable(
                work,
                column,
                member.domain() == null ? member.type() : member.domain().type());
        LabelParser.check(
                member.label(),
                column.toString(),
                member.type(),
                member.collation(),
                work.context().catalog().userTypes());
        if (!Collections.disjoint(member.label().capabilities(), NEED_EXTENSION)
                && !work.editor().hasExtension()) {
            throw SqlException.refusal(
                    "the labels sum, product and splice need the extension blindfold, which this database lacks",
                    "Install the extension on the database's server and restart the proxy, or label " + column
                            + " without them. The label total needs no extension.");
        }
    }

    /** Otherwise the other end's label would make the column leak more than its own says. */
    private static void requireComparable(TableColumn column, Label label) {
        if (!KeyGroup.formatOf(label).isComparable()) {
            throw SqlException.refusal(
                    "a foreign key cannot compare the randomized cells of column " + column,
                    "Add equality to the column's label.");
        }
    }

    private static boolean has(TableColumn column, @Nullable Label label) {
        return Objects.equals(
                label, column.encrypted() == null ? null : column.entry().label());
    }
}
