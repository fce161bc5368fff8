package dev.blindfold.sql.catalog;

import java.util.Locale;

/** A word of a label: something that the database can do with a column's ciphertext. */
public enum Capability {
    STORE,
    EQUALITY,
    ORDER,
    SEARCH,
    LIKE,
    NOCASE,
    TOTAL,
    SUM,
    PRODUCT,
    SPLICE,
    LOOKUP,
    RANGE,
    JSON,
    BOUND;

    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }
}
