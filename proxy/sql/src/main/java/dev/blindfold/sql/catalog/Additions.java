package dev.blindfold.sql.catalog;

import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * What users have added that can change the meaning of a statement which names only built-in things. Usually nothing.
 *
 * @param operators the symbols of their visible operators that values of built-in types, enums or domains could meet
 * @param configurations the names that find a text search configuration which they made or changed
 * @param overridesSearch whether any of those is the name of a built-in one
 * @param casts their functions that cast between built-in types; empty for one that takes more than the value
 * @param seeded whether the session may have set the seed of {@code random()}
 */
public record Additions(
        Set<String> operators,
        Set<String> configurations,
        boolean overridesSearch,
        Map<Conversion, Optional<Name>> casts,
        boolean seeded) {
    public static final Additions NONE = new Additions(Set.of(), Set.of(), false, Map.of(), false);

    /** From one type to another, by their OIDs. */
    public record Conversion(int source, int target) {}
}
