package dev.blindfold.sql.catalog;

import dev.blindfold.values.Numerics;
import dev.blindfold.values.SqlType;
import java.math.BigInteger;
import java.util.List;

/** How the label {@code total} cuts a type's numbers into limbs of 32 bits, and which companions hold them. */
public final class Limbs {
    private static final List<Facet> WORDS = List.of(Facet.MAC, Facet.LOW, Facet.HIGH, Facet.REST);

    private Limbs() {}

    /** For an integer type, or a numeric with a precision. */
    public static int of(SqlType type) {
        if (!type.is(SqlType.NUMERIC)) {
            return type.is(SqlType.BIGINT) ? 2 : 1;
        }
        return Math.ceilDiv(BigInteger.TEN.pow(Numerics.precision(type)).bitLength(), Integer.SIZE);
    }

    /** The companions that the database adds up. */
    public static List<Facet> summed(SqlType type) {
        return WORDS.subList(0, Math.min(WORDS.size(), 1 + of(type)));
    }
}
