package dev.blindfold.server.routine;

import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.parse.Concealed;
import dev.blindfold.sql.routine.CallPlan;
import dev.blindfold.sql.tree.Lists;
import java.util.List;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A statement to run, with its parameters.
 *
 * @param literals the column that makes its literals secret, if its text was built from a secret
 * @param given how many of the first values are a client's own, as its literals then are; negative if none is
 * @param wanted how many rows to keep
 * @param order that of the statement which this is a part of
 */
record Job(
        String sql,
        List<Value> values,
        @Nullable EncryptedColumn literals,
        int given,
        long wanted,
        Concealed concealed,
        @Nullable StatementOrder order) {
    static final long ALL = Long.MAX_VALUE;

    Job(String sql, List<Value> values, @Nullable EncryptedColumn literals, int given, long wanted) {
        this(sql, values, literals, given, wanted, Concealed.NONE, null);
    }

    static Job of(String sql, List<Value> values) {
        return new Job(sql, values, null, -1, ALL);
    }

    /** Another text with the same parameters. */
    Job with(String other, long rows) {
        return new Job(other, values, literals, given, rows);
    }

    /** A part of this statement. */
    Job part(CallPlan.Piece piece, IntFunction<Value> slots, long rows) {
        int own = given < 0
                ? -1
                : (int) piece.slots().stream().filter(slot -> slot < given).count();
        return new Job(piece.sql(), Lists.map(piece.slots(), slots::apply), literals, own, rows);
    }

    Job within(@Nullable StatementOrder whole, Concealed secret) {
        return new Job(sql, values, literals, given, wanted, secret, whole);
    }

    @Override
    public String toString() {
        return "Job";
    }
}
