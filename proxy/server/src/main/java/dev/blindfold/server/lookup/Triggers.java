package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.routine.RowUses;
import dev.blindfold.sql.tree.Lists;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The triggers that the database fires for a table and its partitions, as far as they bear on what the proxy computes. */
public record Triggers(List<Trigger> all) {
    // The bits of pg_trigger.tgtype.
    private static final int EACH_ROW = 1;
    private static final int BEFORE = 2;
    private static final int ON_INSERT = 4;
    private static final int ON_DELETE = 8;
    private static final int ON_UPDATE = 16;

    private static final String QUERY = """
            SELECT tgname, tgtype, lanname, prosrc FROM pg_catalog.pg_trigger
            JOIN pg_catalog.pg_proc p ON p.oid OPERATOR(pg_catalog.=) tgfoid
            JOIN pg_catalog.pg_language l ON l.oid OPERATOR(pg_catalog.=) prolang
            WHERE tgrelid OPERATOR(pg_catalog.=) ANY (
              SELECT $1::pg_catalog.oid UNION SELECT relid::pg_catalog.oid FROM pg_catalog.pg_partition_tree($1))
            ORDER BY tgrelid, tgname""";

    private static final String OF_COLUMN = """
            SELECT tgname, tgtype, prosrc FROM pg_catalog.pg_trigger
            JOIN pg_catalog.pg_proc p ON p.oid OPERATOR(pg_catalog.=) tgfoid
            WHERE NOT tgisinternal AND tgenabled OPERATOR(pg_catalog.<>) 'D' AND EXISTS (
              SELECT FROM pg_catalog.pg_attribute
              WHERE attrelid OPERATOR(pg_catalog.=) tgrelid AND atttypid OPERATOR(pg_catalog.=) pg_catalog.to_regtype($1))
            ORDER BY tgname""";

    /** A trigger. The body is empty unless it is in PL/pgSQL. */
    public record Trigger(String name, int type, String body) {
        private boolean mayChangeProposed(Set<String> columns) {
            int beforeInsert = EACH_ROW | BEFORE | ON_INSERT;
            return (type & beforeInsert) == beforeInsert
                    && (!uses(body).alwaysReturnsNew() || uses(body).sets(columns));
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
                row -> new Trigger(row.text(0), row.integer(1), row.text(2).equals("plpgsql") ? row.text(3) : "")));
    }

    /** A trigger that may drop a row that an INSERT proposes, or change one of these columns of it. */
    public Optional<String> onProposed(Set<String> columns) {
        return all.stream()
                .filter(trigger -> trigger.mayChangeProposed(columns))
                .map(Trigger::name)
                .findFirst();
    }
}
