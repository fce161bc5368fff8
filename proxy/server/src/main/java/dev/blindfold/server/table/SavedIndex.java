package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.ddl.IndexCreation;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * An index that a change of its column's type would not carry over, because it has an expression, a predicate, an
 * operator class, a collation, a companion or partitions. The database rebuilds all the others by itself, and
 * {@link Companions} sees to the proxy's own.
 *
 * @param definition in terms of the columns that users see
 * @param extras the commands that restore what the definition leaves out
 */
public record SavedIndex(
        int table,
        String name,
        IndexCreation definition,
        boolean clustered,
        List<String> extras,
        List<PartitionIndex> parts) {
    /** The proxy's own indexes, on tokens, ranks and tags, come and go with their companions. */
    private static final String AFFECTED = """
            SELECT DISTINCT i.indrelid, c.oid::regclass::text, blindfold.pg_get_indexdef(c.oid), c.relname ~ $3, c.oid, i.indisclustered
            FROM attribute a
            JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = a.attrelid AND d.refobjsubid = a.attnum
            JOIN pg_index i ON d.classid = 'pg_class'::regclass AND i.indexrelid = d.objid
            JOIN pg_class c ON c.oid = i.indexrelid
            JOIN pg_am method ON method.oid = c.relam
            WHERE NOT c.relispartition AND NOT (method.amname = 'gin' AND strpos(c.relname, 'bf$') > 0)
              AND a.attname !~ '^bf[$].*[$](rank|tag|bucket)$' AND (
                starts_with(a.attname, 'bf$') OR i.indexprs IS NOT NULL OR i.indpred IS NOT NULL
                OR method.amname NOT IN ('btree', 'hash') OR c.relkind = 'I'
                OR EXISTS (
                    SELECT FROM unnest(i.indkey::int2[], i.indclass::oid[], i.indcollation::oid[]) k (number, class, sorting)
                    JOIN pg_opclass o ON o.oid = k.class
                    WHERE k.number = a.attnum AND (NOT o.opcdefault OR k.sorting <> a.attcollation)))""";

    private static final String EXTRAS = """
            SELECT command FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid, obj_description(c.oid, 'pg_class') note, unnest(ARRAY[
                CASE WHEN note IS NOT NULL THEN format('COMMENT ON INDEX %s IS %L', c.oid::regclass, note) END,
                (SELECT format('ALTER INDEX %s SET TABLESPACE %I', c.oid::regclass, spcname) FROM pg_tablespace WHERE oid = c.reltablespace),
                CASE WHEN c.relispartition AND c.relkind = 'i' THEN 'ALTER INDEX ' || c.oid::regclass || ' SET (' || array_to_string(c.reloptions, ', ') || ')' END,
                CASE WHEN i.indisclustered THEN format('ALTER TABLE %s CLUSTER ON %I', i.indrelid::regclass, c.relname) END,
                CASE WHEN i.indisreplident THEN format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I', i.indrelid::regclass, c.relname) END]) command
            WHERE c.oid = $1 AND command IS NOT NULL""";

    /** Refuses at once an index that could not be made again. */
    public static List<SavedIndex> affectedBy(SchemaWork work, List<Change> changes) {
        return affectedBy(work, changes, Runnable::run);
    }

    /** The same, with a judge that runs each test that may refuse. */
    public static List<SavedIndex> affectedBy(SchemaWork work, List<Change> changes, Consumer<Runnable> judge) {
        Map<String, SavedIndex> indexes = new LinkedHashMap<>();
        for (Change change : changes) {
            TableColumn column = change.column();
            EncryptedColumn target = change.target();
            if (target != null) {
                judge.accept(() -> Exclusions.requireToWork(work, column, target));
            }
            List<String> names = new ArrayList<>(column.column().companions().values());
            names.add(column.name());
            for (String name : names) {
                for (Row row : work.query(
                        TableColumn.ATTRIBUTES + AFFECTED,
                        SchemaWork.oid(column.table().oid()),
                        name,
                        PartitionIndex.MISNAMED)) {
                    SavedIndex index = indexes.computeIfAbsent(row.text(1), _ -> read(work, row));
                    if (target != null) {
                        judge.accept(() -> IndexText.requireToSuit(index.definition, column.name(), target));
                    }
                }
            }
            if (target != null) {
                judge.accept(() -> Indexes.requireUniqueToWork(work, column, target));
            }
        }
        return List.copyOf(indexes.values());
    }

    private static SavedIndex read(SchemaWork work, Row row) {
        // A copy that PostgreSQL named after a companion gets the name that it would have had.
        boolean unnamed = row.flag(3);
        IndexCreation printed = IndexCreation.printed(row.text(2));
        IndexCreation definition = unnamed ? printed.with("", printed.keys(), printed.predicate()) : printed;
        return unnamed
                ? new SavedIndex(row.integer(0), row.text(1), definition, false, List.of(), List.of())
                : new SavedIndex(
                        row.integer(0),
                        row.text(1),
                        definition,
                        row.flag(5),
                        extrasOf(work, row.integer(4)),
                        PartitionIndex.below(work, row.text(1)));
    }

    static List<String> extrasOf(SchemaWork work, int index) {
        return Stream.concat(
                        work.texts(EXTRAS, SchemaWork.oid(index)).stream(),
                        StatisticsTargets.ofIndex(work, index).stream())
                .toList();
    }

    public void drop(SchemaWork work) {
        work.execute("DROP INDEX " + name);
    }

    /** Refuses what {@link #create} would, once the catalog supposes the labels. */
    public void rehearse(SchemaWork work) {
        if (definition.unique()) {
            new IndexText(work, definition, work.relation(table)).physical();
        }
        requireToCluster(work);
    }

    /** What ciphertext has no use for goes into the index's predicate, and PostgreSQL clusters on no partial index. */
    private void requireToCluster(SchemaWork work) {
        if (clustered
                && new IndexText(work, definition, work.relation(table))
                                .physical()
                                .predicate()
                        != null) {
            throw SqlException.refusal(
                    "table %s cannot stay clustered on index %s, which needs the values of an encrypted column"
                            .formatted(work.nameOf(table), name),
                    "Run ALTER TABLE " + work.nameOf(table) + " SET WITHOUT CLUSTER first.");
        }
    }

    public void create(SchemaWork work) {
        requireToCluster(work);
        try {
            Indexes.create(work, definition, work.relation(table), work::runEdited);
        } catch (SqlException e) {
            throw Indexes.tooLong(e, "index " + name);
        }
        extras.forEach(work::execute);
        if (!parts.isEmpty()) {
            PartitionIndex.restore(work, name, parts);
        }
    }
}
