package dev.blindfold.sql.routine;

import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Set;

/** The pseudo-types that stand for the types of a call's arguments. */
public final class Polymorphism {
    /** anyelement, anynonarray and anyenum; then anycompatible and anycompatiblenonarray. */
    private static final List<Set<Integer>> ELEMENTS = List.of(Set.of(2283, 2776, 3500), Set.of(5077, 5079));

    /** anyarray and anycompatiblearray. */
    private static final List<Integer> ARRAYS = List.of(2277, 5078);

    /** anyrange, anymultirange and their compatible forms. */
    private static final Set<Integer> RANGES = Set.of(3831, 4537, 5080, 4538);

    private Polymorphism() {}

    public static boolean isPolymorphic(SqlType type) {
        return family(type) >= 0 || RANGES.contains(type.oid());
    }

    /** Those of one family stand for one type, or its arrays. Negative for any other type. */
    public static int family(SqlType type) {
        for (int i = 0; i < ARRAYS.size(); i++) {
            if (ELEMENTS.get(i).contains(type.oid()) || ARRAYS.get(i) == type.oid()) {
                return i;
            }
        }
        return -1;
    }

    public static boolean isArray(SqlType type) {
        return ARRAYS.contains(type.oid());
    }
}
