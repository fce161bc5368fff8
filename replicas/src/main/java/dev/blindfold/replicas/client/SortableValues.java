package dev.blindfold.replicas.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.client.space.Kind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;

/** Values as bytes that sort as the values do, and of which none is a prefix of another. */
final class SortableValues {
    private static final int DECIMAL_SCALE = 9;
    private static final int DECIMAL_BYTES = 16;

    private SortableValues() {}

    /** Takes what {@link TupleType#values} gives. */
    static byte[] encode(Kind kind, Object value) {
        if (kind == Kind.TEXT) {
            return (value + "\0").getBytes(UTF_8);
        }
        int width = kind == Kind.INTEGER ? Long.BYTES : DECIMAL_BYTES;
        // The higher bit makes the bytes as many for every value.
        byte[] wider = unscaled(kind, value)
                .add(offset(width))
                .setBit(width * Byte.SIZE)
                .toByteArray();
        return Arrays.copyOfRange(wider, 1, wider.length);
    }

    static Object decode(Kind kind, byte[] bytes) {
        return kind == Kind.TEXT
                ? new String(bytes, 0, bytes.length - 1, UTF_8)
                : new BigDecimal(new BigInteger(1, bytes).subtract(offset(bytes.length)), scale(kind));
    }

    static BigInteger unscaled(Kind kind, Object number) {
        return new BigDecimal(number.toString()).movePointRight(scale(kind)).toBigIntegerExact();
    }

    static int scale(Kind kind) {
        return kind == Kind.DECIMAL ? DECIMAL_SCALE : 0;
    }

    private static BigInteger offset(int width) {
        return BigInteger.ONE.shiftLeft(width * Byte.SIZE - 1);
    }
}
