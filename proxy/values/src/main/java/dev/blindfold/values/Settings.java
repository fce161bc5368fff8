package dev.blindfold.values;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A client's values of the settings that change how values are read, printed or computed. */
public record Settings(Map<String, String> values) {
    public static final List<String> NAMES = List.of(
            "TimeZone",
            "DateStyle",
            "IntervalStyle",
            "extra_float_digits",
            "bytea_output",
            "array_nulls",
            "transform_null_equals",
            "quote_all_identifiers",
            "timezone_abbreviations",
            "default_text_search_config",
            "lc_monetary",
            "lc_numeric",
            "lc_time",
            "xmlbinary",
            "xmloption",
            "search_path",
            "pg_trgm.similarity_threshold",
            "pg_trgm.word_similarity_threshold",
            "pg_trgm.strict_word_similarity_threshold",
            "statement_timeout");

    /** A session has an extension's settings only once it has loaded the extension. */
    private static final Map<String, String> UNTIL_LOADED = Map.of(
            "pg_trgm.similarity_threshold", "0.3",
            "pg_trgm.word_similarity_threshold", "0.6",
            "pg_trgm.strict_word_similarity_threshold", "0.5");

    /** Those that give a statement's literals their meaning. */
    public static final List<String> READING = List.of(
            "TimeZone",
            "DateStyle",
            "IntervalStyle",
            "array_nulls",
            "transform_null_equals",
            "timezone_abbreviations",
            "lc_monetary",
            "xmloption");

    /** Those that the text of a value depends on. */
    public static final List<String> PRINTING =
            List.of("TimeZone", "DateStyle", "IntervalStyle", "extra_float_digits", "bytea_output", "lc_monetary");

    /** The query whose one row has the values, in the order of the names. */
    public static final String QUERY =
            NAMES.stream().map(Settings::reading).collect(Collectors.joining(", ", "SELECT ", ""));

    public static Settings of(IntFunction<String> valueAt) {
        return new Settings(IntStream.range(0, NAMES.size())
                .boxed()
                .collect(Collectors.toUnmodifiableMap(NAMES::get, valueAt::apply)));
    }

    /** The ones among these names that have other values in the other settings. */
    public List<String> differences(Settings other, List<String> names) {
        return equals(other)
                ? List.of()
                : names.stream()
                        .filter(name -> !get(name).equals(other.get(name)))
                        .toList();
    }

    /** The {@code statement_timeout}, which is zero if there is none. */
    public Duration timeout() {
        String shown = get("statement_timeout");
        if (shown.equals("0")) {
            return Duration.ZERO;
        }
        int digits = (int) shown.chars().takeWhile(Character::isDigit).count();
        ChronoUnit unit = switch (shown.substring(digits)) {
            case "s" -> ChronoUnit.SECONDS;
            case "min" -> ChronoUnit.MINUTES;
            case "h" -> ChronoUnit.HOURS;
            case "d" -> ChronoUnit.DAYS;
            default -> ChronoUnit.MILLIS;
        };
        return Duration.of(Long.parseLong(shown.substring(0, digits)), unit);
    }

    private static String reading(String name) {
        String value = "pg_catalog.current_setting('" + name + "', true)";
        if (name.equals("search_path")) {
            // The trusted side has another user.
            return "pg_catalog.replace(" + value + ", '\"$user\"', pg_catalog.quote_ident(CURRENT_USER))";
        }
        return UNTIL_LOADED.containsKey(name)
                ? "coalesce(pg_catalog.substring(" + value + ", '.+'), '" + UNTIL_LOADED.get(name) + "')"
                : value;
    }

    public String get(String name) {
        return requireNonNull(values.get(name), name);
    }
}
