package dev.blindfold.sql.parse;

import java.util.Arrays;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the tokens of SQL text, skipping blanks and comments, with standard_conforming_strings on. It never rejects
 * anything: judging the text is the parser's job.
 */
public final class Lexer {
    private final byte[] sql;
    private int at;

    public Lexer(byte[] sql, int start) {
        this.sql = sql;
        this.at = start;
    }

    /** The next token, or null at the end. */
    public @Nullable Token next() {
        skipBlanks();
        if (at >= sql.length) {
            return null;
        }
        int start = at;
        Token.Kind kind = scan();
        at = Math.min(at, sql.length);
        return new Token(kind, start, at);
    }

    private Token.Kind scan() {
        int first = peek(0);
        if (first == '\'' || ((first | 0x20) == 'e' && peek(1) == '\'')) {
            at += first == '\'' ? 0 : 1;
            do {
                skipQuoted('\'', first != '\'');
            } while (continuesOnNextLine());
            return Token.Kind.STRING;
        }
        if (first == '"') {
            skipQuoted('"', false);
            return Token.Kind.QUOTED_NAME;
        }
        if (isDigit(first) || (first == '.' && isDigit(peek(1)))) {
            skipNumber();
            return Token.Kind.NUMBER;
        }
        if (isLetter(first)) {
            skipWhile(c -> isLetter(c) || isDigit(c) || c == '$');
            return Token.Kind.WORD;
        }
        at++;
        if (first == '$' && isDigit(peek(0))) {
            skipWhile(Lexer::isDigit);
            return Token.Kind.PARAMETER;
        }
        return first == '$' && skipDollarQuoted() ? Token.Kind.STRING : Token.Kind.SYMBOL;
    }

    private void skipBlanks() {
        while (true) {
            skipWhile(Lexer::isBlank);
            if (peek(0) == '-' && peek(1) == '-') {
                skipWhile(c -> !isNewline(c));
            } else if (peek(0) == '/' && peek(1) == '*') {
                skipBlockComment();
            } else {
                return;
            }
        }
    }

    private void skipBlockComment() {
        int depth = 0;
        do {
            int step = peek(0) == '/' && peek(1) == '*' ? 1 : peek(0) == '*' && peek(1) == '/' ? -1 : 0;
            depth += step;
            at += step == 0 ? 1 : 2;
        } while (depth > 0 && at < sql.length);
    }

    private void skipQuoted(char quote, boolean backslashEscapes) {
        at++;
        while (at < sql.length) {
            if ((peek(0) == quote && peek(1) == quote) || (backslashEscapes && peek(0) == '\\')) {
                at += 2;
            } else if (sql[at++] == quote) {
                return;
            }
        }
    }

    /** SQL joins two strings that only blanks with a newline, and line comments, keep apart. */
    private boolean continuesOnNextLine() {
        int end = at;
        boolean newline = false;
        while (isBlank(peek(0)) || (peek(0) == '-' && peek(1) == '-')) {
            if (peek(0) == '-') {
                skipWhile(c -> !isNewline(c));
            } else {
                newline |= isNewline(sql[at++]);
            }
        }
        if (newline && peek(0) == '\'') {
            return true;
        }
        at = end;
        return false;
    }

    private void skipNumber() {
        if (peek(0) == '0' && Numerals.radixOf(peek(1)) != 10) {
            skipWhile(c -> isLetter(c) || isDigit(c));
            return;
        }
        skipDigits();
        if (peek(0) == '.' && peek(1) != '.') {
            at++;
            skipDigits();
        }
        int sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
        if ((peek(0) | 0x20) == 'e' && isDigit(peek(1 + sign))) {
            at += 1 + sign;
            skipDigits();
        }
    }

    private void skipDigits() {
        skipWhile(c -> isDigit(c) || c == '_');
    }

    private boolean skipDollarQuoted() {
        int start = at - 1;
        skipWhile(c -> isLetter(c) || isDigit(c));
        if (peek(0) != '$') {
            at = start + 1;
            return false;
        }
        int length = ++at - start;
        while (at + length <= sql.length && !Arrays.equals(sql, start, start + length, sql, at, at + length)) {
            at++;
        }
        at += length;
        return true;
    }

    private void skipWhile(IntPredicate test) {
        while (at < sql.length && test.test(sql[at] & 0xff)) {
            at++;
        }
    }

    private int peek(int ahead) {
        return at + ahead < sql.length ? sql[at + ahead] & 0xff : 0;
    }

    private static boolean isDigit(int c) {
        return c >= '0' && c <= '9';
    }

    private static boolean isLetter(int c) {
        return c >= 0x80 || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
    }

    private static boolean isBlank(int c) {
        return c == ' ' || (c >= '\t' && c <= '\r');
    }

    private static boolean isNewline(int c) {
        return c == '\n' || c == '\r';
    }
}
