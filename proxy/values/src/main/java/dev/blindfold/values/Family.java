package dev.blindfold.values;

/** Types whose values share one canonical encoding, and so can share a key. */
public enum Family {
    INTEGER(SqlType.BIGINT),
    NUMERIC(SqlType.NUMERIC),
    FLOAT(SqlType.DOUBLE),
    BOOLEAN(SqlType.BOOLEAN),
    TEXT(SqlType.TEXT),
    BYTEA(SqlType.BYTEA),
    UUID(SqlType.UUID),
    DATE(SqlType.DATE),
    TIME(SqlType.TIME),
    TIMESTAMP(SqlType.TIMESTAMP),
    TIMESTAMPTZ(SqlType.TIMESTAMPTZ),
    /** Every other type: stored and read back, never compared. */
    OPAQUE(SqlType.UNKNOWN);

    private static final Family[] ALL = values();

    @SuppressWarnings("ImmutableEnumChecker") // A record of two ints.
    private final SqlType widest;

    Family(SqlType widest) {
        this.widest = widest;
    }

    public static Family of(SqlType type) {
        if (type.is(SqlType.SMALLINT) || type.is(SqlType.INTEGER)) {
            return INTEGER;
        }
        if (type.is(SqlType.VARCHAR) || type.is(SqlType.CHAR)) {
            return TEXT;
        }
        if (type.is(SqlType.REAL)) {
            return FLOAT;
        }
        for (Family family : ALL) {
            if (family.widest.is(type)) {
                return family;
            }
        }
        return OPAQUE;
    }

    /** Whether two values of a column of this type can be equal and yet print differently. */
    public static boolean hasManySpellings(SqlType type) {
        return of(type) == FLOAT || type.equals(SqlType.NUMERIC) || type.equals(SqlType.CHAR);
    }

    /** The type that holds every value of the family. */
    public SqlType widest() {
        return widest;
    }
}
