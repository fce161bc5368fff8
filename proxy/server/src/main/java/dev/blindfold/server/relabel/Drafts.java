package dev.blindfold.server.relabel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.SchemaStatement;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Spellings;
import dev.blindfold.values.PgArrays;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds the columns that one statement makes under a working name for a listed one. An application fills such a column before
 * it renames it, and by then the database would have seen the values.
 */
final class Drafts {
    private static final String TABLES = """
            SELECT oid, relnatts FROM pg_class WHERE relname = ANY ($1::name[]) AND relkind IN ('r', 'p')
              AND (relpersistence <> 't' OR relnamespace = pg_my_temp_schema())""";

    /** Another session may have made a table of that name meanwhile. */
    private static final String OURS = """
             AND oid IN (SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'AccessExclusiveLock')""";

    private final SchemaWork work;
    private final Policy policy;
    private final List<byte @Nullable []> names = new ArrayList<>();

    /** By table, the number of its last column before the statement. */
    private final Map<Integer, Integer> before;

    /** Call it before the statement runs. */
    Drafts(SchemaWork work, ParsedStatement statement) {
        this.work = work;
        policy = work.context().catalog().policy();
        if (!policy.entries().isEmpty() && SchemaStatement.makesColumns(statement)) {
            Spellings.relations(statement).stream()
                    .filter(policy::mayCover)
                    .forEach(name -> names.add(name.name().getBytes(UTF_8)));
        }
        before = widths(TABLES);
    }

    /** The plain ones, each with the entry that it stands for. */
    SequencedMap<TableColumn, Policy.Entry> made() {
        SequencedMap<TableColumn, Policy.Entry> drafts = new LinkedHashMap<>();
        widths(TABLES + OURS).forEach((oid, width) -> {
            int known = before.getOrDefault(oid, 0);
            if (width > known) {
                Relation table = work.relation(oid);
                table.columns().stream()
                        .filter(column -> column.number() > known && column.encrypted() == null)
                        .map(column -> new TableColumn(table, column))
                        .forEach(column -> policy.entryForDraft(table.name(), column.name())
                                .filter(_ -> !column.isInherited(work))
                                .ifPresent(entry -> drafts.put(column, entry)));
            }
        });
        return drafts;
    }

    private Map<Integer, Integer> widths(String sql) {
        Map<Integer, Integer> widths = new HashMap<>();
        if (!names.isEmpty()) {
            work.query(sql, PgArrays.of(SqlType.TEXT, names))
                    .forEach(row -> widths.put(row.integer(0), row.integer(1)));
        }
        return widths;
    }
}
