package dev.blindfold.sql.parse;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A statement's text without its plain literals, so that statements that differ only in those can share what was
 * found out about one of them. Text that the lexer could read differently from PostgreSQL has no skeleton.
 *
 * @param key the text, with a mark for each literal that also tells its type
 */
public record Skeleton(String key, byte[] source, List<Token> literals) {
    private static final char STRING = '\1';
    private static final List<SqlType> NUMBERS = List.of(SqlType.INTEGER, SqlType.BIGINT, SqlType.NUMERIC);
    private static final int FIRST_NUMBER_MARK = 2;
    private static final int SAFE_INTEGER_DIGITS = 9;
    private static final int SAFE_BIGINT_DIGITS = 18;

    public static @Nullable Skeleton of(String sql) {
        byte[] source = sql.getBytes(UTF_8);
        for (byte each : source) {
            if (each == '\\' || each == '$' || (each >= 0 && each < '\t')) {
                return null;
            }
        }
        byte[] key = new byte[source.length];
        int length = 0;
        int copied = 0;
        List<Token> literals = new ArrayList<>();
        Lexer lexer = new Lexer(source, 0);
        for (Token token = lexer.next(); token != null; token = lexer.next()) {
            if (token.kind() == Token.Kind.STRING || token.kind() == Token.Kind.NUMBER) {
                int mark = standsApart(source, token) ? markOf(source, token) : -1;
                if (mark < 0) {
                    return null;
                }
                System.arraycopy(source, copied, key, length, token.start() - copied);
                length += token.start() - copied;
                key[length++] = (byte) mark;
                copied = token.end();
                literals.add(token);
            }
        }
        System.arraycopy(source, copied, key, length, source.length - copied);
        return literals.isEmpty()
                ? null
                : new Skeleton(new String(key, 0, length + source.length - copied, ISO_8859_1), source, literals);
    }

    /** The type that PostgreSQL gives a literal; unspecified for a string. */
    public SqlType typeOf(int literal) {
        int mark = markOf(source, literals.get(literal));
        return mark == STRING ? SqlType.UNSPECIFIED : NUMBERS.get(mark - FIRST_NUMBER_MARK);
    }

    /** A literal's value as text. */
    public String valueOf(int literal) {
        String text = literals.get(literal).text(source);
        return literals.get(literal).kind() == Token.Kind.STRING
                ? text.substring(1, text.length() - 1).replace("''", "'")
                : text;
    }

    @Override
    public String toString() {
        return "Skeleton";
    }

    /** A prefix, as in {@code x'1F'} or {@code U&'a'}, or a suffix, as in {@code 1e}, makes another kind of token. */
    private static boolean standsApart(byte[] source, Token token) {
        return (token.start() == 0 || isSeparator(source[token.start() - 1]))
                && (token.end() == source.length || isSeparator(source[token.end()]));
    }

    private static boolean isSeparator(byte each) {
        return " \t\r\n(),;:=<>+-*/%|[]".indexOf(each) >= 0;
    }

    private static int markOf(byte[] source, Token token) {
        if (token.kind() == Token.Kind.STRING) {
            return isOneQuotedRun(source, token) ? STRING : -1;
        }
        if (!Numerals.isPlain(source, token)) {
            return -1;
        }
        for (int i = token.start(); i < token.end(); i++) {
            if (source[i] < '0' || source[i] > '9') {
                return FIRST_NUMBER_MARK + 2;
            }
        }
        int digits = token.end() - token.start();
        if (digits <= SAFE_INTEGER_DIGITS) {
            return FIRST_NUMBER_MARK;
        }
        // The type of 2147483648 depends on a sign before it, and the longest numbers are rare.
        long value = digits > SAFE_BIGINT_DIGITS ? -1 : Long.parseLong(token.text(source));
        return value < 0 || value == 1L << 31 ? -1 : FIRST_NUMBER_MARK + (value > Integer.MAX_VALUE ? 1 : 0);
    }

    /** Whether it is closed, and not an E string or continued on another line. */
    private static boolean isOneQuotedRun(byte[] source, Token token) {
        int at = token.start() + 1;
        while (at < token.end() - 1) {
            if (source[at] == '\'' && source[at + 1] != '\'') {
                return false;
            }
            at += source[at] == '\'' ? 2 : 1;
        }
        return source[token.start()] == '\'' && at == token.end() - 1 && source[at] == '\'';
    }
}
