package dev.blindfold.server.cell;

import dev.blindfold.crypto.aes.Nonces;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.values.Canonical;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Family;
import dev.blindfold.values.Numerics;
import dev.blindfold.values.SqlType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.UUID;

/**
 * The plaintext inside a cell: one byte with the form and the amount of filling, the value, and the filling. It says
 * nothing of the column's type, so a cell can be copied to any column of the key's family.
 */
final class Payload {
    /** {@link Canonical#encode}. */
    private static final int CANONICAL = 0;
    /** The binary format of a numeric, a double or an interval, which keeps the scale, the sign of zero and the units. */
    private static final int NUMBER = 1;
    /** A char with its trailing spaces, which only a char keeps. */
    private static final int SPACED = 2;

    /** Under a key with a pad of its own, the true form stands in place of the filling's amount, which follows. */
    private static final int PADDED = 3;

    private static final int PADDED_HEADER = 1 + Integer.BYTES;
    private static final int FILLING_BITS = 6;
    private static final int SALT = 16;
    /** Holds every numeric of up to 41 digits. */
    private static final int NUMERIC_UNIT = 32;

    /** Holds every label of an enum. */
    private static final int LABEL_UNIT = 64;

    private static final int VARIABLE_UNIT = 16;
    private static final int NUMERIC_SCALE_AT = 6;

    private final Family family;
    private final int unit;
    private final int pad;

    Payload(KeyRef key, int pad) {
        this.pad = pad;
        family = key.family();
        unit = switch (family) {
            case NUMERIC -> NUMERIC_UNIT;
            // An order-preserving prefix shows the length anyway, and room in an index entry is scarce.
            case TEXT, BYTEA, OPAQUE -> key.format().isOrdered() ? 1 : VARIABLE_UNIT;
            case ENUM -> LABEL_UNIT;
            case INTERVAL, INET, INTEGER, FLOAT, BOOLEAN, UUID, DATE, TIME, TIMESTAMP, TIMESTAMPTZ -> 1;
        };
    }

    /** Equal for equal values. */
    byte[] canonical(Datum value) {
        return wrap(CANONICAL, Canonical.encode(value, family), 0);
    }

    /** Keeps the value's spelling. */
    byte[] written(Datum value) {
        return written(value, 0);
    }

    /** As {@link #written(Datum)}, with random filling that makes even a deterministic scheme randomized. */
    byte[] salted(Datum value) {
        byte[] payload = written(value, SALT);
        Nonces.fill(payload, payload.length - SALT, SALT);
        return payload;
    }

    private byte[] written(Datum value, int salt) {
        SqlType type = value.type();
        if (family == Family.TEXT && type.is(SqlType.CHAR)) {
            return wrap(SPACED, value.bytes(), salt);
        }
        if (family == Family.FLOAT && type.is(SqlType.REAL)) {
            double widened = ByteBuffer.wrap(value.bytes()).getFloat();
            return wrap(
                    NUMBER, ByteBuffer.allocate(Double.BYTES).putDouble(widened).array(), salt);
        }
        if ((family == Family.FLOAT || family == Family.NUMERIC || family == Family.INTERVAL)
                && type.is(family.widest())) {
            return wrap(NUMBER, value.bytes(), salt);
        }
        return wrap(CANONICAL, Canonical.encode(value, family), salt);
    }

    /** An empty value is as long as a short one. */
    static int padded(int length, int pad) {
        return Math.multiplyExact(Math.max(1, Math.ceilDiv(length, pad)), pad);
    }

    private byte[] wrap(int form, byte[] value, int salt) {
        if (pad > 0) {
            int room = padded(value.length, pad) + salt;
            return ByteBuffer.allocate(PADDED_HEADER + room)
                    .put((byte) ((PADDED << FILLING_BITS) | form))
                    .putInt(room - value.length)
                    .put(value)
                    .array();
        }
        int filling = Math.floorMod(-1 - value.length, unit) + salt;
        byte[] payload = new byte[1 + value.length + filling];
        payload[0] = (byte) ((form << FILLING_BITS) | filling);
        System.arraycopy(value, 0, payload, 1, value.length);
        return payload;
    }

    /** Reads an authenticated payload. */
    Datum read(byte[] payload, SqlType stored) {
        int form = Byte.toUnsignedInt(payload[0]) >>> FILLING_BITS;
        int filling = payload[0] & ((1 << FILLING_BITS) - 1);
        int start = 1;
        if (form == PADDED) {
            form = filling;
            filling = ByteBuffer.wrap(payload).getInt(1);
            start = PADDED_HEADER;
        }
        byte[] value = Arrays.copyOfRange(payload, start, payload.length - filling);
        if (form == CANONICAL || family == Family.FLOAT) {
            return Canonical.decode(value, family, stored);
        }
        if (family == Family.INTERVAL) {
            return new Datum(stored, value);
        }
        SqlType written = form == SPACED ? SqlType.CHAR : SqlType.NUMERIC;
        if (stored.equals(written) || (form == NUMBER && hasScaleOf(value, stored))) {
            return new Datum(stored, value);
        }
        return Canonical.decode(Canonical.encode(new Datum(written, value), family), family, stored);
    }

    private static boolean hasScaleOf(byte[] numeric, SqlType type) {
        return type.is(SqlType.NUMERIC) && ByteBuffer.wrap(numeric).getShort(NUMERIC_SCALE_AT) == Numerics.scale(type);
    }
}
