package dev.blindfold.values;

import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The text of bytea and uuid. Null means that the answer is not certain. */
final class ByteText {
    private static final int UUID_BYTES = 16;

    private ByteText() {}

    /** Reads unbroken hexadecimal, and text with no escapes. */
    static @Nullable Datum parseBytea(byte[] text) {
        if (text.length < 2 || text[0] != '\\' || text[1] != 'x') {
            for (byte each : text) {
                if (each == '\\') {
                    return null;
                }
            }
            return Datums.ofBytea(text);
        }
        byte[] bytes = new byte[Math.ceilDiv(text.length - 2, 2)];
        for (int i = 0; i < bytes.length; i++) {
            int pair = hexPair(text, 2 + 2 * i);
            if (pair < 0) {
                return null;
            }
            bytes[i] = (byte) pair;
        }
        return Datums.ofBytea(bytes);
    }

    /** Straight into bytes: by way of strings, a large value would be in memory several times over. */
    static byte[] printBytea(byte[] bytes) {
        HexFormat hex = HexFormat.of();
        byte[] text = new byte[2 + 2 * bytes.length];
        text[0] = '\\';
        text[1] = 'x';
        for (int i = 0; i < bytes.length; i++) {
            text[2 + 2 * i] = (byte) hex.toHighHexDigit(bytes[i]);
            text[3 + 2 * i] = (byte) hex.toLowHexDigit(bytes[i]);
        }
        return text;
    }

    /** Thirty-two digits, perhaps in braces, with a hyphen allowed after each group of four but the last. */
    static Datum parseUuid(byte[] text) {
        boolean braced = text.length > 1 && text[0] == '{' && text[text.length - 1] == '}';
        int at = braced ? 1 : 0;
        byte[] bytes = new byte[UUID_BYTES];
        boolean valid = true;
        for (int i = 0; i < UUID_BYTES; i++) {
            if (i > 0 && i % 2 == 0 && at < text.length && text[at] == '-') {
                at++;
            }
            int pair = hexPair(text, at);
            valid &= pair >= 0;
            bytes[i] = (byte) pair;
            at += 2;
        }
        if (!valid || at != text.length - (braced ? 1 : 0)) {
            throw new Spelling(text, SqlType.UUID).invalid();
        }
        return new Datum(SqlType.UUID, bytes);
    }

    static String printUuid(Datum value) {
        ByteBuffer in = ByteBuffer.wrap(value.bytes());
        return new UUID(in.getLong(), in.getLong()).toString();
    }

    private static int hexPair(byte[] text, int at) {
        return at + 1 < text.length && HexFormat.isHexDigit(text[at]) && HexFormat.isHexDigit(text[at + 1])
                ? HexFormat.fromHexDigit(text[at]) << 4 | HexFormat.fromHexDigit(text[at + 1])
                : -1;
    }
}
