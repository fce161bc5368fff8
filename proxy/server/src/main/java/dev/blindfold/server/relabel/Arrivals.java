package dev.blindfold.server.relabel;

import dev.blindfold.server.catalog.Labelled;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.table.BoundColumns;
import dev.blindfold.server.table.Collations;
import dev.blindfold.server.table.ListedKeys;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Renaming;
import dev.blindfold.sql.ddl.SchemaStatement;
import dev.blindfold.sql.ddl.TableAlteration;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.Collation;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;

/** Gives the policy file's labels to the columns that one statement makes, or brings under a name that the file lists, and to {@link Drafts}. */
public final class Arrivals {
    private final SchemaWork work;
    private final Policy policy;
    private final ParsedStatement statement;
    private final SchemaStatement typed;
    private final List<Labelled> before;
    private final Drafts drafts;

    private Arrivals(SchemaWork work, ParsedStatement statement, SchemaStatement typed) {
        this.work = work;
        this.statement = statement;
        this.typed = typed;
        policy = work.context().catalog().policy();
        before = policy.entries().isEmpty() ? List.of() : work.editor().labels();
        drafts = new Drafts(work, statement);
    }

    /** Call it before the statement runs. */
    public static Arrivals expect(SchemaWork work, ParsedStatement statement, SchemaStatement typed) {
        Arrivals arrivals = new Arrivals(work, statement, typed);
        if (!arrivals.before.isEmpty() && SchemaStatement.makesColumns(statement)) {
            new ListedKeys(work).markAmong(arrivals.before);
        }
        return arrivals;
    }

    /** Call it once the statement has run, or before it fills the table that it has made. */
    public void label() {
        PolicyEnforcer enforcer = new PolicyEnforcer(work);
        // Renaming a schema locks none of its tables.
        Optional<String> schema = Optional.of(statement)
                .filter(_ -> typed instanceof SchemaStatement.Rename)
                .map(Renaming::of)
                .filter(renaming -> renaming.kind() == Renaming.Kind.SCHEMA)
                .map(Renaming::to);
        SequencedMap<Wanted, Policy.Entry> wanted = new LinkedHashMap<>();
        for (int oid : enforcer.tables(schema.isPresent())) {
            Relation table = work.relation(oid);
            if (schema.isPresent() && !schema.get().equals(table.name().schema())) {
                continue;
            }
            for (Relation.Column each : table.columns()) {
                policy.entryFor(table, each.name())
                        .filter(_ -> each.encrypted() == null || isNew(table, each) || getsKey(table, each))
                        .ifPresent(entry -> listed(enforcer, new TableColumn(table, each), entry)
                                .ifPresent(it -> wanted.put(it, entry)));
            }
            if (typed instanceof SchemaStatement.NewTable) {
                policy.entries().stream()
                        .filter(entry -> entry.covers(table.name())
                                && table.column(entry.column()).isEmpty())
                        .forEach(entry -> warn(work, entry + ": table " + table.name() + " has no such column"));
            }
        }
        Map<TableColumn, Policy.Entry> drafted = drafts.made();
        drafted.forEach((column, entry) -> {
            if (enforcer.labelOf(column).isEmpty()) {
                wanted.put(draft(column, entry), entry);
            }
        });
        if (typed instanceof SchemaStatement.Alteration) {
            // By itself, a new column that is empty takes its label with no rewrite.
            wanted.forEach((column, entry) -> enforcer.label(new LinkedHashMap<>(Map.of(column, entry))));
        } else {
            enforcer.label(wanted);
        }
        ListedKeys listed = new ListedKeys(work);
        drafted.forEach((column, entry) -> Optional.ofNullable(
                        TableColumn.of(work, column.id()).encrypted())
                .ifPresent(it -> listed.mark(it.key(), entry)));
    }

