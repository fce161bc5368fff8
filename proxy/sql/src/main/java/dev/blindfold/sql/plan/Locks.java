package dev.blindfold.sql.plan;

import dev.blindfold.sql.tree.From;
import dev.blindfold.values.SqlType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the rows that a query has judged are locked. The numbers are positions among that query's outputs, or -1.
 *
 * @param width how many of the outputs are the result's
 * @param returned how many there are in all
 * @param recheck judges one row again; null if that cannot be done
 * @param firstArgument the index of the recheck's first own parameter. It takes each address, and then the partners.
 * @param partners what the row was judged with, which stays as it was
 * @param keepsUnmatched whether a row that is gone has to be judged again too, as in a MERGE
 */
public record Locks(
        List<Table> tables,
        int width,
        int returned,
        int count,
        int offset,
        @Nullable Plan recheck,
        int firstArgument,
        List<Partner> partners,
        boolean keepsUnmatched) {
    /**
     * A table whose rows are locked.
     *
     * @param sql as in FROM
     * @param lock a locking clause; empty if the role may not lock rows
     * @param lenient whether a row that a policy keeps from being locked still counts
     * @param address the output with a row's tableoid, which its ctid follows
     */
    public record Table(String sql, String lock, boolean lenient, int address) {
        public static String sqlOf(From.Table table) {
            return (table.only() ? "ONLY " : "") + table.relation().sql();
        }
    }

    public record Partner(int output, SqlType type) {}
}
