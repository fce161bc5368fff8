package dev.blindfold.server.splice;

import dev.blindfold.crypto.splice.Piece;
import dev.blindfold.values.SqlType;
import java.util.List;

/** What positions count: bytes in bytea, and the characters of UTF-8 in text. A page may end inside a character. */
enum Unit {
    BYTE,
    CHARACTER;

    static Unit of(SqlType type) {
        return type.is(SqlType.BYTEA) ? BYTE : CHARACTER;
    }

    /** How many units begin in these bytes. */
    int count(byte[] bytes, int from, int to) {
        if (this == BYTE) {
            return to - from;
        }
        int count = 0;
        for (int at = from; at < to; at++) {
            count += begins(bytes[at]);
        }
        return count;
    }

    int count(List<Piece> pieces) {
        return pieces.stream()
                .mapToInt(piece -> count(piece.bytes(), piece.from(), piece.to()))
                .sum();
    }

    /** Where the unit at this position, counted from 0, begins; or the end of the bytes if none does. */
    int offset(byte[] bytes, int position) {
        if (this == BYTE) {
            return Math.min(position, bytes.length);
        }
        int seen = 0;
        for (int at = 0; at < bytes.length; at++) {
            seen += begins(bytes[at]);
            if (seen > position) {
                return at;
            }
        }
        return bytes.length;
    }

    /** 1 unless the byte is 10xxxxxx, which continues a character. It has no branch to mispredict on mixed text. */
    private static int begins(byte value) {
        return ((~value >> 7) | (value >> 6)) & 1;
    }
}
