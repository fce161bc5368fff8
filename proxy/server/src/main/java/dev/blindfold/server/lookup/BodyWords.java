package dev.blindfold.server.lookup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.parse.Token;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The names and punctuation of a routine's body. Comments and constants are left out, and nested bodies opened. */
final class BodyWords {
    private static final int MOST_NAME_BYTES = 63;
    private static final int DEEPEST = 8;

    /** Reserved words that people like to name tables by. Without quotes or a schema they cannot mean one. */
    private static final Set<String> RESERVED =
            Set.of("order", "user", "group", "table", "case", "check", "limit", "default");

    /** A name as the database would look it up, or one character of punctuation. */
    private record Word(String text, Token.Kind kind) {
        boolean is(String keyword) {
            return kind != Token.Kind.QUOTED_NAME && text.equals(keyword);
        }

        boolean isName() {
            return kind == Token.Kind.WORD || kind == Token.Kind.QUOTED_NAME;
        }
    }

    private static final Word NOTHING = new Word("", Token.Kind.SYMBOL);

    private final List<Word> words = new ArrayList<>();
    private boolean dynamic;

    BodyWords(String body) {
        scan(body, 0);
    }

    /** Whether the body runs SQL that its words do not show. */
    boolean isDynamic() {
        return dynamic;
    }

    /** Every name, with the one before its dot as the schema. */
    Set<Name> names() {
        Set<Name> names = new LinkedHashSet<>();
        for (int i = 0; i < words.size(); i++) {
            Word word = words.get(i);
            boolean qualified = at(i - 1).is(".") && at(i - 2).isName();
            if (word.isName()
                    && !isResultClause(i)
                    && (qualified || word.kind() != Token.Kind.WORD || !RESERVED.contains(word.text()))) {
                names.add(new Name(qualified ? at(i - 2).text() : null, word.text()));
            }
        }
        return names;
    }

    /** The RETURNS of a routine's header, which is among the words if the body is not quoted. */
    private boolean isResultClause(int index) {
        return at(index).is("returns")
                && at(index - 1).is(")")
                && !at(index + 1).is("(");
    }

    /** Whether a trigger's body uses one of these fields of NEW or OLD, or either whole other than to return it. */
    boolean touches(Set<String> fields) {
        for (int i = 0; i < words.size(); i++) {
            if (words.get(i).isName()
                    && Set.of("new", "old").contains(words.get(i).text())) {
                boolean safe = at(i + 1).is(".")
                        ? at(i + 2).isName() && !fields.contains(at(i + 2).text())
                        : isReturned(i);
                if (!safe) {
                    return true;
                }
            }
        }
        return false;
    }

    boolean alwaysReturnsNew() {
        return IntStream.range(0, words.size())
                .allMatch(i ->
                        !at(i).is("return") || (at(i + 1).is("new") && at(i + 2).is(";")));
    }

    /** For a BEFORE trigger. One that also serves DELETE is taken to return OLD only there. */
    boolean mayDropRow(boolean servesDelete) {
        return IntStream.range(0, words.size())
                .filter(i -> at(i).is("return"))
                .mapToObj(i -> at(i + 1))
                .anyMatch(it -> !it.is("new") && !it.is("coalesce") && !(servesDelete && it.is("old")));
    }

    /** As in {@code RETURN NEW;} and {@code RETURN coalesce(NEW, OLD);}. */
    private boolean isReturned(int index) {
        int start = index;
        while (Stream.of("new", "old", "coalesce", "(", ",").anyMatch(at(start - 1)::is)) {
            start--;
        }
        Word before = at(start - 2);
        return at(start - 1).is("return")
                && Stream.of(";", "begin", "then", "else", "loop").anyMatch(before::is)
                && Stream.of(";", ",", ")").anyMatch(at(index + 1)::is);
    }

    private void scan(String body, int depth) {
        byte[] source = body.getBytes(UTF_8);
        Lexer lexer = new Lexer(source, 0);
        int statement = words.size();
        // Whether the statement has a body of its own, and whether it names a language that cannot be read.
        boolean nests = false;
        boolean foreign = false;
        for (Token token = lexer.next(); token != null; token = lexer.next()) {
            Word last = at(words.size() - 1);
            String text = token.text(source);
            if (token.kind() == Token.Kind.STRING && opensBody(last)) {
                nests = true;
                openNested(text, depth);
                continue;
            }
            Word word = new Word(normalize(token.kind(), text), token.kind());
            // U&"..." spells a name in escapes, and U&'...' after AS or DO a body.
            boolean escaped = last.is("&")
                    && at(words.size() - 2).is("u")
                    && (token.kind() == Token.Kind.QUOTED_NAME || opensBody(at(words.size() - 3)));
            boolean executes = last.is("execute") && !word.is("on") && !createsTrigger(statement);
            foreign |= last.is("language") && !word.is("sql") && !word.is("plpgsql");
            dynamic |= escaped || executes || (last.is("do") && word.is("language")) || (foreign && nests);
            words.add(word);
            if (word.is(";")) {
                statement = words.size();
                nests = false;
                foreign = false;
            }
        }
        dynamic |= foreign && nests;
    }

    /**
     * Whether the words from this one on include CREATE TRIGGER. Its EXECUTE names a routine. Anywhere else FUNCTION and
     * PROCEDURE may be variables, as any keyword may that is not reserved.
     */
    private boolean createsTrigger(int from) {
        for (int i = from; i < words.size(); i++) {
            if (at(i).is("create")) {
                int kind = i + 1;
                while (Stream.of("or", "replace", "constraint", "event").anyMatch(at(kind)::is)) {
                    kind++;
                }
                return at(kind).is("trigger");
            }
        }
        return false;
    }

    private static boolean opensBody(Word word) {
        return word.is("as") || word.is("do");
    }

    /** The body of a routine that this one makes, and might call. */
    private void openNested(String literal, int depth) {
        words.add(NOTHING);
        int quote = literal.startsWith("$") ? literal.indexOf('$', 1) + 1 : 1;
        if (depth == DEEPEST || Character.isLetter(literal.charAt(0)) || literal.length() < 2 * quote) {
            dynamic = true;
        } else {
            String inner = literal.substring(quote, literal.length() - quote);
            // A quote that is not doubled ends one part of a literal that goes on in the next line.
            dynamic |= quote == 1 && inner.replace("''", "").contains("'");
            scan(quote == 1 ? inner.replace("''", "'") : inner, depth + 1);
            words.add(NOTHING);
        }
    }

    private Word at(int index) {
        return index >= 0 && index < words.size() ? words.get(index) : NOTHING;
    }

    private static String normalize(Token.Kind kind, String text) {
        StringBuilder name = new StringBuilder();
        switch (kind) {
            case WORD -> text.chars().forEach(c -> name.append((char) (c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c)));
            case QUOTED_NAME ->
                name.append(text.substring(1, Math.max(1, text.length() - 1)).replace("\"\"", "\""));
            case SYMBOL -> name.append(text);
            case STRING, NUMBER, PARAMETER -> {}
        }
        name.setLength(Math.min(name.length(), MOST_NAME_BYTES + 1));
        while (name.toString().getBytes(UTF_8).length > MOST_NAME_BYTES) {
            name.setLength(name.offsetByCodePoints(name.length(), -1));
        }
        return name.toString();
    }
}
