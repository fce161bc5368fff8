package dev.blindfold.sql.catalog;

import java.util.Set;

/**
 * What decides which parameters a type fits. Types are OIDs, with 0 for none.
 *
 * @param kind pg_type's {@code typtype}
 * @param base the type under a domain
 * @param element that of an array, a range or a multirange
 * @param implicitCasts the types to which it is cast unasked
 */
public record TypeTraits(
        char kind, char category, boolean preferred, int base, int element, Set<Integer> implicitCasts) {
    public boolean isArray() {
        return kind == 'b' && element != 0;
    }
}
