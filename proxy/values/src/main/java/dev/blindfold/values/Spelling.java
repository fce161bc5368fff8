package dev.blindfold.values;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;

/** A cursor over the text of one value, without the white space around it. */
final class Spelling {
    final SqlType type;
    private final byte[] text;
    private int at;
    private int end;

    Spelling(byte[] text, SqlType type) {
        this.text = text;
        this.type = type;
        this.end = text.length;
        while (at < end && isSpace(text[at])) {
            at++;
        }
        while (at < end && isSpace(text[end - 1])) {
            end--;
        }
    }

    static boolean isSpace(int character) {
        return character == ' ' || (character >= '\t' && character <= '\r');
    }

    /** The next byte, or 0 at the end. */
    int peek() {
        return at < end ? text[at] : 0;
    }

    int remaining() {
        return end - at;
    }

    /** The length of the text, white space included. */
    int length() {
        return text.length;
    }

    boolean take(char expected) {
        boolean found = peek() == expected;
        at += found ? 1 : 0;
        return found;
    }

    /** Takes a sign, if there is one, and says whether it was a minus. */
    boolean takeMinus() {
        return !take('+') && take('-');
    }

    /** How many digits come next. */
    int digits() {
        int count = 0;
        while (at + count < end && text[at + count] >= '0' && text[at + count] <= '9') {
            count++;
        }
        return count;
    }

    /** Takes this many digits, at most nine. */
    int number(int digits) {
        int number = 0;
        for (int i = 0; i < digits; i++) {
            number = number * 10 + text[at++] - '0';
        }
        return number;
    }

    /** Takes a field of exactly two digits; -1 if there is none, or it is above the most. */
    int twoDigits(int most) {
        int number = digits() == 2 ? number(2) : -1;
        return number <= most ? number : -1;
    }

    String take(int count) {
        at += count;
        return new String(text, at - count, count, ISO_8859_1);
    }

    /** What is left, a byte to a character, without taking it. */
    String rest() {
        return new String(text, at, end - at, ISO_8859_1);
    }

    /** The whole text, for a message. */
    String quoted() {
        return '"' + new String(text, UTF_8) + '"';
    }

    SqlException invalid() {
        return new SqlException(
                SqlState.INVALID_TEXT_REPRESENTATION,
                "invalid input syntax for type " + BuiltinTypes.displayName(type.unmodified()) + ": " + quoted());
    }
}
