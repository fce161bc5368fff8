package dev.blindfold.sql.plan;

/** How many ciphertexts a write needs of one constant, so that no two rows share one. */
public sealed interface Copies {
    Copies ONE = new AtMost(1);

    record AtMost(int count) implements Copies {}

    /** One for each row of a staged write. */
    record Staged(int rows) implements Copies {}

    /** Enough for the rows that a query counts just before, with some to spare. */
    record Counted(Source rows) implements Copies {}
}
