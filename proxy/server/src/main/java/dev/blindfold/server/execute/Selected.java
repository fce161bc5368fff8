package dev.blindfold.server.execute;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.cell.Boundaries;
import dev.blindfold.server.cell.TagTokens;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Selection;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.PgArrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A selection of a column's values, with its constants evaluated. */
final class Selected {
    /** How many buckets are first asked about, to find where a column's values begin. */
    private static final int FIRST_LOOK = 8;

    private final Context context;
    private final Sources sources;
    private final Selection selection;
    private final TagTokens tokens;

    /** The buckets within the bounds, and those among them whose values are all within. */
    private final Span touched;

    private final Span inner;

    private static final class Span {
        int low;
        int high;

        boolean has(int bucket) {
            return low <= bucket && bucket <= high;
        }

        void keep(int from, int to) {
            low = Math.max(low, from);
            high = Math.min(high, to);
        }
    }

    Selected(Context context, Sources sources, Selection selection) {
        this.context = context;
        this.sources = sources;
        this.selection = selection;
        tokens = context.catalog().cells(selection.column()).tagTokens();
        touched = new Span();
        touched.high = selection.column().facets().contains(Facet.BUCKET) ? tokens.buckets() - 1 : -1;
        inner = new Span();
        inner.high = touched.high;
        selection.lowers().forEach(bound -> narrow(bound, true));
        selection.uppers().forEach(bound -> narrow(bound, false));
    }

    /** As {@code blindfold.tags} takes it. */
    byte[] sought(Facet facet, Selection.@Nullable Window window) {
        List<byte[]> all = facet == Facet.TAG
                ? Lists.map(listed(), value -> tokens.ofConstant(value, selection.stored(), context.values()))
                : Lists.map(buckets(window), tokens::ofBucket);
        return context.catalog().ledger().sought(selection.column().key(), all);
    }

    boolean fits(Selection.Window window) {
        return sizeOf(window) > touched.high - touched.low;
    }

    /** How many buckets at one end nothing was ever written to. It asks about no more than twice as many. */
    int neverWritten(boolean descending) {
        List<Integer> inOrder = inOrder(descending);
        for (int from = 0; from < inOrder.size(); ) {
            int to = Math.min(inOrder.size(), 2 * from + FIRST_LOOK);
            List<Long> counts = context.catalog()
                    .ledger()
                    .counts(selection.column().key(), Lists.map(inOrder.subList(from, to), tokens::ofBucket));
            for (long count : counts) {
                if (count > 0) {
                    return from;
                }
                from++;
            }
        }
        return inOrder.size();
    }

    static Stream<Datum> elements(Datum array) {
        return PgArrays.elements(array).stream().flatMap(Stream::ofNullable);
    }

    private List<Integer> buckets(Selection.@Nullable Window window) {
        List<Integer> buckets = inOrder(window != null && window.descending());
        if (window != null) {
            buckets = buckets.subList(0, Math.min(buckets.size(), sizeOf(window)));
            if (window.inner()) {
                return buckets.stream().filter(inner::has).toList();
            }
        }
        Set<Integer> listed = listed().stream().map(this::bucketOf).collect(Collectors.toSet());
        if (!selection.listed().isEmpty() && !listed.contains(Boundaries.UNPLACED)) {
            buckets = buckets.stream().filter(listed::contains).toList();
        }
        return tokens.mayBeUnplaced() ? Lists.concat(buckets, List.of(Boundaries.UNPLACED)) : buckets;
    }

    private List<Integer> inOrder(boolean descending) {
        List<Integer> buckets =
                IntStream.rangeClosed(touched.low, touched.high).boxed().toList();
        return descending ? buckets.reversed() : buckets;
    }

    private List<Datum> listed() {
        return selection.listed().stream()
                .flatMap(constant -> Stream.ofNullable(sources.evaluate(constant)))
                .flatMap(value -> selection.array() ? elements(value) : Stream.of(value))
                .toList();
    }

    private void narrow(Source bound, boolean lower) {
        Datum value = sources.evaluate(bound);
        int bucket = value == null ? Boundaries.UNPLACED : bucketOf(value);
        if (bucket == Boundaries.UNPLACED) {
            // No value passes a bound that is NULL, and any may pass one that has no place.
            inner.keep(0, -1);
            touched.keep(0, value == null ? -1 : touched.high);
        } else if (lower) {
            touched.keep(bucket, touched.high);
            inner.keep(bucket + 1, inner.high);
        } else {
            touched.keep(0, bucket);
            inner.keep(0, bucket - 1);
        }
    }

    private int bucketOf(Datum constant) {
        return tokens.bucketOfConstant(constant, selection.stored(), context.values());
    }

    private int sizeOf(Selection.Window window) {
        return (int) Datums.toLong(requireNonNull(sources.evaluate(window.size())));
    }
}
