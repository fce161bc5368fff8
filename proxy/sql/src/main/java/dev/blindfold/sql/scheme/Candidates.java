package dev.blindfold.sql.scheme;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The labels {@code range} and {@code json}, whose companions find a few more rows than pass a test. Such a narrowing is a
 * call that has the test as its argument. It may stand only under AND and OR in a filter, and the test is repeated on the
 * trusted side.
 */
public final class Candidates {
    public static final String FOR = "candidates";

    private Candidates() {}

    /** Null if no companion can narrow the test. */
    public static @Nullable Expr of(Expr test, Secrets secrets, Effects effects) {
        return ValueTest.of(test, Facet.BUCKET, secrets, effects).isEmpty()
                        && JsonTest.of(test, secrets, effects) == null
                ? null
                : Expr.Call.of(Effects.INTERNAL, FOR, test);
    }

    /** The tests that a condition finds candidates for, if that is what it does. */
    public static List<Expr> testsOf(Expr condition) {
        return condition instanceof Expr.Call call && call.name().equals(List.of(Effects.INTERNAL, FOR))
                ? call.arguments()
                : List.of();
    }

    /** The column whose buckets a condition looks in, if it does. */
    public static Expr.@Nullable Column bucketsOf(Expr condition, Secrets secrets, Effects effects) {
        return testsOf(condition).stream()
                .flatMap(test -> ValueTest.of(test, Facet.BUCKET, secrets, effects).stream())
                .map(ValueTest::column)
                .findFirst()
                .orElse(null);
    }

    /** The same conjuncts, with one call for each column's buckets, so that only those between its bounds are read. */
    public static List<Expr> merged(List<Expr> conjuncts, Secrets secrets, Effects effects) {
        List<Expr> merged = new ArrayList<>();
        Map<Expr.Column, List<Expr>> tests = new LinkedHashMap<>();
        for (Expr conjunct : conjuncts) {
            Expr.Column column = bucketsOf(conjunct, secrets, effects);
            if (column == null) {
                merged.add(conjunct);
            } else {
                tests.computeIfAbsent(column, _ -> new ArrayList<>()).addAll(testsOf(conjunct));
            }
        }
        tests.values().forEach(all -> merged.add(Expr.Call.of(Effects.INTERNAL, FOR, all.toArray(Expr[]::new))));
        return merged;
    }
}
