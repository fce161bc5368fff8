package dev.blindfold.sql.catalog;

import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The options of {@code lookup}, {@code range} and {@code json}, which say what their indexes hold.
 *
 * @param tags false if {@code lookup} is to have no index
 * @param min as text; with {@code max}, the values between which the buckets have equal widths
 * @param paths the object keys that lead to each part of a document that has tokens; none for the whole of it
 */
public record IndexOptions(
        boolean tags, @Nullable String min, @Nullable String max, int buckets, List<List<String>> paths) {
    private static final int DEFAULT_BUCKETS = 1024;
    private static final int MOST_BUCKETS = 16_384;

    public static final IndexOptions NONE = new IndexOptions(true, null, null, DEFAULT_BUCKETS, List.of());

    /** Each option, and the word that it goes with. */
    static final Map<String, Capability> WORDS = Map.of(
            "index", Capability.LOOKUP,
            "min", Capability.RANGE,
            "max", Capability.RANGE,
            "buckets", Capability.RANGE,
            "paths", Capability.JSON);

    /** The values have the case in which they were written. */
    static IndexOptions parse(Map<String, String> options, Set<Capability> words) {
        for (String name : new TreeSet<>(options.keySet())) {
            Capability word = WORDS.get(name);
            if (word != null && !words.contains(word)) {
                throw LabelParser.invalid("label option " + name + " needs the word " + word.word());
            }
        }
        String index = options.getOrDefault("index", "on").toLowerCase(Locale.ROOT);
        if (!index.equals("on") && !index.equals("off")) {
            throw LabelParser.invalid("label option index must be on or off");
        }
        if (options.containsKey("min") != options.containsKey("max")) {
            throw LabelParser.invalid("label options min and max go together");
        }
        return new IndexOptions(
                index.equals("on"),
                options.get("min"),
                options.get("max"),
                buckets(options.get("buckets")),
                paths(options.get("paths")));
    }

    void print(StringJoiner text) {
        if (!tags) {
            text.add("index=off");
        }
        if (min != null) {
            text.add("min=" + min).add("max=" + max);
        }
        if (buckets != DEFAULT_BUCKETS) {
            text.add("buckets=" + buckets);
        }
        if (!paths.isEmpty()) {
            text.add(paths.stream().map(keys -> String.join(".", keys)).collect(Collectors.joining("|", "paths=", "")));
        }
    }

    /** Those that go with these words. */
    public IndexOptions keptFor(Set<Capability> words) {
        IndexOptions range = words.contains(Capability.RANGE) ? this : NONE;
        return new IndexOptions(
                tags || !words.contains(Capability.LOOKUP),
                range.min,
                range.max,
                range.buckets,
                words.contains(Capability.JSON) ? paths : List.of());
    }

    private static int buckets(@Nullable String text) {
        int buckets = text == null ? DEFAULT_BUCKETS : text.matches("[0-9]{1,9}") ? Integer.parseInt(text) : 0;
        if (buckets < 2 || buckets > MOST_BUCKETS) {
            throw LabelParser.invalid("label option buckets must be from 2 to " + MOST_BUCKETS);
        }
        return buckets;
    }

    private static List<List<String>> paths(@Nullable String text) {
        if (text == null) {
            return List.of();
        }
        List<List<String>> paths = Stream.of(text.split("\\|", -1))
                .map(path -> Stream.of(path.split("\\.", -1)).map(String::strip).toList())
                .distinct()
                .toList();
        if (paths.stream().anyMatch(keys -> keys.contains(""))) {
            throw LabelParser.invalid("label option paths has an empty key")
                    .with(SqlException.HINT, "Join keys with dots and paths with bars, as in paths=owner.name|kind.");
        }
        return paths;
    }
}
