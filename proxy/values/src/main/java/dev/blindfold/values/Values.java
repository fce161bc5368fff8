package dev.blindfold.values;

import java.util.Optional;

/** Reads, prints and casts values exactly as PostgreSQL does under one client's settings, SQLSTATEs included. */
public interface Values {
    /** Where a cast happens, which decides whether it is allowed and whether too long a string is cut or an error. */
    enum Coercion {
        IMPLICIT,
        ASSIGNMENT,
        EXPLICIT
    }

    /** Reads UTF-8 text. The type's modifier applies as in an assignment. */
    Datum parse(byte[] text, SqlType type);

    /** Validates the binary format. The type's modifier applies as in an assignment. */
    Datum receive(byte[] binary, SqlType type);

    /** The text format, in UTF-8. */
    byte[] print(Datum value);

    /** Converts to the target type and applies its modifier. */
    Datum cast(Datum value, SqlType target, Coercion coercion);

    /** Throws as {@link #cast} would for a cast that is missing, or not allowed in this place. */
    void requireCast(SqlType source, SqlType target, Coercion coercion);

    /** SQL's {@code lower}, as text. */
    Datum lower(Datum text, Collation collation);

    /** SQL's {@code upper}, as text. */
    Datum upper(Datum text, Collation collation);

    /** Empty if the library or the locale is missing here. */
    Optional<SortKeys> sortKeys(Collation collation);

    /** The database's. */
    Collation defaultCollation();
}
