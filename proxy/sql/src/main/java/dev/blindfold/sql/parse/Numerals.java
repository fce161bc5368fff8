package dev.blindfold.sql.parse;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.math.BigInteger;

/** The spellings of numbers that PostgreSQL 16 added: {@code 1_000}, {@code 0x1F}, {@code 0o17} and {@code 0b11}. */
final class Numerals {
    /** More than the largest numeric has, even in binary. */
    private static final int MOST_DIGITS = 440_000;

    private Numerals() {}

    /** Whether a number has none of them. */
    static boolean isPlain(byte[] source, Token number) {
        for (int i = number.start(); i < number.end(); i++) {
            if (source[i] == '_' || radixOf(source[i]) != 10) {
                return false;
            }
        }
        return true;
    }

    /** The same number, perhaps negative, without them. */
    static String plain(String number) {
        String bare = number.replace("_", "");
        int sign = bare.startsWith("-") ? 1 : 0;
        int radix = bare.length() > sign + 2 ? radixOf(bare.charAt(sign + 1)) : 10;
        if (radix == 10) {
            return bare;
        }
        if (bare.length() > MOST_DIGITS) {
            throw new SqlException(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, "value overflows numeric format");
        }
        return bare.substring(0, sign) + new BigInteger(bare.substring(sign + 2), radix);
    }

    /** What this character means after a leading zero. */
    static int radixOf(int prefix) {
        return switch (prefix) {
            case 'x', 'X' -> 16;
            case 'o', 'O' -> 8;
            case 'b', 'B' -> 2;
            default -> 10;
        };
    }
}
