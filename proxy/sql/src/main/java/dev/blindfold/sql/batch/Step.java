package dev.blindfold.sql.batch;

import dev.blindfold.sql.print.Printed;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What to run for each batch of one table's rows, in place of a query over all of them. */
public sealed interface Step {
    /** How many parts {@link Reduce#split} makes. */
    int PARTS = 64;

    /**
     * It takes the parameters of the query that it was made from, and then those of any table that a step has added.
     *
     * @param reads the tables that it reads; the others may be sent empty
     */
    record Sql(Printed text, Set<Integer> reads) {}

    Sql each();

    /** If only the first rows are wanted, a query for the LIMIT and the OFFSET, neither of them NULL. */
    @Nullable
    Sql bounds();

    /** The rows of each batch are rows of the answer. */
    record Pass(Sql each, @Nullable Sql bounds) implements Step {}

    /**
     * Each batch adds rows to a new table, which the rest of the query reads. They come as one array for each column.
     *
     * @param merge makes fewer rows of that table's, with the same meaning
     * @param split gives that table in parts which the rest can take one by one, each with its number last
     */
    record Reduce(
            Sql each,
            @Nullable Sql bounds,
            @Nullable Sql merge,
            @Nullable Sql split,
            int width,
            Batchable rest) implements Step {}
}
