package dev.blindfold.crypto.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.crypto.Secret;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A token for each distinct word of a text. A text has all the words of a query when it has all the tokens that the query
 * requires, and one of each pair of its spellings. Safe for many threads.
 *
 * <p><b>Guarantees:</b> tokens are sorted, so they hide where and how often a word occurs in its text. <b>Leaks:</b>
 * how many distinct words a text has, and which texts share a word, before any search is made.
 */
public final class KeywordTokens {
    public static final int WIDTH = TextTokens.WIDTH;

    private final TextTokens tokens;

    /** The key has 16, 24 or 32 bytes. */
    public KeywordTokens(Secret key) {
        tokens = new TextTokens(key);
    }

    /** The tokens, joined end to end. */
    public byte[] of(String text) {
        return sorted(words(text).stream().map(this::token));
    }

    /** The tokens of a query's words, but for those that have two spellings. */
    public byte[] requiredBy(String query) {
        return sorted(words(query).stream().filter(word -> !endsInSigma(word)).map(this::token));
    }

    /** Two tokens for each word that ends in a sigma: a text in capitals gave it σ, and one in small letters ς. */
    public byte[] spellingsOf(String query) {
        return sorted(words(query).stream()
                .filter(KeywordTokens::endsInSigma)
                .map(word -> word.substring(0, word.length() - 1))
                .distinct()
                .map(stem -> sorted(Stream.of(token(stem + "σ"), token(stem + "ς")))));
    }

    private static boolean endsInSigma(String word) {
        return word.endsWith("σ") || word.endsWith("ς");
    }

    private byte[] token(String word) {
        return tokens.of(word.getBytes(UTF_8));
    }

    private static byte[] sorted(Stream<byte[]> parts) {
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        parts.sorted(Arrays::compareUnsigned).forEachOrdered(joined::writeBytes);
        return joined.toByteArray();
    }

    /** The runs of letters and digits, lowered one character at a time, as the C.UTF-8 locale has them. */
    public static Set<String> words(String text) {
        Set<String> words = new HashSet<>();
        StringBuilder word = new StringBuilder();
        for (int at = 0; at < text.length(); ) {
            int character = text.codePointAt(at);
            at += Character.charCount(character);
            boolean inWord = Character.isAlphabetic(character) || Character.isDigit(character);
            if (inWord) {
                word.appendCodePoint(Character.toLowerCase(character));
            }
            if ((!inWord || at == text.length()) && !word.isEmpty()) {
                words.add(word.toString());
                word.setLength(0);
            }
        }
        return words;
    }
}
