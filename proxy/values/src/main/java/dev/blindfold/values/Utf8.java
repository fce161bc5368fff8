package dev.blindfold.values;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Arrays;
import java.util.HexFormat;

/** Counts, cuts and pads text without decoding it. */
public final class Utf8 {
    private Utf8() {}

    /** Gives 22021 for what PostgreSQL does not take as text: bad UTF-8, or a zero byte. */
    public static byte[] validate(byte[] text) {
        validate(text, 0, text.length);
        return text;
    }

    public static void validate(byte[] text, int from, int to) {
        for (int at = from; at < to; ) {
            if (text[at] > 0) {
                at++;
                continue;
            }
            int lead = text[at] & 0xff;
            int length = lead < 0xc0 || lead >= 0xf8 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
            if (at + length > to || !isCharacter(text, at, length)) {
                throw new SqlException(
                        SqlState.CHARACTER_NOT_IN_REPERTOIRE,
                        "invalid byte sequence for encoding \"UTF8\": "
                                + HexFormat.ofDelimiter(" ")
                                        .withPrefix("0x")
                                        .formatHex(text, at, Math.min(to, at + length)));
            }
            at += length;
        }
    }

    public static boolean isAscii(byte[] text) {
        for (byte each : text) {
            if (each < 0) {
                return false;
            }
        }
        return true;
    }

    /** Where the text is after this many characters, or its length if it has fewer. */
    static int offset(byte[] text, int characters) {
        int seen = 0;
        for (int at = 0; at < text.length; at++) {
            if (startsCharacter(text[at]) && seen++ == characters) {
                return at;
            }
        }
        return text.length;
    }

    public static byte[] withoutPadding(byte[] text) {
        int end = text.length;
        while (end > 0 && text[end - 1] == ' ') {
            end--;
        }
        return end == text.length ? text : Arrays.copyOf(text, end);
    }

    /** Adds spaces up to this many characters. */
    static byte[] padded(byte[] text, int characters) {
        int missing = characters;
        for (byte each : text) {
            missing -= startsCharacter(each) ? 1 : 0;
        }
        if (missing <= 0) {
            return text;
        }
        byte[] padded = Arrays.copyOf(text, text.length + missing);
        Arrays.fill(padded, text.length, padded.length, (byte) ' ');
        return padded;
    }

    private static boolean startsCharacter(byte unit) {
        return (unit & 0xc0) != 0x80;
    }

    private static boolean isCharacter(byte[] text, int at, int length) {
        int code = text[at] & (0x7f >> length);
        for (int i = 1; i < length; i++) {
            if (startsCharacter(text[at + i])) {
                return false;
            }
            code = code << 6 | (text[at + i] & 0x3f);
        }
        return switch (length) {
            case 2 -> code >= 0x80;
            case 3 -> code >= 0x800 && !Character.isSurrogate((char) code);
            case 4 -> code >= 0x10000 && code <= Character.MAX_CODE_POINT;
            default -> false;
        };
    }
}
