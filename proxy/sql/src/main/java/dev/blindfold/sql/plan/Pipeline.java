package dev.blindfold.sql.plan;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The way of a write's rows through the proxy: fetch, defaults, BEFORE triggers, generated columns and checks. The rows
 * are then sealed for the write. Columns go by their positions, and -1 stands for none.
 *
 * @param number tells these rows from the statement's other staged rows
 * @param address the columns that single out the row that is changed; rows that repeat one are left out
 * @param unlocked the table, if its rows may not have been locked, and so may change before they are deleted
 * @param width how many of the write's outputs are the client's
 * @param returned how many it has in all. A row's number may follow the client's, and then the row as stored.
 * @param relayed for each of the client's outputs that the write only has a NULL for, the column with its value
 */
public record Pipeline(
        int number,
        List<Column> columns,
        Load source,
        List<Default> defaults,
        List<Change> changes,
        @Nullable Conflicts conflicts,
        List<Integer> address,
        Locks.@Nullable Table unlocked,
        @Nullable Triggered triggers,
        int width,
        int returned,
        Map<Integer, Integer> relayed) {
    /** The column that numbers the rows, from 0. */
    public static final int ROW = 0;

    /** The setting that has the number of the row that an INSERT is at. */
    public static final String CURRENT_ROW = "blindfold_write.current";

    /** The setting in which an upsert lists each unforeseen conflict: the row's number, a table's OID and a ctid. */
    public static final String UNFORESEEN = "blindfold_write.unforeseen";

    /**
     * A column of the rows.
     *
     * @param target the encrypted column that it is sealed for, if any
     * @param checked whether its values have yet to pass that column's checks
     * @param edits if not empty, it holds spliced cells, and these make the new ones
     * @param cellOf the column whose cells it holds, if they only pass through, for RETURNING
     * @param guard the boolean column that says which rows have a value
     * @param identity for a bound column that is written, the columns that identify its new row
     */
    public record Column(
            SqlType type,
            @Nullable EncryptedColumn target,
            boolean checked,
            List<Plan.Edit> edits,
            @Nullable EncryptedColumn cellOf,
            int guard,
            List<Integer> identity) {
        public Column(
                SqlType type,
                @Nullable EncryptedColumn target,
                boolean checked,
                List<Plan.Edit> edits,
                @Nullable EncryptedColumn cellOf,
                int guard) {
            this(type, target, checked, edits, cellOf, guard, List.of());
        }

        public Column boundTo(List<Integer> row) {
            return new Column(type, target, checked, edits, cellOf, guard, row);
        }

        public static Column plain(SqlType type) {
            return new Column(type, null, false, List.of(), null, -1);
        }

        public Column withType(SqlType changed) {
            return new Column(changed, target, checked, edits, cellOf, guard, identity);
        }

        public boolean isBinary() {
            return target != null || !Plan.Carrier.of(type).asText();
        }
    }

    /** A query that fills columns. Except in the source, its first output is a row's number. */
    public record Load(Plan plan, int width, List<Output> outputs) {}

    /** An output and the column that is assigned it. The type is unknown for a quoted literal. */
    public record Output(int output, SqlType type, int column) {}

    /** A plain column's default, which the database evaluates for the rows that a boolean column picks, or for all. */
    public record Default(int column, int guard, String sql) {}

    /**
     * What a write, or one of its clauses, does to a row.
     *
     * @param guard the boolean column that says which rows it acts on
     * @param old for each column of the table, where its value before the write is; empty for an INSERT
     * @param fresh the same for its new value; empty for a DELETE
     * @param checks returns, for each row, its number and whether it fails each of the checks that the violations stand for
     */
    public record Change(
            Trigger.Event event,
            int guard,
            List<Integer> old,
            List<Integer> fresh,
            @Nullable Load generated,
            @Nullable Plan checks,
            List<Violation> violations) {}

    /** The error for a row that fails a check. One that counts only if the row is written waits until then. */
    public record Violation(
            String state,
            String message,
            String table,
            @Nullable String constraint,
            boolean ifWritten) {
        public SqlException error() {
            return new SqlException(state, message).with('t', table).with('n', constraint);
        }
    }

    /**
     * An upsert's DO UPDATE, which is computed before the INSERT is sent.
     *
     * @param locate finds and locks the rows that are likely to be in the way, and fills the two columns of the address
     * @param compute fills the change's columns, for the rows that have an address and meet the condition
     */
    public record Conflicts(
            @Nullable Load locate, int table, int tuple, Load compute, Change change, boolean conditional) {}

    /**
     * The triggers that the proxy fires.
     *
     * @param source the column with the OID of the table that has each old row
     * @param tuple the column with its ctid
     * @param ignored the columns that the database generates, whatever a trigger gives them
     * @param tag the command tag without its count, if triggers take the place of the write, which is then a query
     */
    public record Triggered(
            Relation table,
            int source,
            int tuple,
            Set<String> assigned,
            Set<String> ignored,
            Set<Trigger.Event> before,
            Set<Trigger.Event> after,
            @Nullable String tag) {}

    /** For a write inside WITH, whose outputs are not the statement's. */
    public Pipeline insideWith() {
        return new Pipeline(
                number, columns, source, defaults, changes, conflicts, address, unlocked, triggers, -1, -1, Map.of());
    }

    public List<Change> allChanges() {
        return conflicts == null ? changes : Lists.concat(changes, List.of(conflicts.change()));
    }

    /** Every query that it may run. */
    public List<Plan> plans() {
        List<Plan> plans = new ArrayList<>(List.of(source.plan()));
        if (conflicts != null) {
            Stream.ofNullable(conflicts.locate()).forEach(load -> plans.add(load.plan()));
            plans.add(conflicts.compute().plan());
        }
        for (Change change : allChanges()) {
            Stream.ofNullable(change.generated()).forEach(load -> plans.add(load.plan()));
            Stream.ofNullable(change.checks()).forEach(plans::add);
        }
        return plans;
    }
}
