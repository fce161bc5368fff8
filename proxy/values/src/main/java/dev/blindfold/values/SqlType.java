package dev.blindfold.values;

/** A type as the protocol names it: an OID, and a modifier such as a length, or -1 for none. */
public record SqlType(int oid, int modifier) {
    /** A parameter whose type the client left open. */
    public static final SqlType UNSPECIFIED = of(0);

    public static final SqlType BOOLEAN = of(16);
    public static final SqlType BYTEA = of(17);
    public static final SqlType BIGINT = of(20);
    public static final SqlType SMALLINT = of(21);
    public static final SqlType INTEGER = of(23);
    public static final SqlType TEXT = of(25);
    public static final SqlType OID = of(26);
    public static final SqlType TID = of(27);
    public static final SqlType REAL = of(700);
    public static final SqlType DOUBLE = of(701);
    public static final SqlType UNKNOWN = of(705);
    public static final SqlType CHAR = of(1042);
    public static final SqlType VARCHAR = of(1043);
    public static final SqlType DATE = of(1082);
    public static final SqlType TIME = of(1083);
    public static final SqlType TIMESTAMP = of(1114);
    public static final SqlType TIMESTAMPTZ = of(1184);
    public static final SqlType NUMERIC = of(1700);
    public static final SqlType UUID = of(2950);
    public static final SqlType JSONB = of(3802);

    public static SqlType of(int oid) {
        return new SqlType(oid, -1);
    }

    public SqlType unmodified() {
        return modifier == -1 ? this : of(oid);
    }

    /** Whether this is the other type, whatever the modifiers. */
    public boolean is(SqlType other) {
        return oid == other.oid;
    }

    /** Whether the context still has to choose the type. */
    public boolean isOpen() {
        return is(UNSPECIFIED) || is(UNKNOWN);
    }

    /** An interval's fields say what a bare number means, in a literal though not in a parameter. */
    public boolean modifiesLiterals() {
        return oid == 1186 && modifier >= 0;
    }
}
