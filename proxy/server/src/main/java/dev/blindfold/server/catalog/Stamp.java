package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.Row;

/** Names one state of the catalog. A transaction takes one version, however many times it writes. */
public record Stamp(long version, String mac) {
    /** Earlier than every catalog. */
    public static final Stamp NONE = new Stamp(0, "");

    /** From two columns, which are null if the state row is gone. */
    public static Stamp read(Row row, int first) {
        return row.isNull(first) ? NONE : new Stamp(row.number(first), row.text(first + 1));
    }
}
