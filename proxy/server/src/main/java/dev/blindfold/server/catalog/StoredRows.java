package dev.blindfold.server.catalog;

import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Converts between the catalog's contents and the rows of its tables. */
final class StoredRows {
    private StoredRows() {}

    static Set<StoredRow> of(Contents contents) {
        Set<StoredRow> rows = new HashSet<>();
        contents.keys().values().forEach(key -> rows.add(row(key)));
        contents.columns().values().forEach(column -> rows.add(row("columns", column)));
        contents.retired().values().forEach(column -> rows.add(row("retired", column)));
        // An entry is in both while it waits for a column, and has one list of checks.
        Map<Integer, EncryptedColumn> entries = new HashMap<>(contents.retired());
        entries.putAll(contents.columns());
        for (EncryptedColumn column : entries.values()) {
            if (column.userDomain() != null) {
                rows.add(StoredRow.of(
                        "column_bases",
                        column.id(),
                        column.userDomain().defaultSql(),
                        Integer.toUnsignedString(column.type().oid()),
                        column.type().modifier()));
            }
            for (int i = 0; i < column.checks().size(); i++) {
                EncryptedColumn.Check check = column.checks().get(i);
                rows.add(StoredRow.of("checks", column.id(), i, check.name(), check.expression()));
                if (check.state() != EncryptedColumn.Check.State.VALID || check.comment() != null) {
                    rows.add(StoredRow.of("check_notes", column.id(), check.name(), check.state(), check.comment()));
                }
            }
        }
        contents.placements()
                .forEach((name, placed) -> placed.forEach(
                        (column, id) -> rows.add(StoredRow.of("placements", name.schema(), name.name(), column, id))));
        contents.namesakes().forEach(name -> rows.add(StoredRow.of("namesakes", name.schema(), name.name())));
        contents.views().forEach((name, view) -> {
            rows.add(StoredRow.of(
                    "views", name.schema(), name.name(), view.query(), view.searchPath(), view.expanded()));
            if (view.original() != null) {
                rows.add(StoredRow.of("view_originals", name.schema(), name.name(), view.original()));
            }
        });
        contents.vacancies()
                .forEach((name, vacant) -> vacant.forEach((column, label) -> rows.add(
                        StoredRow.of("vacancies", name.schema(), name.name(), column, LabelParser.print(label)))));
        contents.definitions()
                .forEach((kind, texts) ->
                        texts.forEach((name, text) -> rows.add(StoredRow.of("definitions", kind, name, text))));
        return rows;
    }

    /** Leaves out a column whose key is missing, which only a damaged catalog has. */
    static Contents parse(Set<StoredRow> rows) {
        Contents contents = Contents.empty();
        in(rows, "keys")
                .map(StoredRows::key)
                .forEach(key -> contents.keys().put(key.ref().id(), key));
        Map<List<String>, StoredRow> notes = new HashMap<>();
        in(rows, "check_notes").forEach(row -> notes.put(List.of(row.text(0), row.text(1)), row));
        Map<Integer, List<EncryptedColumn.Check>> checks = new HashMap<>();
        in(rows, "checks")
                .sorted(Comparator.comparingInt(row -> row.integer(1)))
                .forEach(row -> checks.computeIfAbsent(row.integer(0), _ -> new ArrayList<>())
                        .add(check(row, notes.get(List.of(row.text(0), row.text(2))))));
        Map<Integer, StoredRow> bases = new HashMap<>();
        in(rows, "column_bases").forEach(row -> bases.put(row.integer(0), row));
        Stream.concat(in(rows, "columns"), in(rows, "retired")).forEach(row -> {
            WrappedKey key = contents.keys().get(row.integer(5));
            if (key != null) {
                int id = row.integer(0);
                (row.table().equals("retired") ? contents.retired() : contents.columns())
                        .put(id, column(row, key.ref(), checks.getOrDefault(id, List.of()), bases.get(id)));
            }
        });
        in(rows, "placements").forEach(row -> contents.place(name(row), row.text(2), row.integer(3)));
        in(rows, "namesakes").forEach(row -> contents.namesakes().add(name(row)));
        in(rows, "views")
                .forEach(row -> contents.views()
                        .put(
                                name(row),
                                new ViewDefinition(row.text(2), row.text(3), Boolean.parseBoolean(row.text(4)))));
        in(rows, "vacancies").forEach(row -> contents.vacate(name(row), row.text(2), LabelParser.parse(row.text(3))));
        in(rows, "view_originals")
                .forEach(row ->
                        contents.views().computeIfPresent(name(row), (_, view) -> view.withOriginal(row.text(2))));
        in(rows, "definitions").forEach(row -> contents.define(row.text(0), row.text(1), row.text(2)));
        return contents;
    }

    private static StoredRow row(WrappedKey key) {
        KeyRef ref = key.ref();
        Collation collation = ref.collation();
        return StoredRow.of(
                "keys",
                ref.id(),
                key.name(),
                ref.format(),
                ref.family(),
                collation.provider(),
                collation.collate(),
                collation.ctype(),
                collation.deterministic(),
                key.wrapped());
    }

    private static WrappedKey key(StoredRow row) {
        Collation collation =
                new Collation(row.text(4).charAt(0), row.text(5), row.text(6), Boolean.parseBoolean(row.text(7)));
        return new WrappedKey(
                new KeyRef(row.integer(0), CellFormat.valueOf(row.text(2)), Family.valueOf(row.text(3)), collation),
                row.fields().get(1),
                row.text(8));
    }

    private static StoredRow row(String table, EncryptedColumn column) {
        return StoredRow.of(
                table,
                column.id(),
                column.name(),
                Integer.toUnsignedString(column.declaredType().oid()),
                column.declaredType().modifier(),
                LabelParser.print(column.label()),
                column.key().id(),
                column.defaultSql());
    }

    private static EncryptedColumn column(
            StoredRow row, KeyRef key, List<EncryptedColumn.Check> checks, @Nullable StoredRow base) {
        return new EncryptedColumn(
                row.integer(0),
                row.text(1),
                type(base == null ? row : base),
                LabelParser.parse(row.text(4)),
                key,
                row.fields().get(6),
                List.copyOf(checks),
                base == null
                        ? null
                        : new EncryptedColumn.UserDomain(
                                type(row), base.fields().get(1)));
    }

    private static SqlType type(StoredRow row) {
        return new SqlType(row.integer(2), row.integer(3));
    }

    private static EncryptedColumn.Check check(StoredRow row, @Nullable StoredRow note) {
        return note == null
                ? new EncryptedColumn.Check(row.text(2), row.text(3))
                : new EncryptedColumn.Check(
                        row.text(2),
                        row.text(3),
                        EncryptedColumn.Check.State.valueOf(note.text(2)),
                        note.fields().get(3));
    }

    private static Name name(StoredRow row) {
        return new Name(row.text(0), row.text(1));
    }

    private static Stream<StoredRow> in(Set<StoredRow> rows, String table) {
        return rows.stream().filter(row -> row.table().equals(table));
    }
}
