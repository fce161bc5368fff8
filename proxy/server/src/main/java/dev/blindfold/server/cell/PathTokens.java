package dev.blindfold.server.cell;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.crypto.aes.Bytes;
import dev.blindfold.crypto.search.TextTokens;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.PathQuery;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Values;
import java.io.ByteArrayOutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;

/**
 * The tokens of the label {@code json}: one for each key of a document and one for each scalar, each with the object keys
 * that lead to it. Steps into arrays are no part of a path. Nor are keys that look like such steps, since {@code #>} cannot
 * tell the two apart. Safe for many threads.
 */
public final class PathTokens implements Companion {
    private static final Pattern POSITION = Pattern.compile("\\s*[-+]?\\d+");
    private static final Pattern TRAILING_ZEROS = Pattern.compile("\\.0++$|(?<=[1-9])0++$");
    private static final byte[] EVERY_ROW = {};

    /** PostgreSQL has set the limits already. */
    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(Integer.MAX_VALUE)
                    .maxStringLength(Integer.MAX_VALUE)
                    .maxNameLength(Integer.MAX_VALUE)
                    .maxNumberLength(Integer.MAX_VALUE)
                    .build())
            .build();

    /** A candidate has all of the first tokens, or any of the second. Each are joined end to end; null stands for no row. */
    public record Wanted(byte @Nullable [] all, byte @Nullable [] any) {}

    /** The first byte of what is hashed after a place. Stored format. */
    private static final char STEP = 'p';

    private static final char KEY = 'k';
    private static final char STRING = 's';
    private static final char OTHER = 'v';

    /**
     * Where in a document something is.
     *
     * @param ahead what is left of each of the label's paths that begin like this one
     */
    private record Place(byte[] id, List<List<String>> ahead) {
        boolean hasTokens() {
            return ahead.contains(List.of());
        }
    }

    private final TextTokens function;
    private final Place root;

    PathTokens(TextTokens function, List<List<String>> paths) {
        this.function = function;
        root = new Place(
                new byte[TextTokens.WIDTH],
                paths.isEmpty()
                        ? List.of(List.of())
                        : Lists.map(
                                paths,
                                keys -> keys.stream()
                                        .filter(key -> !isPosition(key))
                                        .toList()));
    }

    @Override
    public Map<Facet, byte[]> seal(Datum value, Values values) {
        return Map.of(Facet.PATHS, joined(tokensOf(text(value), root)));
    }

    /** The operands are one document for CONTAINS, and otherwise texts. */
    public Wanted wanted(PathQuery.Kind kind, List<String> steps, List<Datum> operands) {
        Place place = root;
        List<byte[]> there = List.of();
        for (String step : steps) {
            there = isPosition(step) ? there : key(place, step, KEY);
            place = below(place, step);
        }
        return switch (kind) {
            case CONTAINS -> {
                List<byte[]> tokens = operands.isEmpty() ? null : tokensOf(text(operands.getFirst()), place);
                yield new Wanted(tokens == null ? null : joined(tokens.isEmpty() ? there : tokens), null);
            }
            case HAS_ANY_KEY, HAS_ALL_KEYS ->
                keys(place, Lists.map(operands, Datums::text), kind == PathQuery.Kind.HAS_ALL_KEYS);
            case READS_AS -> texts(place, Lists.map(operands, Datums::text), there);
        };
    }

    /** An object has the keys, and an array or a scalar has them as strings. */
    private Wanted keys(Place place, List<String> keys, boolean all) {
        List<byte[]> asKeys =
                keys.stream().flatMap(key -> key(place, key, KEY).stream()).toList();
        List<byte[]> asStrings =
                keys.stream().flatMap(key -> key(place, key, STRING).stream()).toList();
        return all
                ? new Wanted(joined(asKeys), joined(asStrings))
                : new Wanted(asKeys.size() < keys.size() ? EVERY_ROW : null, joined(Lists.concat(asKeys, asStrings)));
    }

    /** The part is that string, or other JSON that prints so. */
    private Wanted texts(Place place, List<String> texts, List<byte[]> there) {
        if (!place.hasTokens()) {
            return new Wanted(EVERY_ROW, null);
        }
        List<byte[]> any = new ArrayList<>();
        boolean mayBeEmpty = false;
        for (String text : texts) {
            any.add(token(place, STRING, text));
            try {
                List<byte[]> tokens = text.isBlank() ? List.of(any.getLast()) : tokensOf(text, place);
                // Keys come before their values, which are rarer.
                any.addAll(tokens.isEmpty() ? tokens : List.of(tokens.getLast()));
                mayBeEmpty |= tokens.isEmpty();
            } catch (JacksonException _) {
                // Only a string reads as this.
            }
        }
        return new Wanted(mayBeEmpty ? joined(there) : null, joined(any));
    }

    /** Without recursion, since documents can be deeper than a thread's stack. */
    private List<byte[]> tokensOf(String json, Place start) {
        List<byte[]> tokens = new ArrayList<>();
        Deque<Place> containers = new ArrayDeque<>();
        Place place = start;
        try (JsonParser parser = JSON.createParser(ObjectReadContext.empty(), json)) {
            for (JsonToken next = parser.nextToken(); next != null; next = parser.nextToken()) {
                switch (next) {
                    case START_OBJECT, START_ARRAY -> containers.push(place);
                    case END_OBJECT, END_ARRAY -> place = containers.pop();
                    case PROPERTY_NAME -> {
                        tokens.addAll(key(containers.element(), parser.currentName(), KEY));
                        place = below(containers.element(), parser.currentName());
                    }
                    case VALUE_STRING -> tokens.addAll(key(place, parser.getString(), STRING));
                    default -> {
                        if (place.hasTokens()) {
                            tokens.add(token(place, OTHER, canonical(parser.getString())));
                        }
                    }
                }
            }
        }
        return tokens;
    }

    /** The token of a key, or of a string, which {@code ?} takes for one; none if the label's paths leave it out. */
    private List<byte[]> key(Place place, String key, char kind) {
        return place.hasTokens() || place.ahead().contains(List.of(key)) ? List.of(token(place, kind, key)) : List.of();
    }

    private Place below(Place place, String key) {
        if (place.ahead().isEmpty() || isPosition(key)) {
            return place;
        }
        return new Place(
                hash(place, STEP, key),
                place.hasTokens()
                        ? place.ahead()
                        : place.ahead().stream()
                                .filter(keys -> keys.getFirst().equals(key))
                                .map(Lists::rest)
                                .toList());
    }

    private byte[] token(Place place, char kind, String text) {
        return Arrays.copyOf(hash(place, kind, text), Facet.PATHS.tokenWidth());
    }

    private byte[] hash(Place place, char kind, String text) {
        return function.of(Bytes.concat(place.id(), (kind + text).getBytes(UTF_8)));
    }

    /** jsonb prints numbers with no exponent, and keeps the zeros that end a fraction. */
    private static String canonical(String scalar) {
        return scalar.indexOf('.') < 0 ? scalar : TRAILING_ZEROS.matcher(scalar).replaceFirst("");
    }

    private static boolean isPosition(String key) {
        return POSITION.matcher(key).matches();
    }

    /** The binary format is a version, and the text as jsonb prints it. */
    private static String text(Datum document) {
        return new String(document.bytes(), 1, document.bytes().length - 1, UTF_8);
    }

    /** Sorted and distinct, to hide where and how often each occurs. */
    private static byte[] joined(List<byte[]> tokens) {
        Set<byte[]> sorted = new TreeSet<>(Arrays::compareUnsigned);
        sorted.addAll(tokens);
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        sorted.forEach(joined::writeBytes);
        return joined.toByteArray();
    }
}