    /**
     * The label for an encrypted column that is getting another type. An application's migrations may take a column
     * through types that the file's label does not suit.
     */
    static Label retyped(SchemaWork work, TableColumn column, SqlType type, Collation collation) {
        Label now = column.entry().label();
        return new ListedKeys(work)
                .originOf(column)
                .filter(entry -> {
                    Label listed = narrow(
                            work,
                            entry,
                            column.entry().type(),
                            column.entry().key().collation());
                    return now.equals(listed) || now.equals(listed.withKey(null));
                })
                .map(entry -> fit(work, column, entry, type, collation))
                .orElse(now);
    }

    private boolean isNew(Relation table, Relation.Column column) {
        return before.stream()
                .noneMatch(it -> it.table().equals(table.name()) && it.column().equals(column.name()));
    }

    /** Whether the column has been waiting for its table's primary key, which this statement may have added. */
    private boolean getsKey(Relation table, Relation.Column column) {
        TableColumn waiting = new TableColumn(table, column);
        Label listed = policy.entryFor(table, column.name()).orElseThrow().label();
        return typed instanceof SchemaStatement.Alteration(TableAlteration alteration)
                && alteration.actions().stream().anyMatch(TableAlteration.AddConstraint.class::isInstance)
                && !listed.equals(listed.unbound())
                && waiting.entry().label().equals(listed.unbound())
                && BoundColumns.hasIdentity(work, waiting, listed);
    }

    private Optional<Wanted> listed(PolicyEnforcer enforcer, TableColumn column, Policy.Entry entry) {
        boolean plain = column.encrypted() == null;
        if (plain ? enforcer.labelOf(column).isPresent() : column.isInherited(work)) {
            return Optional.empty();
        }
        TableColumn root = column.root(work);
        if (!root.id().equals(column.id()) && work.listed(root).isPresent()) {
            return Optional.empty();
        }
        if (typed instanceof SchemaStatement.Rename) {
            reportSeen(column, entry, Renaming.of(statement));
        }
        Label label = fit(column, entry);
        if (label.has(Capability.BOUND) && !BoundColumns.hasIdentity(work, column, label)) {
            warn(work, entry + ": column " + column + " is not bound to its rows until their key is added");
            label = label.unbound();
        }
        return Optional.of(new Wanted(column, label));
    }

    private void reportSeen(TableColumn column, Policy.Entry entry, Renaming renaming) {
        Name table = Optional.ofNullable(renaming.relation())
                .orElseGet(() -> new Name(renaming.from(), column.table().name().name()));
        String name = renaming.kind() == Renaming.Kind.COLUMN ? renaming.from() : column.name();
        SeenValues.report(work, entry, column, table, name);
    }

    /** It gets the rest of the label with its listed name. Until then its rows may have no primary key. */
    private Wanted draft(TableColumn column, Policy.Entry entry) {
        Label label = fit(column, entry).unbound();
        work.context()
                .notice(
                        "NOTICE",
                        new SqlException(
                                "00000",
                                "%s: column %s has a working name for it, so it gets the label '%s'"
                                        .formatted(entry, column, LabelParser.print(label))));
        return new Wanted(column, label);
    }

    private Label fit(TableColumn column, Policy.Entry entry) {
        if (ObjectLabels.namesObjects(column.column())) {
            return entry.label();
        }
        return column.encrypted() == null
                ? fit(work, column, entry, column.column().type(), work.internally(() -> Collations.of(work, column)))
                : fit(
                        work,
                        column,
                        entry,
                        column.entry().type(),
                        column.entry().key().collation());
    }

    private static Label fit(
            SchemaWork work, TableColumn column, Policy.Entry entry, SqlType type, Collation collation) {
        Label label = KeyGroup.sharingIfAble(work, column, narrow(work, entry, type, collation), type, collation);
        if (!label.equals(entry.label())) {
            warn(
                    work,
                    "%s: the label does not suit the type of %s, so it gets the label '%s' until that changes"
                            .formatted(entry, column, LabelParser.print(label)));
        }
        return label;
    }

    private static Label narrow(SchemaWork work, Policy.Entry entry, SqlType type, Collation collation) {
        return LabelParser.narrow(
                entry.label(), type, collation, work.context().catalog().userTypes());
    }

    private static void warn(SchemaWork work, String text) {
        work.context().notice("WARNING", new SqlException("01000", text));
    }
}
