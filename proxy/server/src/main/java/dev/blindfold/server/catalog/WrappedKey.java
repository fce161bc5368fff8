package dev.blindfold.server.catalog;

import dev.blindfold.sql.catalog.KeyRef;
import org.jspecify.annotations.Nullable;

/** A data key as the catalog holds it: wrapped by the master key, in Base64. */
public record WrappedKey(KeyRef ref, @Nullable String name, String wrapped) {
    /** The names of the keys of large objects. No {@code key=} name has a space. */
    public static final String OBJECTS = "large objects";

    public static final String READ_OBJECTS = "large objects, for reading";
    public static final String FORMER_OBJECTS = "large objects, former";

    public boolean servesObjects() {
        return OBJECTS.equals(name) || READ_OBJECTS.equals(name);
    }

    public boolean servedObjects() {
        return FORMER_OBJECTS.equals(name);
    }
}
