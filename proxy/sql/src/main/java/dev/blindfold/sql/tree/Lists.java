package dev.blindfold.sql.tree;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Small list operations that the tree code uses everywhere. */
public final class Lists {
    private Lists() {}

    /** Maps in order, with less stack than a stream, which matters in deep trees. */
    public static <T, R> List<R> map(List<? extends T> items, Function<? super T, ? extends R> function) {
        List<R> mapped = new ArrayList<>(items.size());
        for (T item : items) {
            mapped.add(function.apply(item));
        }
        return mapped;
    }

    public static <R> List<R> generate(int count, IntFunction<? extends R> function) {
        List<R> items = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            items.add(function.apply(i));
        }
        return items;
    }

    /** For what every run of a statement asks, where setting up a stream would be most of the work. */
    public static <T> boolean any(List<T> items, Predicate<? super T> test) {
        for (T item : items) {
            if (test.test(item)) {
                return true;
            }
        }
        return false;
    }

    public static <T> List<T> concat(List<? extends T> first, List<? extends T> second) {
        List<T> both = new ArrayList<>(first);
        both.addAll(second);
        return both;
    }

    public static <T> List<T> rest(List<T> items) {
        return items.subList(1, items.size());
    }

    public static <T, R> @Nullable R ifPresent(@Nullable T item, Function<T, R> function) {
        return item == null ? null : function.apply(item);
    }
}
