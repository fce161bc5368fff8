package dev.blindfold.sql.routine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.parse.Token;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** The tokens of a body, read from first to last. A word to look for is in lower case, or is punctuation. */
final class Tokens {
    private static final Set<String> PAIRS = Set.of(":=", "=>", "..", "<<", ">>", "::");

    private final byte[] text;
    private final List<Token> tokens = new ArrayList<>();
    private int position;
    private int counted;
    private int line = 1;

    Tokens(String body) {
        text = body.getBytes(UTF_8);
        Lexer lexer = new Lexer(text, 0);
        for (Token token = lexer.next(); token != null; token = lexer.next()) {
            Token last = tokens.isEmpty() ? null : tokens.getLast();
            if (last != null
                    && last.kind() == Token.Kind.SYMBOL
                    && last.end() == token.start()
                    && PAIRS.contains(last.text(text) + (char) text[token.start()])) {
                // In 1..2 the lexer has taken the second dot for the start of a number.
                tokens.set(tokens.size() - 1, new Token(Token.Kind.SYMBOL, last.start(), token.start() + 1));
                lexer = new Lexer(text, token.start() + 1);
            } else {
                tokens.add(token);
            }
        }
    }

    int position() {
        return position;
    }

    void moveTo(int index) {
        position = index;
    }

    int size() {
        return tokens.size();
    }

    /** The index of the token that starts at this byte. */
    int indexAt(int offset) {
        return Collections.binarySearch(
                tokens, new Token(Token.Kind.WORD, offset, offset), Comparator.comparingInt(Token::start));
    }

    boolean atEnd() {
        return position >= tokens.size();
    }

    /** The line of the next token. */
    int line() {
        for (int end = atEnd() ? text.length : tokens.get(position).start(); counted < end; counted++) {
            line += text[counted] == '\n' ? 1 : 0;
        }
        return line;
    }

    /** A word in lower case, punctuation, or any other token as written; empty past the end. */
    String peek(int ahead) {
        if (position + ahead >= tokens.size()) {
            return "";
        }
        Token token = tokens.get(position + ahead);
        return token.kind() == Token.Kind.WORD ? fold(token.text(text)) : token.text(text);
    }

    String next() {
        if (atEnd()) {
            throw error("syntax error");
        }
        String word = peek(0);
        position++;
        return word;
    }

    boolean at(String... anyOf) {
        return Arrays.asList(anyOf).contains(peek(0));
    }

    boolean at(Token.Kind kind) {
        return !atEnd() && tokens.get(position).kind() == kind;
    }

    boolean atName() {
        return at(Token.Kind.WORD) || at(Token.Kind.QUOTED_NAME) || at(Token.Kind.PARAMETER);
    }

    /** Takes these words, if all of them come next. */
    boolean accept(String... words) {
        for (int i = 0; i < words.length; i++) {
            if (!peek(i).equals(words[i])) {
                return false;
            }
        }
        position += words.length;
        return true;
    }

    void expect(String... words) {
        for (String word : words) {
            if (!accept(word)) {
                throw error("syntax error");
            }
        }
    }

    String name() {
        if (!atName()) {
            throw error("syntax error");
        }
        String written = next();
        String name = written.startsWith("\"") && written.length() > 1
                ? written.substring(1, written.length() - 1).replace("\"\"", "\"")
                : written;
        return Name.cut(name, Name.MOST_BYTES);
    }

    List<String> dottedName() {
        List<String> names = new ArrayList<>(List.of(name()));
        while (accept(".")) {
            names.add(name());
        }
        return names;
    }

    String string() {
        if (!at(Token.Kind.STRING)) {
            throw error("syntax error");
        }
        return ((Expr.Literal) ExpressionBuilder.parse(next())).text();
    }

    /** Skips to the first of these outside any brackets, and returns the text before it. */
    String until(String... ends) {
        int first = position;
        for (int depth = 0; depth > 0 || !at(ends); position++) {
            depth += at("(", "[") ? 1 : at(")", "]") ? -1 : 0;
            if (atEnd() || at(";") || depth < 0) {
                throw error(
                        depth != 0
                                ? "mismatched parentheses"
                                : "missing \"" + ends[0].toUpperCase(Locale.ROOT) + "\" at end of SQL expression");
            }
        }
        return text(first, position);
    }

    /** From one token up to another. */
    String text(int from, int to) {
        if (from >= to) {
            return "";
        }
        int start = tokens.get(from).start();
        return new String(text, start, tokens.get(to - 1).end() - start, UTF_8);
    }

    /** What parts a token from the next, with a line's end in place of any comment. */
    String spaceAfter(int index) {
        int end = tokens.get(index).end();
        String gap = index + 1 < tokens.size()
                ? new String(text, end, tokens.get(index + 1).start() - end, UTF_8)
                : "";
        return gap.isBlank() ? gap : "\n";
    }

    SqlException error(String message) {
        return new SqlException(
                SqlState.SYNTAX_ERROR,
                message
                        + (atEnd()
                                ? " at end of input"
                                : " at or near \"" + tokens.get(position).text(text) + "\""));
    }

    /** PostgreSQL folds only the letters of ASCII. */
    private static String fold(String word) {
        char[] letters = word.toCharArray();
        for (int i = 0; i < letters.length; i++) {
            letters[i] = letters[i] < 0x80 ? Character.toLowerCase(letters[i]) : letters[i];
        }
        return new String(letters);
    }
}
