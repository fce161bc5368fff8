package dev.blindfold.server.ddl;

import dev.blindfold.server.relabel.Conversion;
import dev.blindfold.server.relabel.GeneratedColumn;
import dev.blindfold.server.relabel.SeenValues;
import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.Change;
import dev.blindfold.server.table.Collations;
import dev.blindfold.server.table.ColumnRules;
import dev.blindfold.server.table.ListedKeys;
import dev.blindfold.server.table.Mentions;
import dev.blindfold.server.table.RowRules;
import dev.blindfold.server.table.SavedCheck;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.Shards;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Lets a table join or leave a parent. While it is a child, its encrypted columns have the parent's entries. */
final class Inheritance {
    private Inheritance() {}

    /** Runs ATTACH PARTITION or INHERIT, once the child's columns are encrypted as the parent's are. */
    static void join(SchemaWork work, Relation parent, Relation child, Runnable command) {
        work.seize(child.oid());
        Relation table = work.relation(child.oid());
        Relation above = work.relation(parent.oid());
        List<Change> changes = new ArrayList<>();
        List<SavedCheck> own = new ArrayList<>();
        for (Relation.Column each : table.columns()) {
            TableColumn column = new TableColumn(table, each);
            Optional<Relation.Column> inherited = above.column(each.name());
            EncryptedColumn entry = inherited.map(Relation.Column::encrypted).orElse(null);
            if (entry == null && each.encrypted() != null && inherited.isPresent()) {
                throw SqlException.refusal(
                        "encrypted column " + column + " cannot come under "
                                + above.name().name() + ", where it is not encrypted",
                        "Label the parent's column first.");
            }
            if (entry != null && !entry.equals(each.encrypted())) {
                requireAlike(work, TableColumn.of(above, each.name()), column);
                new ListedKeys(work)
                        .originOf(TableColumn.of(above, each.name()))
                        .ifPresent(line -> SeenValues.report(work, line, column, table.name(), each.name()));
                changes.add(new Change(column, entry));
                ColumnRules.of(work, column)
                        .beyond(ColumnRules.of(entry))
                        .forEach(check -> own.add(SavedCheck.of(column, check)));
            }
        }
        if (!RowRules.generated(work, above).equals(GeneratedColumn.rulesOf(work, table, above))) {
            throw SqlException.refusal(
                    "table %s has other generated columns than %s, where they involve encrypted columns"
                            .formatted(table.name().name(), above.name().name()),
                    "A partition or child shares them with its parent. Make them the same first.");
        }
        Conversion.run(work, changes);
        Shards.copyMirrors(work, above, child.oid());
        command.run();
        own.forEach(check -> work.internally(() -> check.create(work, true)));
        // The conversion has recorded the child's rules as the entries'.
        Stream.concat(
                        TableColumn.encryptedIn(above).stream()
                                .map(column -> column.root(work).table().oid()),
                        Stream.of(parent.oid()))
                .distinct()
                .forEach(oid -> Audit.settle(work, oid));
    }

    /** Runs DETACH PARTITION or NO INHERIT, and gives the former child entries of its own. */
    static void leave(SchemaWork work, Relation parent, Relation child, Runnable command) {
        work.editor().begin(List.of(child.oid()));
        command.run();
        work.changed();
        separate(
                work,
                TableColumn.encryptedIn(work.relation(child.oid())).stream()
                        .filter(column -> parent.column(column.name()).isPresent() && !column.isInherited(work))
                        .toList(),
                column -> ColumnRules.of(column.entry()).withChecks(check -> check.withComment(null)),
                _ -> true);
    }

    /**
     * Gives columns of one table new entries under the keys that they have.
     *
     * @param staysGenerated asked of each column that the proxy computes
     */
    static void separate(
            SchemaWork work,
            List<TableColumn> columns,
            Function<TableColumn, ColumnRules> rulesOf,
            Predicate<String> staysGenerated) {
        List<Change> changes = new ArrayList<>();
        for (TableColumn column : columns) {
            EncryptedColumn shared = column.entry();
            ColumnRules rules = rulesOf.apply(column);
            work.requireAccess(shared);
            work.seize(column.table().oid());
            changes.add(new Change(
                    column,
                    work.editor()
                            .createColumn(
                                    column.toString(),
                                    shared.type(),
                                    shared.label(),
                                    shared.key(),
                                    rules.defaultSql(),
                                    rules.checks())));
        }
        Conversion.run(work, changes, staysGenerated);
    }

    /** A column has one entry, so it can come from two parents only if they have it from one ancestor. */
    static void refuseTwoSources(Mentions parents) {
        for (Relation parent : parents.encrypted()) {
            for (TableColumn column : TableColumn.encryptedIn(parent)) {
                if (parents.relations().stream()
                        .anyMatch(other -> other.oid() != parent.oid()
                                && other.column(column.name())
                                        .filter(it -> !column.entry().equals(it.encrypted()))
                                        .isPresent())) {
                    throw SqlException.refusal(
                            "encrypted column " + column + " cannot be merged with another parent's column",
                            "Inherit it from one parent only.");
                }
            }
        }
    }

    /** A new column is plain, and would be merged with a child's column of its name. */
    static void refuseMerging(SchemaWork work, Relation parent, String name) {
        if (parent.column(name).isPresent() || parent.kind() == 'p') {
            return;
        }
        for (int child : work.tree(parent.oid())) {
            for (TableColumn column : TableColumn.encryptedIn(work.relation(child))) {
                if (column.name().equals(name)) {
                    throw SqlException.refusal(
                            "encrypted column " + column + " cannot be merged with a new column of its parent",
                            "Use NO INHERIT on the child, add and label the parent's column, and use INHERIT.");
                }
            }
        }
    }

    private static void requireAlike(SchemaWork work, TableColumn parent, TableColumn child) {
        child.requireRoot(work);
        if (child.encrypted() != null) {
            work.requireAccess(child.entry());
        }
        if (!child.column().type().equals(parent.entry().type())) {
            throw new SqlException(
                    SqlState.DATATYPE_MISMATCH,
                    "child table \"%s\" has different type for column \"%s\""
                            .formatted(child.table().name().name(), child.name()));
        }
        if (!Collations.of(work, child).equals(parent.entry().key().collation())) {
            throw new SqlException(
                    "42P21",
                    "child table \"%s\" has different collation for column \"%s\""
                            .formatted(child.table().name().name(), child.name()));
        }
        ColumnRules rules = ColumnRules.of(work, child);
        for (EncryptedColumn.Check check : parent.entry().checks()) {
            if (rules.checks().stream().noneMatch(own -> own.name().equals(check.name()))) {
                throw new SqlException(
                        SqlState.DATATYPE_MISMATCH, "child table is missing constraint \"" + check.name() + "\"");
            }
        }
        if (!rules.canComeFrom(ColumnRules.of(parent.entry()))) {
            throw ColumnRules.differ(parent, child.table());
        }
    }
}
