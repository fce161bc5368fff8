package dev.blindfold.server.largeobject;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** The pages of an object that are stored, as ranges in order. The others read as zeros. */
record Extents(List<Range> ranges) {
    static final Extents NONE = new Extents(List.of());

    /** The pages from {@code first} up to, but not including, {@code end}. */
    record Range(long first, long end) {}

    boolean contains(long page) {
        return ranges.stream().anyMatch(range -> range.first() <= page && page < range.end());
    }

    Extents plus(Range added) {
        List<Range> merged = new ArrayList<>();
        Range joined = added;
        for (Range range : ranges) {
            if (range.end() < joined.first() || joined.end() < range.first()) {
                merged.add(range);
            } else {
                joined = new Range(Math.min(range.first(), joined.first()), Math.max(range.end(), joined.end()));
            }
        }
        merged.add(joined);
        merged.sort(Comparator.comparingLong(Range::first));
        return new Extents(merged);
    }

    Extents before(long end) {
        return new Extents(ranges.stream()
                .filter(range -> range.first() < end)
                .map(range -> new Range(range.first(), Math.min(range.end(), end)))
                .toList());
    }

    /** There must be two ranges at least. */
    Range smallestGap() {
        return IntStream.range(1, ranges.size())
                .mapToObj(i -> new Range(
                        /* first= */ ranges.get(i - 1).end(),
                        /* end= */ ranges.get(i).first()))
                .min(Comparator.comparingLong(gap -> gap.end() - gap.first()))
                .orElseThrow();
    }
}
