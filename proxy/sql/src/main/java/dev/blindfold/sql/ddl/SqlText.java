package dev.blindfold.sql.ddl;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Token;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;

/** The text of one statement, cut and edited at its tokens. What is not edited goes out exactly as it came. */
public final class SqlText {
    /** A range of bytes of the statement's source. */
    public record Span(int start, int end) {
        public boolean contains(int location) {
            return start <= location && location < end;
        }
    }

    private record Edit(Span span, String text) {}

    private final byte[] source;
    private final List<Token> tokens = new ArrayList<>();
    private final List<Edit> edits = new ArrayList<>();

    public SqlText(ParsedStatement statement) {
        source = statement.source();
        Lexer lexer = new Lexer(source, statement.start());
        for (Token token = lexer.next(); token != null && token.start() < statement.end(); token = lexer.next()) {
            tokens.add(token);
        }
    }

    /** A string constant that reads the same whatever standard_conforming_strings is. */
    public static String literal(String text) {
        return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
    }

    public Span whole() {
        return from(0);
    }

    /** From the first token at or after a location to the end. */
    public Span from(int location) {
        return between(location, Integer.MAX_VALUE);
    }

    /** The tokens that lie between two locations, without the blanks and comments around them. */
    public Span between(int start, int end) {
        int first = indexAt(start);
        int last = indexAt(end) - 1;
        return first > last
                ? new Span(start, start)
                : new Span(tokens.get(first).start(), tokens.get(last).end());
    }

    /** The name, such as {@code a."b".c}, that starts at a location. */
    public Span dottedName(int location) {
        int last = indexAt(location);
        while (true) {
            if (is(last, "u") && is(last + 1, "&")) {
                last += is(last + 3, "uescape") ? 4 : 2;
            }
            if (!is(last + 1, ".")) {
                return new Span(location, tokens.get(last).end());
            }
            last += 2;
        }
    }

    /** What lies inside the first pair of parentheses at or after a location. */
    public Span parenthesized(int location) {
        int open = indexAt(location);
        while (!is(open, "(")) {
            open = Objects.checkIndex(open + 1, tokens.size());
        }
        int close = open;
        for (int depth = 1; depth > 0; ) {
            depth += nesting(++close);
        }
        int start = tokens.get(open).end();
        int end = tokens.get(close).start();
        return new Span(start, end);
    }

    /** Where the parentheses around a location close, or the limit if there are none. */
    public int closing(int location, int limit) {
        int depth = 0;
        for (int index = indexAt(location); index < indexAt(limit); index++) {
            depth += nesting(index);
            if (depth < 0) {
                return tokens.get(index).start();
            }
        }
        return limit;
    }

    /** The items of a list, cut at the commas outside parentheses and brackets. */
    public List<Span> items(Span list) {
        List<Span> items = new ArrayList<>();
        int start = list.start();
        for (Span comma : find(list, ",")) {
            items.add(between(start, comma.start()));
            start = comma.end();
        }
        items.add(between(start, list.end()));
        return items;
    }

    /** Each place where a key word or a symbol stands, outside parentheses and brackets. */
    public List<Span> find(Span within, String word) {
        List<Span> found = new ArrayList<>();
        int depth = 0;
        for (int index = indexAt(within.start()); index < indexAt(within.end()); index++) {
            if (depth == 0 && is(index, word)) {
                found.add(new Span(tokens.get(index).start(), tokens.get(index).end()));
            }
            depth += nesting(index);
        }
        return found;
    }

    /** The location after any of these words or symbols that stand at a location. */
    public int skip(int location, String... words) {
        int after = location;
        for (String word : words) {
            int index = indexAt(after);
            after = is(index, word) ? tokens.get(index).end() : after;
        }
        return after;
    }

    public void replace(Span span, String text) {
        edits.add(new Edit(span, text));
        edits.sort(Comparator.comparingInt(edit -> edit.span().start()));
    }

    /** A part of the text, with the edits that lie inside it. */
    public String text(Span span) {
        StringBuilder text = new StringBuilder();
        int at = span.start();
        for (Edit edit : edits) {
            if (edit.span().start() >= at && edit.span().end() <= span.end()) {
                text.append(new String(source, at, edit.span().start() - at, UTF_8));
                text.append(edit.text());
                at = edit.span().end();
            }
        }
        return text.append(new String(source, at, span.end() - at, UTF_8)).toString();
    }

    private int indexAt(int location) {
        int found = Collections.binarySearch(
                tokens, new Token(Token.Kind.SYMBOL, location, location), Comparator.comparingInt(Token::start));
        return found >= 0 ? found : -found - 1;
    }

    private int nesting(int index) {
        Objects.checkIndex(index, tokens.size());
        if (is(index, "(") || is(index, "[")) {
            return 1;
        }
        return is(index, ")") || is(index, "]") ? -1 : 0;
    }

    private boolean is(int index, String word) {
        return index < tokens.size() && tokens.get(index).text(source).equalsIgnoreCase(word);
    }
}
