package dev.blindfold.values;

import java.util.EnumSet;
import java.util.List;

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
    /** These three are families only of keys; see {@link #ofCells}. */
    INTERVAL(SqlType.of(1186)),
    INET(SqlType.of(869)),
    ENUM(SqlType.of(3500)),
    /** Every other type: stored and read back, never compared. */
    OPAQUE(SqlType.UNKNOWN);

    private static final List<Family> READ_IN_JAVA = List.copyOf(EnumSet.range(INTEGER, TIMESTAMPTZ));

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
        return among(READ_IN_JAVA, type);
    }

    /** The family of a key for this type. Comparable cells of citext hold the folded text. */
    public static Family ofCells(SqlType type, UserTypes types) {
        if (BuiltinTypes.isBuiltin(type)) {
            return of(type) != OPAQUE ? of(type) : among(List.of(INTERVAL, INET), type);
        }
        return types.is(type, UserType.Kind.ENUM) ? ENUM : types.is(type, UserType.Kind.CITEXT) ? TEXT : OPAQUE;
    }

    private static Family among(List<Family> families, SqlType type) {
        for (Family family : families) {
            if (family.widest.is(type)) {
                return family;
            }
        }
        return OPAQUE;
    }

    /** Whether two values of a column of this type can be equal and yet print differently. */
    public static boolean hasManySpellings(SqlType type) {
        return of(type) == FLOAT
                || type.equals(SqlType.NUMERIC)
                || type.equals(SqlType.CHAR)
                || type.is(INTERVAL.widest);
    }

    /** The type that holds every value of the family. */
    public SqlType widest() {
        return widest;
    }
}
