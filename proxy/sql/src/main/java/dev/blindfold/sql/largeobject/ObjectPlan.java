package dev.blindfold.sql.largeobject;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;

/**
 * A statement that handles large objects, in two parts. The database runs the inner one, and the proxy then makes the
 * calls for each of its rows. The proxy's expressions take numbered values: first the client's parameters, then the
 * inner statement's extra outputs, then each call's result.
 *
 * @param inner the statement with NULL for each output in {@code outputs}, and the extra outputs after the last
 * @param parameters how many the client gives
 * @param sent the client's parameters that the inner statement uses
 * @param extras how many outputs were added
 * @param contents of the objects that the inner statement makes empty, by the number that it notes for each
 * @param outputs the proxy's own, by their position
 * @param signature a query with the contents and then the proxy's outputs, for finding their types and never for running
 */
public record ObjectPlan(
        Statement inner,
        int parameters,
        Set<Integer> sent,
        int extras,
        List<Expr> contents,
        List<Call> calls,
        SortedMap<Integer, Expr> outputs,
        Query signature) {
    /** It is conditional if PostgreSQL might skip it. */
    public record Call(ObjectFunction function, List<Expr> arguments, boolean conditional) {}

    public static SqlException refusal(String detail) {
        return SqlException.refusal(
                        "the content of a large object is encrypted, and cannot be used in this way",
                        "Call the large-object function in the outermost select list, or use a labelled bytea column.")
                .with(SqlException.DETAIL, detail);
    }
}
