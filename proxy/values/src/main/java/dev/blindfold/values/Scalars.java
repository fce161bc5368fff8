package dev.blindfold.values;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Sends each scalar to its codec. Modifiers are not applied here. Null means that the answer is not certain. */
final class Scalars {
    private final DateTimeText moments;
    private final boolean shortestFloats;
    private final boolean hexBytea;

    Scalars(Settings settings, @Nullable Zone zone) {
        this.moments = new DateTimeText(settings, zone);
        this.shortestFloats = Integer.parseInt(settings.get("extra_float_digits")) > 0;
        this.hexBytea = settings.get("bytea_output").equals("hex");
    }

    @Nullable
    Datum parse(byte[] text, SqlType type) {
        return switch (Family.of(type)) {
            case TEXT -> new Datum(type, text);
            case INTEGER -> NumberText.parseInteger(new Spelling(text, type));
            case NUMERIC -> NumberText.parseNumeric(new Spelling(text, type));
            case FLOAT -> NumberText.parseFloat(new Spelling(text, type));
            case BOOLEAN -> parseBoolean(new Spelling(text, type));
            case BYTEA -> ByteText.parseBytea(text);
            case UUID -> ByteText.parseUuid(text);
            case DATE, TIME, TIMESTAMP, TIMESTAMPTZ -> moments.parse(new Spelling(text, type));
            case INTERVAL, INET, ENUM, OPAQUE -> null;
        };
    }

    byte @Nullable [] print(Datum value) {
        Family family = Family.of(value.type());
        if (family == Family.TEXT) {
            return value.bytes();
        }
        if (family == Family.BYTEA) {
            return hexBytea ? ByteText.printBytea(value.bytes()) : null;
        }
        String text = switch (family) {
            case INTEGER -> Long.toString(Datums.toLong(value));
            case NUMERIC -> NumberText.printNumeric(PackedNumeric.of(value));
            case FLOAT -> shortestFloats ? ShortestFloat.print(value) : null;
            case BOOLEAN -> Datums.toBoolean(value) ? "t" : "f";
            case UUID -> ByteText.printUuid(value);
            case DATE, TIME, TIMESTAMP, TIMESTAMPTZ -> moments.print(value);
            case TEXT, BYTEA, INTERVAL, INET, ENUM, OPAQUE -> null;
        };
        return text == null ? null : text.getBytes(ISO_8859_1);
    }

    static @Nullable Datum receive(byte[] binary, SqlType type) {
        Family family = Family.of(type);
        int length = BuiltinTypes.length(type);
        if (family != Family.OPAQUE && length > 0 && binary.length != length) {
            if (binary.length < length) {
                throw new SqlException(SqlState.PROTOCOL_VIOLATION, "insufficient data left in message");
            }
            // A bad value is reported before the bytes that follow it.
            if (receive(Arrays.copyOf(binary, length), type) == null) {
                return null;
            }
            throw new SqlException(SqlState.INVALID_BINARY_REPRESENTATION, "incorrect binary data format");
        }
        Datum value = new Datum(type, binary);
        return switch (family) {
            case INTEGER, FLOAT, BYTEA, UUID -> value;
            case TEXT -> new Datum(type, Utf8.validate(binary));
            case BOOLEAN -> Datums.ofBoolean(binary[0] != 0);
            case NUMERIC -> receiveNumeric(binary);
            case DATE, TIME, TIMESTAMP, TIMESTAMPTZ ->
                (family != Family.TIME && Moments.isInfinite(value)) || Moments.isInRange(type, Datums.toLong(value))
                        ? value
                        : null;
            case INTERVAL, INET, ENUM, OPAQUE -> null;
        };
    }

    private static @Nullable Datum receiveNumeric(byte[] binary) {
        ByteBuffer in = ByteBuffer.wrap(binary);
        if (binary.length < PackedNumeric.HEADER_BYTES
                || binary.length != PackedNumeric.HEADER_BYTES + 2 * in.getChar(0)) {
            return null;
        }
        for (int at = PackedNumeric.HEADER_BYTES; at < binary.length; at += 2) {
            if (in.getChar(at) >= PackedNumeric.BASE) {
                return null;
            }
        }
        PackedNumeric number = PackedNumeric.read(binary);
        if (number.scale > PackedNumeric.MOST_SCALE || -number.lowestPower() > number.scale) {
            return null;
        }
        return switch (number.sign) {
            case PackedNumeric.POSITIVE, PackedNumeric.NEGATIVE -> number.toDatum(SqlType.NUMERIC);
            case PackedNumeric.NAN, PackedNumeric.INFINITY, PackedNumeric.NEGATIVE_INFINITY ->
                PackedNumeric.special(number.sign).toDatum(SqlType.NUMERIC);
            default -> null;
        };
    }

    private static Datum parseBoolean(Spelling in) {
        return switch (in.rest().toLowerCase(Locale.ROOT)) {
            case "t", "tr", "tru", "true", "y", "ye", "yes", "on", "1" -> Datums.ofBoolean(true);
            case "f", "fa", "fal", "fals", "false", "n", "no", "of", "off", "0" -> Datums.ofBoolean(false);
            default -> throw in.invalid();
        };
    }
}
