package dev.blindfold.values;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;

/**
 * The bytes that get encrypted. Both encodings are stored, inside cells whose header carries the format's version, so
 * neither may change without a new version.
 */
public final class Canonical {
    /** Numerics grow in steps of this many base-10000 digits, so all of up to 45 significant digits look alike. */
    private static final int NUMERIC_STEP = 12;

    private static final int NUMERIC_HEADER_BYTES = 3;
    private static final int TIME_BYTES = 5;

    /** The address's family, the mask's length, a flag and the address's length. */
    private static final int INET_HEADER_BYTES = 4;

    private static final int ADDRESS_BYTES = 16;
    private static final Set<String> CODE_POINT_LOCALES = Set.of("c", "posix", "c.utf8", "c.utf-8");

    private Canonical() {}

    /** Equal values give equal bytes. The value is of the family, or is an integer under {@link Family#NUMERIC}. */
    public static byte[] encode(Datum value, Family family) {
        requireMember(value.type(), family);
        return switch (family) {
            case INTEGER -> Datums.bigEndian(Datums.toLong(value), Long.BYTES);
            case NUMERIC -> encodeNumeric(PackedNumeric.of(value));
            case FLOAT -> Datums.bigEndian(floatBits(value), Long.BYTES);
            case TEXT -> value.type().is(SqlType.CHAR) ? Utf8.withoutPadding(value.bytes()) : value.bytes();
            case INTERVAL -> Intervals.span(value);
            case INET -> Arrays.copyOf(value.bytes(), INET_HEADER_BYTES + ADDRESS_BYTES);
            case BOOLEAN, BYTEA, UUID, DATE, TIME, TIMESTAMP, TIMESTAMPTZ, ENUM, OPAQUE -> value.bytes();
        };
    }

    /** The value as a column of the stored type holds it, with that type's width, scale or padding. */
    public static Datum decode(byte[] canonical, Family family, SqlType stored) {
        return switch (family) {
            case INTEGER -> decodeInteger(Datums.signed(canonical), stored);
            case NUMERIC -> decodeNumeric(canonical, stored);
            case FLOAT -> Datums.ofFloat(stored, Double.longBitsToDouble(Datums.signed(canonical)));
            case TEXT ->
                new Datum(stored, stored.is(SqlType.CHAR) ? Utf8.padded(canonical, stored.modifier() - 4) : canonical);
            case INTERVAL -> Intervals.ofSpan(canonical, stored);
            case INET -> new Datum(stored, Arrays.copyOf(canonical, INET_HEADER_BYTES + canonical[3]));
            case BOOLEAN, BYTEA, UUID, DATE, TIME, TIMESTAMP, TIMESTAMPTZ, ENUM, OPAQUE -> new Datum(stored, canonical);
        };
    }

    /** Bytes whose unsigned order is PostgreSQL's order of the values. No key is a prefix of another. */
    public static byte[] sortKey(Datum value, Family family, Collation collation) {
        requireMember(value.type(), family);
        return switch (family) {
            case INTEGER, TIMESTAMP, TIMESTAMPTZ -> Datums.bigEndian(Datums.toLong(value) ^ Long.MIN_VALUE, Long.BYTES);
            case DATE -> Datums.bigEndian(Datums.toLong(value) ^ Integer.MIN_VALUE, Integer.BYTES);
            case TIME -> Datums.bigEndian(Datums.toLong(value), TIME_BYTES);
            case BOOLEAN, UUID -> value.bytes();
            case NUMERIC -> NumericSortKey.of(PackedNumeric.of(value));
            case FLOAT -> {
                long bits = floatBits(value);
                yield Datums.bigEndian(bits < 0 ? ~bits : bits ^ Long.MIN_VALUE, Long.BYTES);
            }
            case TEXT -> {
                if (!canOrder(collation)) {
                    throw new IllegalArgumentException("this collation does not order by code point");
                }
                // Text holds no zero byte, so one can end it.
                byte[] text = encode(value, family);
                yield Arrays.copyOf(text, text.length + 1);
            }
            case BYTEA -> byteaSortKey(value.bytes());
            case INTERVAL -> Intervals.span(value);
            case INET -> inetSortKey(encode(value, family));
            case ENUM -> Datums.bigEndian(collation.rankOf(new String(value.bytes(), UTF_8)), Integer.BYTES);
            case OPAQUE -> throw new IllegalArgumentException("this family has no order");
        };
    }

