package dev.blindfold.values;

import java.io.ByteArrayOutputStream;

/**
 * The sort key of a numeric: a byte for the sign and the decimal exponent, then the significant digits in groups of
 * sixteen, each seven bytes whose last bit says that more follow. So ordinary values all take 64 bits. A negative
 * value is the complement of its magnitude.
 */
final class NumericSortKey {
    private static final int ZERO = 0x80;
    private static final int TINY = 0x81;
    private static final int UNITS = 0xbf;
    private static final int HUGE = 0xfd;
    private static final int INFINITY = 0xfe;
    private static final int NAN = 0xff;
    private static final int GROUP_DIGITS = 16;
    private static final int GROUP_BYTES = 7;
    private static final int EXPONENT_BYTES = 3;

    private NumericSortKey() {}

    static byte[] of(PackedNumeric number) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        int highest = number.highestPower();
        if (number.digits.length == 0) {
            out.write(number.isFinite() ? ZERO : number.sign == PackedNumeric.NAN ? NAN : INFINITY);
        } else {
            int lead = Math.clamp((long) UNITS + highest, TINY, HUGE);
            out.write(lead);
            if (lead == TINY || lead == HUGE) {
                out.writeBytes(Datums.bigEndian(highest + (1L << 23), EXPONENT_BYTES));
            }
        }
        int lowest = number.lowestPower();
        for (int power = highest; power >= lowest; ) {
            long group = 0;
            for (int i = 0; i < GROUP_DIGITS; i++) {
                group = group * 10 + number.digitAt(power--);
            }
            out.writeBytes(Datums.bigEndian(group << 1 | (power >= lowest ? 1 : 0), GROUP_BYTES));
        }
        byte[] key = out.toByteArray();
        if (number.sign == PackedNumeric.NEGATIVE || number.sign == PackedNumeric.NEGATIVE_INFINITY) {
            for (int i = 0; i < key.length; i++) {
                key[i] = (byte) ~key[i];
            }
        }
        return key;
    }
}
