package dev.blindfold.server.cell;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Values;
import java.util.Arrays;
import java.util.Map;

/** The keyed half of a scheme, for one column: what it stores beside a cell, and what a statement looks for there. */
interface Companion {
    /** The content of each of the scheme's facets. */
    Map<Facet, byte[]> seal(Datum value, Values values);

    /** Whether a row's companions stand for this value. Throws DecryptionException for damaged ones. */
    default boolean agrees(Map<Facet, byte[]> stored, Datum value, Values values) {
        return seal(value, values).entrySet().stream()
                .allMatch(made -> Arrays.equals(made.getValue(), stored.get(made.getKey())));
    }

    /** As {@link Cells#sought} has it. */
    default byte[] sought(Datum constant, Values values) {
        throw new IllegalStateException("this companion cannot be searched");
    }

    /** As {@link Cells#parameter} has it. */
    default byte[] parameter(Facet facet, Values values) {
        throw new IllegalStateException("this companion has no parameter");
    }
}
