package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.routine.RowUses;
import dev.blindfold.sql.tree.Lists;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** The triggers of a table and its partitions, those of constraints too. They might tell an upsert from its steps. */
public record Triggers(List<Trigger> all) {
    // The bits of pg_trigger.tgtype.
    private static final int EACH_ROW = 1;
    private static final int BEFORE = 2;
    private static final int ON_INSERT = 4;
    private static final int ON_DELETE = 8;
    private static final int ON_UPDATE = 16;

    /** An index with an expression or a predicate counts as having every column. */
    private static final String QUERY = """
            SELECT tgname, tgtype, tgisinternal, tgconstrrelid OPERATOR(pg_catalog.=) $1::pg_catalog.oid, lanname, prosrc,
              ARRAY(SELECT attname FROM pg_catalog.pg_index JOIN pg_catalog.pg_attribute ON attrelid OPERATOR(pg_catalog.=) indrelid
                    WHERE indexrelid OPERATOR(pg_catalog.=) tgconstrindid AND indrelid OPERATOR(pg_catalog.=) tgrelid
                      AND (attnum OPERATOR(pg_catalog.=) ANY (indkey) OR indexprs IS NOT NULL OR indpred IS NOT NULL)
                    ORDER BY attnum)
            FROM pg_catalog.pg_trigger
            JOIN pg_catalog.pg_proc p ON p.oid OPERATOR(pg_catalog.=) tgfoid
            JOIN pg_catalog.pg_language l ON l.oid OPERATOR(pg_catalog.=) prolang
            WHERE tgrelid OPERATOR(pg_catalog.=) ANY (
              SELECT $1 UNION SELECT relid::pg_catalog.oid FROM pg_catalog.pg_partition_tree($1))
            ORDER BY tgrelid, tgname""";

    private static final String OF_COLUMN = """
            SELECT tgname, tgtype, prosrc FROM pg_catalog.pg_trigger
            JOIN pg_catalog.pg_proc p ON p.oid OPERATOR(pg_catalog.=) tgfoid
            WHERE NOT tgisinternal AND tgenabled OPERATOR(pg_catalog.<>) 'D' AND EXISTS (
              SELECT FROM pg_catalog.pg_attribute
              WHERE attrelid OPERATOR(pg_catalog.=) tgrelid AND atttypid OPERATOR(pg_catalog.=) pg_catalog.to_regtype($1))
            ORDER BY tgname""";

    /**
     * A trigger.
     *
     * @param body empty unless it is in PL/pgSQL
     * @param guarded for a deferrable constraint or a foreign key to this table, the columns that it may check
     */
    public record Trigger(
            String name, int type, boolean internal, boolean onOwnTable, String body, List<String> guarded) {
        private Optional<String> hindrance(Describer.Steps steps) {
            if ((type & (ON_INSERT | ON_UPDATE)) == 0) {
                return Optional.empty();
            }
            if (internal) {
                return Optional.of("a constraint would be checked before all rows are written")
                        .filter(_ ->
                                steps.severalRows() && (onOwnTable || !Collections.disjoint(guarded, steps.changed())));
            }
            if ((type & EACH_ROW) == 0) {
                return Optional.of("trigger " + name + " would fire for each step");
            }
            if ((type & BEFORE) == 0) {
                return Optional.of("trigger " + name + " would fire before all rows are written")
                        .filter(_ -> steps.severalRows());
            }
            boolean keepsRow = uses(body).alwaysReturnsNew() && !uses(body).sets(steps.proposed());
            return Optional.of("trigger " + name + " may change or drop the proposed row")
                    .filter(_ -> (type & ON_INSERT) != 0 && !keepsRow);
        }
    }

    /** A trigger that may drop a row with this column, which PostgreSQL would then not have checked. */
    public static Optional<String> dropping(SqlChannel database, EncryptedColumn column) {
        return database.query(OF_COLUMN, "blindfold." + column.domain()).stream()
                .filter(row -> {
                    int type = row.integer(1);
                    return (type & EACH_ROW) != 0
                            && (type & BEFORE) != 0
                            && (type & (ON_INSERT | ON_UPDATE)) != 0
                            && uses(row.text(2)).mayDropRow((type & ON_DELETE) != 0);
                })
                .map(row -> row.text(0))
                .findFirst();
    }

    private static RowUses uses(String body) {
        return new RowUses(Verdicts.footprint(Code.unnamed("plpgsql", body, Code.TRIGGER, List.of())));
    }

    static Triggers read(SqlChannel database, int table) {
        return new Triggers(Lists.map(
                database.query(QUERY, Integer.toUnsignedString(table)),
                row -> new Trigger(
                        row.text(0),
                        row.integer(1),
                        row.flag(2),
                        row.flag(3),
                        row.text(4).equals("plpgsql") ? row.text(5) : "",
                        SqlArrays.names(row.text(6)))));
    }

    public Optional<String> hindrance(Describer.Steps steps) {
        return all.stream()
                .flatMap(trigger -> trigger.hindrance(steps).stream())
                .findFirst();
    }
}
