package dev.blindfold.server.routine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.ArrayText;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An array as the texts of its elements, in storage order.
 *
 * @param lower the first subscript in each dimension
 */
record ArrayValue(List<Integer> lower, List<Integer> lengths, List<@Nullable String> elements) {
    private static final String ARRAY_SUBSCRIPT_ERROR = "2202E";
    private static final int MOST_ELEMENTS = 1 << 24;
    private static final Pattern BOUNDS = Pattern.compile("\\[(-?\\d+):-?\\d+]");

    static final ArrayValue EMPTY = new ArrayValue(List.of(), List.of(), List.of());

    /** From the text that PostgreSQL prints. */
    static ArrayValue parse(String text) {
        int start = text.indexOf('{');
        List<Integer> lengths = new ArrayList<>();
        List<@Nullable String> elements = new ArrayList<>();
        int depth = 0;
        for (int at = start; at < text.length(); at++) {
            char character = text.charAt(at);
            if (character == '{' || character == '}') {
                depth += character == '{' ? 1 : -1;
                if (character == '{') {
                    lengths.subList(depth - 1, lengths.size()).clear();
                    lengths.add(1);
                }
            } else if (character == ',') {
                lengths.set(depth - 1, lengths.get(depth - 1) + 1);
            } else {
                boolean quoted = character == '"';
                StringBuilder element = new StringBuilder();
                for (at += quoted ? 1 : 0; quoted ? text.charAt(at) != '"' : ",}".indexOf(text.charAt(at)) < 0; at++) {
                    element.append(text.charAt(text.charAt(at) == '\\' ? ++at : at));
                }
                at -= quoted ? 0 : 1;
                elements.add(!quoted && element.toString().equals("NULL") ? null : element.toString());
            }
        }
        List<Integer> lower = BOUNDS.matcher(text.substring(0, start))
                .results()
                .map(it -> Integer.valueOf(it.group(1)))
                .toList();
        return elements.isEmpty()
                ? EMPTY
                : new ArrayValue(lower.isEmpty() ? Collections.nCopies(lengths.size(), 1) : lower, lengths, elements);
    }

    static ArrayValue of(int first, List<@Nullable String> elements) {
        return elements.isEmpty() ? EMPTY : new ArrayValue(List.of(first), List.of(elements.size()), elements);
    }

    String text() {
        StringBuilder text = new StringBuilder();
        if (lower.stream().anyMatch(first -> first != 1)) {
            IntStream.range(0, lower.size())
                    .forEach(i -> text.append("[%s:%s]".formatted(lower.get(i), lower.get(i) + lengths.get(i) - 1)));
            text.append('=');
        }
        return text.append(body()).toString();
    }

    /** The parts that have this many dimensions. */
    List<ArrayValue> slices(int dimensions) {
        int outer = lengths.size() - dimensions;
        List<Integer> inner = lengths.subList(outer, lengths.size());
        int size = inner.stream().reduce(1, Math::multiplyExact);
        return Lists.generate(
                elements.size() / size,
                i -> new ArrayValue(
                        lower.subList(outer, lower.size()), inner, elements.subList(i * size, (i + 1) * size)));
    }

    @Nullable
    String get(List<Integer> subscripts) {
        int offset = offset(subscripts);
        return offset < 0 ? null : elements.get(offset);
    }

    /** An array of one dimension grows as needed. */
    ArrayValue with(List<Integer> subscripts, @Nullable String element) {
        List<@Nullable String> changed = new ArrayList<>(elements);
        if (elements.isEmpty()) {
            changed.add(element);
            return new ArrayValue(subscripts, Collections.nCopies(subscripts.size(), 1), changed);
        }
        if (subscripts.size() != lengths.size()) {
            throw error("wrong number of array subscripts");
        }
        int offset = offset(subscripts);
        if (offset >= 0) {
            changed.set(offset, element);
            return new ArrayValue(lower, lengths, changed);
        }
        long before = lower.getFirst() - (long) subscripts.getFirst();
        if (lengths.size() > 1 || Math.abs(before) > MOST_ELEMENTS) {
            throw error("array subscript out of range");
        }
        changed.addAll(
                before > 0 ? 0 : changed.size(),
                Collections.nCopies((int) (before > 0 ? before : 1 - before - changed.size()), null));
        changed.set(before > 0 ? 0 : changed.size() - 1, element);
        return of(Math.min(lower.getFirst(), subscripts.getFirst()), changed);
    }

    static SqlException error(String message) {
        return new SqlException(ARRAY_SUBSCRIPT_ERROR, message);
    }

    private int offset(List<Integer> subscripts) {
        int offset = subscripts.size() == lengths.size() ? 0 : -1;
        for (int i = 0; offset >= 0 && i < lengths.size(); i++) {
            long index = (long) subscripts.get(i) - lower.get(i);
            offset = index < 0 || index >= lengths.get(i) ? -1 : offset * lengths.get(i) + (int) index;
        }
        return offset;
    }

    private String body() {
        if (lengths.size() > 1) {
            return slices(lengths.size() - 1).stream().map(ArrayValue::body).collect(Collectors.joining(",", "{", "}"));
        }
        List<byte @Nullable []> texts = new ArrayList<>();
        elements.forEach(element -> texts.add(element == null ? null : element.getBytes(UTF_8)));
        return new String(ArrayText.join(texts), UTF_8);
    }

    @Override
    public String toString() {
        return "ArrayValue";
    }
}
