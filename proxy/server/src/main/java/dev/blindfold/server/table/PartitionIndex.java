package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.IndexCreation;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A partition's part of an index that is about to be made again.
 *
 * @param name null if PostgreSQL named it after a companion
 * @param extras the commands that restore what its parent's definition leaves out
 */
record PartitionIndex(int table, @Nullable String name, List<String> extras) {
    private static final String PARTS = """
            SELECT indrelid, c.oid, relname, c.oid::regclass FROM pg_partition_tree($1::regclass) part
            JOIN pg_index ON indexrelid = part.relid JOIN pg_class c ON c.oid = indexrelid WHERE level > 0 ORDER BY level""";

    /** Matches the name that PostgreSQL gives the copy of an index with a companion or a {@link Carrier} as a key. */
    static final String MISNAMED = "bf[$]|_(as_written|set_aside)[0-9]*_";

    /** Copies of a user's index that have such a name. Those of the proxy's own indexes have been renamed by now. */
    private static final String COPIES = """
            SELECT indrelid, c.oid::regclass, blindfold.pg_get_indexdef(c.oid) FROM tree JOIN pg_index ON indrelid = tree.oid
            JOIN pg_class c ON c.oid = indexrelid WHERE relname ~ $2 AND NOT starts_with(relname, 'bf$') ORDER BY c.oid""";

    static List<PartitionIndex> below(SchemaWork work, String index) {
        return work.query(PARTS, index).stream()
                .map(row -> row.text(2).contains(Facet.HIDDEN_PREFIX)
                        ? new PartitionIndex(row.integer(0), null, List.of())
                        : new PartitionIndex(row.integer(0), row.text(2), SavedIndex.extrasOf(work, row.integer(1))))
                .toList();
    }

    /** Gives the parts of the new index what those of the old one had. */
    static void restore(SchemaWork work, String index, List<PartitionIndex> saved) {
        Map<Integer, PartitionIndex> byTable = new HashMap<>();
        saved.stream().filter(part -> part.name != null).forEach(part -> byTable.put(part.table, part));
        for (Row row : work.query(PARTS, index)) {
            PartitionIndex part = byTable.get(row.integer(0));
            if (part != null && part.name != null) {
                if (!part.name.equals(row.text(2))) {
                    work.execute("ALTER INDEX " + row.text(3) + " RENAME TO " + Name.quote(part.name));
                }
                part.extras.forEach(work::execute);
            }
        }
    }

    /** Gives each copy that PostgreSQL named after a companion the name that it would have on a plain table. */
    static void nameCopies(SchemaWork work, Relation table) {
        for (Row row : work.query(SchemaWork.TREE + COPIES, SchemaWork.oid(table.oid()), MISNAMED)) {
            Relation owner = work.relation(row.integer(0));
            String name = Indexes.freeName(
                    work, owner, IndexCreation.printed(row.text(2)).titles());
            work.execute("ALTER INDEX " + row.text(1) + " RENAME TO " + Name.quote(name));
        }
    }
}
