package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.StoredView;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The rows of one of an expanded view's tables, as the view's stub passes them on in hidden columns. Read that way, the
 * database applies the rights of the view's owner, as it would for the view itself.
 *
 * @param number tells its rows from those of the stub's other windows
 * @param reader the view whose query names the table: this one, or an expanded view below it
 * @param source what the stub selects from: the table, or the stub of a view below
 * @param inSource its number in that other stub, or 0
 * @param names the columns that the query uses, as the table has them
 */
public record ViewWindow(
        int number, int reader, Name table, boolean only, Relation source, int inSource, List<String> names) {
    /** The column that holds the number. */
    public static final String NUMBER = Facet.HIDDEN_PREFIX + "window";

    /** Those of a view's query, bound with no view expanded. Empty if it needs more of a table than its columns. */
    public static List<ViewWindow> of(int view, Bound query, Catalog catalog) {
        Trees.Inventory inventory = Trees.inventory(query.statement());
        Map<Name, Set<String>> used = new HashMap<>();
        for (Expr expr : inventory.expressions()) {
            Relation table = switch (expr) {
                case Expr.Column it -> query.tables().get(it.alias());
                case Expr.Star it -> query.tables().get(it.qualifier().getFirst());
                default -> null;
            };
            if (table != null && table.expansion() == null) {
                if (!(expr instanceof Expr.Column column)
                        || table.column(column.name()).isEmpty()) {
                    return List.of();
                }
                Set<String> names = used.computeIfAbsent(table.name(), _ -> new HashSet<>());
                names.add(column.name());
                query.column(column)
                        .map(Relation.Column::encrypted)
                        .ifPresent(it -> names.addAll(it.label().row()));
            }
        }
        List<ViewWindow> windows = new ArrayList<>();
        for (From.Leaf leaf : inventory.leaves()) {
            if (leaf instanceof From.Table from && !from.isCte()) {
                List<ViewWindow> found = onto(view, from, query.table(from), used, catalog);
                if (found.isEmpty() || from.sample() != null) {
                    return List.of();
                }
                found.stream()
                        .filter(it -> windows.stream().noneMatch(known -> known.shows(it.reader, it.table, it.only)))
                        .forEachOrdered(it -> windows.add(new ViewWindow(
                                windows.size() + 1, it.reader, it.table, it.only, it.source, it.inSource, it.names)));
            }
        }
        return windows;
    }

    /** Those of an existing expanded view. */
    static List<ViewWindow> of(Relation view, Catalog catalog) {
        StoredView stored = requireNonNull(view.view());
        return stored.hasWindows()
                ? of(view.oid(), WrittenQuery.parse(stored.query()).bindUnexpanded(catalog), catalog)
                : List.of();
    }

    private static List<ViewWindow> onto(
            int view, From.Table from, Relation table, Map<Name, Set<String>> used, Catalog catalog) {
        if (table.expansion() != null) {
            return Lists.map(
                    of(table, catalog),
                    it -> new ViewWindow(0, it.reader, it.table, it.only, it.in(table), it.number, it.names));
        }
        List<Relation.Column> columns = table.columns().stream()
                .filter(column -> used.getOrDefault(table.name(), Set.of()).contains(column.name()))
                .toList();
        return List.of(new ViewWindow(
                0,
                view,
                table.name(),
                from.only(),
                new Relation(table.oid(), table.name(), table.kind(), columns, null),
                0,
                Lists.map(columns, Relation.Column::name)));
    }

    boolean shows(int view, Name relation, boolean withoutChildren) {
        return reader == view && table.equals(relation) && only == withoutChildren;
    }

    /** The hidden columns that stand for the source's, in the same order. */
    public List<Relation.Column> columns() {
        return Lists.generate(names.size(), i -> {
            Relation.Column column = source.columns().get(i);
            String place = place(i);
            Map<Facet, String> companions = new EnumMap<>(Facet.class);
            column.companions().keySet().forEach(facet -> companions.put(facet, facet.columnName(place)));
            return new Relation.Column(
                    Facet.HIDDEN_PREFIX + place,
                    0,
                    column.type(),
                    column.collation(),
                    Lists.ifPresent(column.encrypted(), this::inWindow),
                    companions);
        });
    }

    private String place(int index) {
        return "w" + number + "_" + (index + 1);
    }

    /** The columns that identify a bound one's rows have other names here. */
    private EncryptedColumn inWindow(EncryptedColumn entry) {
        List<String> known = Lists.map(source.columns(), Relation.Column::name);
        return entry.withLabel(entry.label()
                .withRow(Lists.map(entry.label().row(), name -> Facet.HIDDEN_PREFIX + place(known.indexOf(name)))));
    }

    /** The stub of a view, as a relation of this window's columns and then its number. */
    Relation in(Relation view) {
        Relation.Column place = new Relation.Column(NUMBER, 0, SqlType.INTEGER, null, null, Map.of());
        return new Relation(
                view.oid(),
                view.name(),
                view.kind(),
                Lists.concat(columns(), List.of(place)),
                null,
                null,
                view.insertion(),
                List.of());
    }
}
