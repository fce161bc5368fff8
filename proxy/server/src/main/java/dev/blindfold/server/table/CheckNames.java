package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Constraint;
import dev.blindfold.values.error.SqlException;
import java.util.List;

/** Keeps the names of the proxy's checks apart from those of the database's constraints. */
public final class CheckNames {
    private static final String SHARED = """
            , named AS (
                SELECT attrelid AS relation, k.name::name FROM tree JOIN pg_attribute ON attrelid = tree.oid,
                LATERAL (SELECT k.name FROM blindfold.entry_of(atttypid) entry JOIN blindfold.checks k ON k.column_id = entry.id OFFSET 0) k
                WHERE atttypid >= 16384 AND NOT starts_with(attname, 'bf$')
                UNION ALL
                SELECT conrelid, conname FROM tree JOIN pg_constraint ON conrelid = tree.oid)
            SELECT relname, name FROM named JOIN pg_class c ON c.oid = relation WHERE relkind <> 'v'
            GROUP BY c.oid, relname, name HAVING count(*) > 1 LIMIT 1""";

    private CheckNames() {}

    /** Those that the proxy keeps. */
    static List<String> in(Relation table) {
        return TableColumn.encryptedIn(table).stream()
                .flatMap(column -> column.entry().checks().stream())
                .map(EncryptedColumn.Check::name)
                .toList();
    }

    static boolean isUsed(SchemaWork work, Relation table, String name) {
        return in(table).contains(name)
                || !work.query(
                                "SELECT FROM pg_constraint WHERE conrelid = $1 AND conname = $2",
                                SchemaWork.oid(table.oid()),
                                name)
                        .isEmpty();
    }

    /** The database merges a new check with a child's of that name, so it has to get both. */
    public static boolean isUsedBelow(SchemaWork work, Relation table, String name) {
        String sql = "SELECT FROM tree JOIN pg_constraint ON conrelid = tree.oid WHERE conname = $2 AND conrelid <> $1";
        return !work.query(SchemaWork.TREE + sql, SchemaWork.oid(table.oid()), name)
                .isEmpty();
    }

    static String requireUnused(SchemaWork work, Relation table, String name) {
        if (isUsed(work, table, name)) {
            throw duplicate(table.name().name(), name);
        }
        return name;
    }

    /** Runs a subcommand. If the database is to name a check, stand-ins meanwhile hold the names that are taken. */
    public static void avoiding(SchemaWork work, Relation table, List<Constraint> constraints, Runnable command) {
        boolean unnamed = constraints.stream()
                .anyMatch(
                        each -> each instanceof Constraint.Check && each.name().isEmpty());
        List<String> taken = unnamed ? in(table) : List.of();
        String alter = "ALTER TABLE " + table.name().sql();
        taken.forEach(name -> work.execute(alter + " ADD CONSTRAINT " + Name.quote(name) + " CHECK (true) NOT VALID"));
        command.run();
        taken.forEach(name -> work.execute(alter + " DROP CONSTRAINT " + Name.quote(name)));
    }

    /** Judges a table and all below it after DDL. */
    static void requireDistinct(SchemaWork work, Relation table) {
        for (Row row : work.query(SchemaWork.TREE + SHARED, SchemaWork.oid(table.oid()))) {
            throw duplicate(row.text(0), row.text(1));
        }
    }

    static SqlException duplicate(String table, String name) {
        return new SqlException("42710", "constraint \"%s\" for relation \"%s\" already exists".formatted(name, table));
    }
}
