package dev.blindfold.server.relabel;

import dev.blindfold.server.code.SavedCode;
import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.Change;
import dev.blindfold.server.table.Collations;
import dev.blindfold.server.table.ColumnList;
import dev.blindfold.server.table.ColumnRules;
import dev.blindfold.server.table.ColumnStorage;
import dev.blindfold.server.table.Dependents;
import dev.blindfold.server.table.ForeignKey;
import dev.blindfold.server.table.SavedCheck;
import dev.blindfold.server.table.SavedIndex;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.Shards;
import dev.blindfold.server.table.StatisticsTargets;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.server.view.SavedPolicies;
import dev.blindfold.server.view.SavedView;
import dev.blindfold.server.view.TrustedCallers;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Encrypts, re-encrypts or decrypts some columns, and puts back all that depended on them. */
public final class Conversion {
    private Conversion() {}

    /** The caller has seized the tables, and each column is at the top of its inheritance. */
    public static void run(SchemaWork work, List<Change> changes) {
        run(work, changes, _ -> true);
    }

    /** The test is put to the name of each generated column that the proxy computes. */
    public static void run(SchemaWork work, List<Change> changes, Predicate<String> staysGenerated) {
        if (!changes.isEmpty()) {
            work.context()
                    .catalog()
                    .whileLabelling(() -> work.internally(() -> convert(work, changes, staysGenerated)));
        }
    }

    private static void convert(SchemaWork work, List<Change> changes, Predicate<String> staysGenerated) {
        List<TableColumn> columns = changes.stream().map(Change::column).toList();
        columns.forEach(column -> Shards.refuseChange(work, column));
        TrustedCallers callers = new TrustedCallers(work);
        SavedCode code = SavedCode.lift(work, columns);
        columns.forEach(column -> Dependents.refuse(work, column));
        List<ColumnRules> rules =
                columns.stream().map(column -> ColumnRules.of(work, column)).toList();
        List<SavedCheck> checks = IntStream.range(0, columns.size())
                .boxed()
                .flatMap(index -> SavedCheck.reading(work, columns.get(index), rules.get(index)).stream())
                .distinct()
                .toList();
        List<GeneratedColumn> generated = GeneratedColumn.around(work, changes).stream()
                .filter(column ->
                        column.inDatabase() || staysGenerated.test(column.id().name()))
                .toList();
        List<TableColumn> replaced = Stream.concat(
                        columns.stream(),
                        generated.stream().flatMap(column -> column.displaced(work, changes).stream()))
                .toList();
        List<ForeignKey> keys = replaced.stream()
                .flatMap(column -> ForeignKey.touching(work, column).stream())
                .distinct()
                .toList();
        List<SavedIndex> indexes = SavedIndex.affectedBy(work, changes);
        List<ColumnList> published = ColumnList.naming(work, columns);
        List<String> targets = columns.stream()
                .flatMap(column ->
                        StatisticsTargets.ofObjects(work, column.table().oid()).stream())
                .toList();
        List<SavedView> views = SavedView.affectedBy(work, replaced);

        Map<TableColumn, List<ColumnStorage>> storage = new HashMap<>();
        for (Change change : changes) {
            storage.put(change.column(), ColumnStorage.keptBy(work, change));
            if (change.target() != null) {
                Collations.carry(work, change.column(), change.target());
            }
        }

        code.liftFrom(Lists.map(views, SavedView::name));
        SavedPolicies policies = SavedPolicies.lift(work, columns, views);
        views.reversed().forEach(view -> view.drop(work));
        keys.forEach(key -> key.drop(work));
        indexes.forEach(index -> index.drop(work));
        checks.forEach(check -> check.drop(work));
        published.forEach(list -> list.drop(work));
        generated.forEach(column -> column.lift(work));
        for (int index = 0; index < changes.size(); index++) {
            if (columns.get(index).encrypted() == null) {
                rules.get(index).remove(work, columns.get(index));
            }
        }
        TableRewrite.run(work, changes);
        for (int index = 0; index < changes.size(); index++) {
            if (changes.get(index).target() == null) {
                rules.get(index).restore(work, columns.get(index));
            }
        }
        work.changed();
        generated.forEach(column -> column.restore(work));
        checks.forEach(check -> check.create(work, changes.stream().allMatch(Change::keepsValues)));
        storage.forEach((column, kept) -> kept.forEach(each -> each.restore(work, column)));
        indexes.forEach(index -> index.create(work));
        published.forEach(list -> list.create(work));
        keys.forEach(key -> key.requireToWork(work));
        keys.forEach(key -> key.create(work));
        targets.forEach(work::execute);
        code.restore();
        views.forEach(view -> view.create(work));
        policies.restore();
        code.finish(!views.isEmpty());
        callers.settle();
        columns.stream().map(column -> column.table().oid()).distinct().forEach(table -> Audit.settle(work, table));
        generated.forEach(column -> conceal(work, column, columns));
    }

    private static void conceal(SchemaWork work, GeneratedColumn generated, List<TableColumn> changed) {
        if (!generated.revealsInput(work)) {
            return;
        }
        TableColumn column = TableColumn.of(work, generated.id());
        if (changed.stream().anyMatch(each -> each.id().equals(generated.id()))) {
            throw SqlException.refusal(
                    "column " + column + " cannot be decrypted while it is generated from an encrypted one",
                    "Remove the labels of the columns that it reads first, or name them all in one `blindfold decrypt`.");
        }
        GeneratedColumn.label(work, column);
    }
}
