package dev.blindfold.server.table;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.ArrayText;
import java.util.ArrayList;
import java.util.List;

/**
 * A publication's list of one table's columns. It has to name the companions that hold their spellings too, and the
 * database rewrites no column while it is in one.
 *
 * @param columns companions included
 * @param filter the WHERE clause, or nothing
 */
public record ColumnList(String publication, int table, List<String> columns, String filter) {
    private static final String LISTS = """
            SELECT pubname, prrelid,
                   ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = prrelid AND attnum = ANY (prattrs) ORDER BY attnum),
                   coalesce(' WHERE (' || pg_get_expr(prqual, prrelid) || ')', '')
            FROM tree JOIN pg_publication_rel ON prrelid = tree.oid JOIN pg_publication p ON p.oid = prpubid
            WHERE prattrs IS NOT NULL""";

    /** The lists that name any of these columns. */
    public static List<ColumnList> naming(SchemaWork work, List<TableColumn> columns) {
        return columns.stream()
                .flatMap(column ->
                        of(work, column.table()).stream().filter(list -> list.columns.contains(column.name())))
                .distinct()
                .toList();
    }

    /** Adds to a table's lists the spellings that they lack. */
    public static void complete(SchemaWork work, Relation table) {
        work.internally(() -> {
            for (ColumnList list : of(work, table)) {
                if (!list.columns.containsAll(list.needed(work))) {
                    list.drop(work);
                    list.create(work);
                }
            }
        });
    }

    public void drop(SchemaWork work) {
        work.execute(alter("DROP", work));
    }

    /** With the companions that the columns have now. */
    public void create(SchemaWork work) {
        work.execute(
                alter("ADD", work) + " (" + String.join(", ", Lists.map(needed(work), Name::quote)) + ")" + filter);
    }

    private static List<ColumnList> of(SchemaWork work, Relation table) {
        return Lists.map(
                work.query(SchemaWork.TREE + LISTS, SchemaWork.oid(table.oid())),
                row -> new ColumnList(row.text(0), row.integer(1), ArrayText.names(row.text(2)), row.text(3)));
    }

    private List<String> needed(SchemaWork work) {
        List<String> needed = new ArrayList<>();
        for (Relation.Column column : work.relation(table).columns()) {
            if (columns.contains(column.name())) {
                needed.add(column.name());
                EncryptedColumn entry = column.encrypted();
                if (entry != null && entry.facets().contains(Facet.WRITTEN)) {
                    needed.add(entry.companion(Facet.WRITTEN));
                }
            }
        }
        return needed;
    }

    private String alter(String verb, SchemaWork work) {
        return "ALTER PUBLICATION " + Name.quote(publication) + " " + verb + " TABLE ONLY " + work.nameOf(table);
    }
}
