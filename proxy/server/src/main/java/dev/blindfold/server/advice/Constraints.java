package dev.blindfold.server.advice;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.table.ForeignKey;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Capability;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** What the schema's keys, indexes and statistics ask of columns. */
final class Constraints {
    /** A word that a unique index or an exclusion constraint needs, or that another index suggests. */
    record Need(Capability word, String index, boolean required) {}

    /** A foreign key's other end. */
    record Tie(TableColumn.Id other, String key) {}

    /** An expression depends on its columns, and a constraint's index only on the constraint. */
    private static final String INDEXED = """
            SELECT coalesce(pg_partition_root(indrelid), indrelid)::oid, attname, c.relname, indisunique OR indisexclusion,
                CASE WHEN indexprs IS NULL THEN '' ELSE pg_get_expr(indexprs, indrelid) END, quote_ident(attname),
                attnum = ANY ((indkey::int2[])[0:indnkeyatts - 1]), attnum = indkey[0],
                EXISTS (SELECT FROM pg_opclass WHERE oid = ANY (indclass) AND opcname ~ '_trgm_ops$')
            FROM pg_index i JOIN pg_class c ON c.oid = indexrelid AND NOT relispartition
            JOIN pg_attribute ON attrelid = indrelid AND attnum > 0 AND (attnum = ANY (indkey) OR indexprs IS NOT NULL AND EXISTS (
                SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND refobjid = indrelid AND refobjsubid = attnum))
            WHERE indrelid >= 16384 ORDER BY c.relname""";

    /** A count that is positive does not grow with the table. */
    private static final String FEW_VALUES = """
            SELECT c.oid, attname FROM pg_stats JOIN pg_namespace n ON nspname = schemaname
            JOIN pg_class c ON relnamespace = n.oid AND relname = tablename
            WHERE n_distinct BETWEEN 2 AND 10 AND reltuples >= 1000""";

    private final Set<TableColumn.Id> fewValues = new HashSet<>();
    private final Map<TableColumn.Id, List<Need>> needs = new HashMap<>();
    private final Map<TableColumn.Id, List<Tie>> ties = new HashMap<>();

    Constraints(SchemaWork work) {
        for (Row row : work.query(INDEXED)) {
            wordFor(row)
                    .ifPresent(word -> needs.computeIfAbsent(
                                    new TableColumn.Id(row.integer(0), row.text(1)), _ -> new ArrayList<>())
                            .add(new Need(word, row.text(2), row.flag(3))));
        }
        work.query(FEW_VALUES).forEach(row -> fewValues.add(new TableColumn.Id(row.integer(0), row.text(1))));
        for (ForeignKey key : ForeignKey.all(work)) {
            for (ForeignKey.Pair pair : key.pairs()) {
                tie(pair.referencing(), new Tie(pair.referenced(), key.name()));
                tie(pair.referenced(), new Tie(pair.referencing(), key.name()));
            }
        }
    }

    List<Need> needsOf(TableColumn.Id column) {
        return needs.getOrDefault(column, List.of());
    }

    boolean hasFewValues(TableColumn.Id column) {
        return fewValues.contains(column);
    }

    List<Tie> tiesOf(TableColumn.Id column) {
        return ties.getOrDefault(column, List.of());
    }

    private void tie(TableColumn.Id column, Tie tie) {
        ties.computeIfAbsent(column, _ -> new ArrayList<>()).add(tie);
    }

    private static Optional<Capability> wordFor(Row index) {
        String expressions = index.text(4);
        String name = Pattern.quote(index.text(5));
        boolean unique = index.flag(3);
        if (index.flag(8)) {
            return Optional.of(Capability.LIKE);
        }
        if (Pattern.compile("\\b(lower|upper)\\(\\(?" + name + "\\)")
                .matcher(expressions)
                .find()) {
            return Optional.of(Capability.NOCASE);
        }
        boolean computed = Pattern.compile("(?<!\\w)" + name + "(?!\\w)")
                .matcher(expressions)
                .find();
        return Optional.of(Capability.EQUALITY).filter(_ -> unique ? index.flag(6) || computed : index.flag(7));
    }
}
