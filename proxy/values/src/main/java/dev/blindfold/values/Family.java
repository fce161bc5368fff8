package dev.blindfold.values;

import java.util.Arrays;
import java.util.EnumSet;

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

    /** Every value that is read or printed asks for its family. */
    private static final Family[] BY_OID = byOid();

    @SuppressWarnings("ImmutableEnumChecker") // A record of two ints.
    private final SqlType widest;

    Family(SqlType widest) {
        this.widest = widest;
    }

    public static Family of(SqlType type) {
        return type.oid() >= 0 && type.oid() < BY_OID.length ? BY_OID[type.oid()] : OPAQUE;
    }

    /** The family of a key for this type. Comparable cells of citext hold the folded text. */
    public static Family ofCells(SqlType type, UserTypes types) {
        if (BuiltinTypes.isBuiltin(type)) {
            return type.is(INTERVAL.widest) ? INTERVAL : type.is(INET.widest) ? INET : of(type);
        }
        return types.is(type, UserType.Kind.ENUM) ? ENUM : types.is(type, UserType.Kind.CITEXT) ? TEXT : OPAQUE;
    }

    private static Family[] byOid() {
        Family[] families = new Family[SqlType.UUID.oid() + 1];
        Arrays.fill(families, OPAQUE);
        EnumSet.range(INTEGER, TIMESTAMPTZ).forEach(family -> families[family.widest.oid()] = family);
        families[SqlType.SMALLINT.oid()] = INTEGER;
        families[SqlType.INTEGER.oid()] = INTEGER;
        families[SqlType.VARCHAR.oid()] = TEXT;
        families[SqlType.CHAR.oid()] = TEXT;
        families[SqlType.REAL.oid()] = FLOAT;
        return families;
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
