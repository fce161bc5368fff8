package dev.blindfold.server.relabel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.table.Change;
import dev.blindfold.server.table.Collations;
import dev.blindfold.server.table.ColumnReader;
import dev.blindfold.server.table.Indexes;
import dev.blindfold.server.table.LastColumns;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.Shards;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.server.table.WideCompanions;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Changes what some columns of a table store. The new content goes to a {@link RewriteStage}, and ALTER COLUMN TYPE takes it
 * from there into a new file. So the table stays the same object, no trigger fires, and neither the old file nor the
 * old statistics outlive the transaction.
 */
final class TableRewrite {
    private final SchemaWork work;
    private final List<RewriteStage> stages = new ArrayList<>();
    private final List<String> subcommands = new ArrayList<>();

    private TableRewrite(SchemaWork work) {
        this.work = work;
    }

    /** Nothing but simple indexes and keys may still depend on the columns. */
    static void run(SchemaWork work, List<Change> changes) {
        List<List<Change>> tables = List.copyOf(changes.stream()
                .collect(Collectors.groupingBy(
                        change -> change.column().table().oid(), LinkedHashMap::new, Collectors.toList()))
                .values());
        for (int index = 0; index < tables.size(); index++) {
            List<Change> ofTable = tables.get(index);
            String step = "%d of %d: %s"
                    .formatted(
                            index + 1,
                            tables.size(),
                            ofTable.getFirst().column().table().name());
            work.counter()
                    .ifPresent(counter -> counter.begin(
                            step,
                            ofTable.stream()
                                    .mapToLong(change -> new ColumnReader(work, change.column()).count())
                                    .sum()));
            new TableRewrite(work).rewrite(ofTable);
            work.counter().ifPresent(SchemaWork.RowCounter::finish);
        }
    }

    /** In one statement, because a rewrite moves the rows away from the places under which they were staged. */
    private void rewrite(List<Change> changes) {
        if (changes.size() == 1 && swapsEmpty(changes.getFirst())) {
            return;
        }
        for (Change change : changes) {
            Shards.dropMirror(work, change.column());
            if (change.keepsCiphertext()) {
                keep(change);
            } else {
                replace(change);
            }
        }
        WideCompanions.keepRowsNarrow(work, changes.getFirst().column().table().oid());
        try {
            work.execute(changes.getFirst().column().alterTable() + String.join(", ", subcommands));
        } catch (SqlException e) {
            String columns =
                    changes.stream().map(change -> change.column().toString()).collect(Collectors.joining(" or "));
            throw e.state().equals(SqlState.PROGRAM_LIMIT_EXCEEDED) ? Indexes.tooLong(e, columns) : e;
        }
        stages.forEach(RewriteStage::drop);
        OutsideSnapshots.refuseWaitingDump(work);
    }

    /** A new column at the end of a table with rows has no values to encrypt, so one of cells can take its place. */
    private boolean swapsEmpty(Change change) {
        TableColumn column = change.column();
        EncryptedColumn target = change.target();
        if (target == null
                || column.encrypted() != null
                || change.using() != null
                || change.binds()
                || RewriteStage.isBegun(work, target)
                || !work.editor().placements(target).isEmpty()
                || column.query(work, "SELECT FROM attribute WHERE pg_relation_size(attrelid) > 0")
                        .isEmpty()
                || !new ColumnReader(work, column).isAllNull()) {
            return false;
        }
        Optional<LastColumns> last =
                LastColumns.from(work, column, _ -> typeOf(change, Facet.CELL)).filter(it -> !it.rewrites());
        last.ifPresent(columns -> {
            work.editor().whileUnconstrained(target, () -> {
                columns.replace(work);
                replaceCompanions(change, Facet::columnType);
            });
            Collations.carry(work, column, target);
            change.facets()
                    .forEach(facet ->
                            storageOf(change, facet).ifPresent(step -> work.execute(column.alterTable() + step)));
            WideCompanions.keepRowsNarrow(work, column.table().oid());
        });
        return last.isPresent();
    }

    /** See {@link WideCompanions}. */
    private static Optional<String> storageOf(Change change, Facet facet) {
        return facet.isWide()
                ? Optional.of("ALTER " + change.nameOf(facet) + " SET STORAGE EXTERNAL")
                : Optional.empty();
    }

    private void keep(Change change) {
        TableColumn column = change.column();
        column.column()
                .companions()
                .forEach((facet, name) -> work.execute(
                        column.alterTable() + "RENAME " + Name.quote(name) + " TO " + change.nameOf(facet)));
        subcommands.add("ALTER %s TYPE %s USING %1$s::bytea".formatted(column.quoted(), typeOf(change, Facet.CELL)));
    }

    private void replace(Change change) {
        RewriteStage stage = RewriteStage.complete(work, change, stages.size());
        stages.add(stage);
        stage.open();
        // To add a column of a domain would move the rows, so tags get theirs from the rewrite.
        replaceCompanions(change, facet -> facet.isCounted() ? facet.typeName() : facet.columnType());
        for (Facet facet : change.facets()) {
            String sent = stage.content(facet);
            subcommands.add("ALTER %s TYPE %s USING CASE WHEN %s THEN %s END"
                    .formatted(
                            change.nameOf(facet),
                            typeOf(change, facet),
                            change.using() == null && !change.binds()
                                    ? "num_nulls(" + change.column().quoted() + ") = 0"
                                    : "true",
                            unpacked(facet, sent)));
            storageOf(change, facet).ifPresent(subcommands::add);
            if (facet == Facet.BIND) {
                // A row that is inserted past the proxy could never be read.
                subcommands.add("ALTER " + change.nameOf(facet) + " SET NOT NULL");
            }
        }
    }

    private void replaceCompanions(Change change, Function<Facet, String> type) {
        TableColumn column = change.column();
        List<String> steps = new ArrayList<>();
        column.column().companions().values().forEach(name -> steps.add("DROP " + Name.quote(name)));
        change.facets().stream()
                .skip(1)
                .forEach(facet -> steps.add("ADD " + change.nameOf(facet) + " " + type.apply(facet)));
        if (!steps.isEmpty()) {
            work.execute(column.alterTable() + String.join(", ", steps));
        }
    }

    private String typeOf(Change change, Facet facet) {
        if (change.target() == null) {
            EncryptedColumn entry = change.column().entry();
            return work.spelling(entry.declaredType()) + Collations.clause(work, entry);
        }
        if (facet == Facet.CELL) {
            return "blindfold." + requireNonNull(change.target()).domain();
        }
        return facet.columnType();
    }

    private static String unpacked(Facet facet, String sent) {
        if (facet.isNumber()) {
            return "encode(" + sent + ", 'escape')::" + facet.columnType();
        }
        return facet.isTokenSet() ? "blindfold.tokens(" + sent + ", " + facet.tokenWidth() + ")" : sent;
    }
}