    /** Whether the collation orders text by code point, which is the only order that a sort key reproduces. */
    public static boolean canOrder(Collation collation) {
        return collation.deterministic()
                && (collation.provider() == 'b'
                        || (collation.provider() == 'c'
                                && CODE_POINT_LOCALES.contains(
                                        collation.collate().toLowerCase(Locale.ROOT))));
    }

    private static void requireMember(SqlType type, Family family) {
        Family own = Family.of(type);
        if (own != family
                && own != Family.OPAQUE
                && family != Family.OPAQUE
                && !(own == Family.INTEGER && family == Family.NUMERIC)) {
            throw new IllegalArgumentException(type + " is not of the family " + family);
        }
    }

    /** Adding zero turns -0 into 0, and the conversion to bits knows one NaN, which is above infinity. */
    private static long floatBits(Datum value) {
        return Double.doubleToLongBits(Datums.toDouble(value) + 0.0);
    }

    private static byte[] encodeNumeric(PackedNumeric number) {
        int room = Math.ceilDiv(Math.max(1, number.digits.length), NUMERIC_STEP) * NUMERIC_STEP;
        ByteBuffer out = ByteBuffer.allocate(NUMERIC_HEADER_BYTES + 2 * room);
        out.put((byte) (number.sign >> 8)).putShort((short) number.weight);
        for (short digit : number.digits) {
            out.putShort(digit);
        }
        return out.array();
    }

    private static Datum decodeNumeric(byte[] canonical, SqlType stored) {
        ByteBuffer in = ByteBuffer.wrap(canonical);
        int sign = (in.get() & 0xff) << 8;
        int weight = in.getShort();
        short[] digits = new short[in.remaining() / 2];
        for (int i = 0; i < digits.length; i++) {
            digits[i] = in.getShort();
        }
        PackedNumeric number = new PackedNumeric(sign, weight, 0, digits);
        return stored.is(SqlType.NUMERIC)
                ? number.withScale(Numerics.scale(stored)).toDatum(stored)
                : Datums.of(stored, number.toDecimal().longValueExact());
    }

    private static Datum decodeInteger(long number, SqlType stored) {
        return stored.is(SqlType.NUMERIC)
                ? PackedNumeric.of(BigDecimal.valueOf(number))
                        .withScale(Numerics.scale(stored))
                        .toDatum(stored)
                : Datums.of(stored, number);
    }

    /** The family, the network, the mask's length, and then the whole address. */
    private static byte[] inetSortKey(byte[] canonical) {
        byte[] address = Arrays.copyOfRange(canonical, INET_HEADER_BYTES, canonical.length);
        ByteBuffer key = ByteBuffer.allocate(2 + 2 * ADDRESS_BYTES).put(canonical[0]);
        for (int i = 0; i < ADDRESS_BYTES; i++) {
            int bits = Math.clamp(Byte.toUnsignedInt(canonical[1]) - Byte.SIZE * i, 0, Byte.SIZE);
            key.put((byte) (address[i] & (0xff00 >> bits)));
        }
        return key.put(canonical[1]).put(address).array();
    }

    /** A 1 bit before each byte and a 0 bit after the last. Unlike escaping, the length says nothing of the content. */
    private static byte[] byteaSortKey(byte[] bytes) {
        byte[] key = new byte[bytes.length + bytes.length / 8 + 1];
        for (int i = 0; i < bytes.length; i++) {
            int shifted = (0x100 | (bytes[i] & 0xff)) << (7 - i % 8);
            int at = i + i / 8;
            key[at] |= (byte) (shifted >> 8);
            key[at + 1] = (byte) shifted;
        }
        return key;
    }
}
