package dev.blindfold.values;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The text of arrays with one dimension. */
public final class ArrayText {
    private static final byte[] NULL = "NULL".getBytes(UTF_8);

    private ArrayText() {}

    /** The elements' texts. Null unless each is quoted, or free of white space and of all that needs quotes. */
    static @Nullable List<byte @Nullable []> split(byte[] text) {
        int end = text.length - 1;
        if (end < 1 || text[0] != '{' || text[end] != '}') {
            return null;
        }
        List<byte @Nullable []> items = new ArrayList<>();
        ByteArrayOutputStream item = new ByteArrayOutputStream();
        for (int at = 1; at <= end && end > 1; at++) {
            boolean quoted = text[at] == '"';
            at += quoted ? 1 : 0;
            while (at < end && (quoted ? text[at] != '"' : !needsQuotes(text[at]))) {
                at += text[at] == '\\' ? 1 : 0;
                item.write(text[at++]);
            }
            at += quoted ? 1 : 0;
            if (at > end || (at < end && text[at] != ',') || (!quoted && item.size() == 0)) {
                return null;
            }
            byte[] bytes = item.toByteArray();
            items.add(!quoted && isNull(bytes) ? null : bytes);
            item.reset();
        }
        return items;
    }

    /** The elements of an array of one dimension, as PostgreSQL prints it. */
    public static List<@Nullable String> parse(String printed) {
        List<byte @Nullable []> items = split(printed.getBytes(UTF_8));
        if (items == null) {
            throw new IllegalArgumentException("not an array as PostgreSQL prints it");
        }
        List<@Nullable String> texts = new ArrayList<>();
        items.forEach(item -> texts.add(item == null ? null : new String(item, UTF_8)));
        return texts;
    }

    /** As {@link #parse}, for an array that has no NULL. */
    public static List<String> names(String printed) {
        return parse(printed).stream().<String>map(Objects::requireNonNull).toList();
    }

    public static String ofOids(Collection<Integer> oids) {
        return oids.stream().map(Integer::toUnsignedString).collect(Collectors.joining(",", "{", "}"));
    }

    /** From the elements' texts. */
    public static byte[] join(List<byte @Nullable []> items) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write('{');
        for (byte[] item : items) {
            if (out.size() > 1) {
                out.write(',');
            }
            if (item == null) {
                out.writeBytes(NULL);
            } else if (item.length == 0
                    || isNull(item)
                    || IntStream.range(0, item.length).anyMatch(i -> needsQuotes(item[i]))) {
                writeQuoted(item, out);
            } else {
                out.writeBytes(item);
            }
        }
        out.write('}');
        return out.toByteArray();
    }

    private static void writeQuoted(byte[] item, ByteArrayOutputStream out) {
        out.write('"');
        for (byte each : item) {
            if (each == '"' || each == '\\') {
                out.write('\\');
            }
            out.write(each);
        }
        out.write('"');
    }

    private static boolean needsQuotes(byte character) {
        return "\"\\{},".indexOf(character) >= 0 || Spelling.isSpace(character);
    }

    private static boolean isNull(byte[] item) {
        return item.length == NULL.length && new String(item, UTF_8).equalsIgnoreCase("null");
    }
}
