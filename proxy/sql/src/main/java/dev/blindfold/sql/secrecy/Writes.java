package dev.blindfold.sql.secrecy;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;

/** Questions about what a write stores. */
public final class Writes {
    private Writes() {}

    /** Every expression that the write can put into a column, with that column. */
    public static List<Write.Assignment> stored(Write write) {
        List<Write.Assignment> stored = new ArrayList<>();
        switch (write) {
            case Write.Insert it -> {
                for (int i = 0; i < it.columns().size(); i++) {
                    for (Expr value : Lineage.outputs(requireNonNull(it.source()), i)) {
                        stored.add(Write.Assignment.of(it.columns().get(i), value));
                    }
                }
                if (it.onConflict() != null) {
                    stored.addAll(it.onConflict().assignments());
                }
            }
            case Write.Update it -> stored.addAll(it.assignments());
            case Write.Merge it -> it.clauses().forEach(when -> stored.addAll(when.assignments()));
            case Write.Delete _ -> {}
        }
        return stored;
    }

    /**
     * Rejects aggregates, window functions and sets where a write computes for one row. Finishing moves those places into
     * a select list, which would allow them.
     */
    public static void requireRowByRow(Write write, Effects effects) {
        List<Expr> values = new ArrayList<>(Target.values(write.returning()));
        if (write instanceof Write.Insert insert) {
            List<List<Expr>> rows = insert.rows().orElse(List.of());
            rows.forEach(row -> row.forEach(value -> requireOneRow(value, effects, rows.size() == 1)));
            if (insert.onConflict() != null) {
                insert.onConflict().assignments().forEach(it -> values.add(it.value()));
            }
        } else {
            stored(write).forEach(it -> values.add(it.value()));
        }
        if (write instanceof Write.Merge merge) {
            merge.clauses().forEach(when -> values.addAll(Expr.Form.parts(Syntax.AND, when.condition())));
        }
        values.forEach(value -> requireOneRow(value, effects, false));
    }

    private static void requireOneRow(Expr value, Effects effects, boolean mayBeSet) {
        if (Trees.contains(value, effects::isAggregate)) {
            throw new SqlException(
                    SqlState.GROUPING_ERROR, "aggregate functions are not allowed in this part of a write");
        }
        if (Trees.contains(value, it -> it instanceof Expr.Call call && call.over() != null)) {
            throw new SqlException(
                    SqlState.WINDOWING_ERROR, "window functions are not allowed in this part of a write");
        }
        if (!mayBeSet && Trees.contains(value, effects::spansRows)) {
            throw new SqlException(
                    SqlState.FEATURE_NOT_SUPPORTED, "set-returning functions are not allowed in this part of a write");
        }
    }

    public static boolean has(Write.Merge merge, Write.When.Match kind) {
        return merge.clauses().stream().anyMatch(when -> when.matched() == kind);
    }

    /** Whether it reads a column of the rows that it changes, which brings the rules for SELECT to bear. */
    public static boolean readsTarget(Write write) {
        String target = write.table().name();
        return Trees.inventory(write).expressions().stream()
                .anyMatch(expr -> expr instanceof Expr.Column column
                        ? column.alias().equals(target)
                        : expr instanceof Expr.Star star && star.qualifier().contains(target));
    }

    /** The database would not ask for the privilege on a column whose default it filled in itself. */
    public static SqlException ungranted(EncryptedColumn column) {
        return SqlException.refusal(
                "the proxy fills in encrypted column " + column.name() + ", which this role may not insert",
                "Grant the role INSERT on the column.");
    }

    /** The refusal to let decrypted data, or a value that an encrypted column also gets, land in a plain column. */
    public static SqlException intoPlainColumn(EncryptedColumn source, Relation table, String column) {
        String target = table.name().name() + "." + column;
        SqlException refusal = SqlException.refusal(
                "a value of encrypted column " + source.name() + " cannot be written to plain column " + target,
                "Label " + target + " with 'store', or with any other word.");
        refusal.initCause(new PlainTarget(source, table, column));
        return refusal;
    }
}
