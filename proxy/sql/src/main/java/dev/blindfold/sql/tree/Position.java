package dev.blindfold.sql.tree;

import org.jspecify.annotations.Nullable;

/** A byte offset in the client's text, or -1. All positions are equal, so that trees compare by meaning alone. */
public record Position(int offset) {
    public static final Position NONE = new Position(-1);

    /** Of a literal that stands for the value of a held setting, and so is secret. */
    public static final Position HELD = new Position(-2);

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Position;
    }

    @Override
    public int hashCode() {
        return 0;
    }
}
