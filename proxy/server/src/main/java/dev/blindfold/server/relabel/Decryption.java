package dev.blindfold.server.relabel;

import dev.blindfold.server.table.Change;
import dev.blindfold.server.table.ForeignKey;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Removes labels. The columns change together, so the foreign keys and generated columns among them need no order. */
public final class Decryption {
    private static final String LABELLED = """
            SELECT objoid, attname FROM blindfold.all_labels() JOIN pg_class c ON c.oid = objoid
            WHERE relkind IN ('r', 'p') AND relpersistence <> 't' ORDER BY objoid, objsubid""";

    private final SchemaWork work;

    public Decryption(SchemaWork work) {
        this.work = work;
    }

    /** Returns the names of the columns that had a label. */
    public List<String> ofAll(OnlineChange.Progress progress) {
        work.editor().begin(List.of());
        return reporting(
                work.query(LABELLED).stream()
                        .map(row -> TableColumn.of(work, new TableColumn.Id(row.integer(0), row.text(1))))
                        .filter(column -> !column.isInherited(work))
                        .toList(),
                progress);
    }

    /** Takes names as in SQL, and returns them in full. */
    public List<String> ofNamed(List<String> names, OnlineChange.Progress progress) {
        work.editor().begin(List.of());
        List<TableColumn> columns = Lists.map(names, name -> Labelling.find(work, name));
        for (TableColumn column : columns) {
            if (new PolicyEnforcer(work).labelOf(column).isEmpty()) {
                throw new SqlException(
                        SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "column " + column + " is not encrypted");
            }
        }
        return reporting(columns, progress);
    }

    private List<String> reporting(List<TableColumn> columns, OnlineChange.Progress progress) {
        work.reportRowsTo(new RowProgress(progress));
        removeLabels(columns);
        return columns.stream().map(TableColumn::fullName).distinct().toList();
    }

    void removeLabels(List<TableColumn> found) {
        work.internally(() -> {
            found.forEach(column -> Labelling.requireOwnColumn(work, column));
            found.stream().map(column -> column.table().oid()).distinct().forEach(work::seize);
            List<TableColumn> columns = found.stream()
                    .map(TableColumn::id)
                    .distinct()
                    .map(id -> TableColumn.of(work, id))
                    .toList();
            ObjectLabels objects = new ObjectLabels(work);
            columns.forEach(this::requireUnlisted);
            columns.forEach(objects::dropMark);
            openCells(columns);
            objects.decryptIfLast();
        });
    }

    /** The caller has seized the tables. */
    void openCells(List<TableColumn> columns) {
        List<TableColumn> encrypted =
                columns.stream().filter(column -> column.encrypted() != null).toList();
        Set<TableColumn.Id> together = encrypted.stream().map(TableColumn::id).collect(Collectors.toSet());
        for (TableColumn column : encrypted) {
            work.requireAccess(column.entry());
            ForeignKey.touching(work, column).forEach(key -> requireBothEnds(key, column, together));
        }
        Conversion.run(work, Lists.map(encrypted, column -> new Change(column, null)));
    }

    /** Encrypting spreads along a foreign key by itself, but nothing is decrypted that was not asked for. */
    private void requireBothEnds(ForeignKey key, TableColumn column, Set<TableColumn.Id> together) {
        for (ForeignKey.Pair pair : key.pairs()) {
            List<TableColumn> ends = Stream.of(pair.referencing(), pair.referenced())
                    .map(end -> TableColumn.of(work, end).root(work))
                    .toList();
            if (Lists.any(ends, end -> end.id().equals(column.id()))
                    && Lists.any(ends, end -> !together.contains(end.id()))) {
                throw SqlException.refusal(
                        "column " + column + " cannot be decrypted while foreign key " + key.name()
                                + " ties it to another",
                        "Name both %s in one `blindfold decrypt`, or drop the foreign key first."
                                .formatted(String.join(" and ", Lists.map(ends, TableColumn::fullName))));
            }
        }
    }

    private void requireUnlisted(TableColumn column) {
        work.listed(column).ifPresent(entry -> {
            throw SqlException.refusal(
                    "column " + column + " cannot be decrypted: it is listed in " + entry,
                    "Take the line out, and restart the proxy.");
        });
    }
}
