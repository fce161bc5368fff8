package dev.blindfold.sql.catalog;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One of the functions or procedures of a name.
 *
 * @param aggregate whether it is an aggregate or a window function
 * @param volatility pg_proc's {@code i}, {@code s} or {@code v}
 * @param columns the column names in a FROM clause: empty for a scalar, null if a call decides them
 * @param seeds whether it calls {@code setseed}, or is that function
 * @param trusted its authenticated code, if it runs on the trusted side and the database has only a placeholder
 */
public record Overload(
        Signature signature,
        boolean aggregate,
        char volatility,
        boolean returnsSet,
        @Nullable List<String> columns,
        boolean seeds,
        @Nullable Code trusted) {
    public Overload running(Code code) {
        return new Overload(signature, aggregate, volatility, returnsSet, columns, seeds, code);
    }
}
