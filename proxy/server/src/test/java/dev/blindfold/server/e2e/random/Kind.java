package dev.blindfold.server.e2e.random;

import dev.blindfold.server.e2e.Twins;
import dev.blindfold.sql.tree.Lists;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.EnumSet;
import java.util.List;

/** The kinds of value that compare with each other, with their column types, labels and sample values. */
enum Kind {
    SMALL(
            List.of("smallint", "integer", "integer", "points"),
            List.of("order, sum", "total", "range, total", "equality, sum, product", "order, ope=boldyreva")),
    BIG(List.of("bigint"), List.of("order, total", "lookup, total", "sum")),
    DECIMAL(
            List.of("numeric(16,2)", "numeric(16,2)", "numeric(17,3)", "price"),
            List.of("order, sum", "total", "range, total")),
    TEXT(
            List.of("text", "text", "varchar(200)", "phrase"),
            List.of(
                    "like",
                    "equality, like",
                    "search, equality",
                    "nocase, order",
                    "search",
                    "lookup, like",
                    "order, ope=prefix")),
    DATE("date"),
    TIMESTAMP("timestamp"),
    FLAG("boolean"),
    FLOAT(List.of("float8", "real"), List.of()),
    PADDED("char(12)"),
    BYTES("bytea"),
    UUID("uuid"),
    TIME("time"),
    INSTANT("timestamptz"),
    INTERVAL("interval"),
    INET("inet"),
    ENUM("mood"),
    CASELESS(List.of("citext"), List.of("equality, like")),
    ARRAY("text[]"),
    COMPOSITE("place"),
    JSON("jsonb"),
    HSTORE("hstore");

    /** Every table has these, so any expression may lead to one. */
    static final List<Kind> COMMON = List.copyOf(EnumSet.range(SMALL, FLAG));

    static final List<Kind> RARE = List.copyOf(EnumSet.range(FLOAT, HSTORE));

    private static final List<String> WORDS =
            List.of("ash", "Ash", "birch oak", "oak", "Elm-tree", "éclair", "o'k 50%", "");

    private static final List<String> NAMES = List.of("Ash", "birch", "Oak", "elm", "Yew", "fir");
    private static final List<String> MOODS = List.of("sad", "calm", "glad", "Wild", "angry", "calm");

    /** A value that Java has no type for. */
    record Spelt(String text, String type) {}

    private final String types;
    private final String labels;

    Kind(String type) {
        this(List.of(type), List.of());
    }

    Kind(List<String> types, List<String> labels) {
        this.types = String.join(";", types);
        this.labels = String.join(
                ";", Lists.concat(List.of("store", "equality", "order", "order", "lookup", "range"), labels));
    }

    String type(Dice dice) {
        return dice.pick(types.split(";", -1));
    }

    /** A type that holds every value of the kind. */
    String widest() {
        return switch (this) {
            case SMALL -> "integer";
            case DECIMAL -> "numeric";
            default -> types.split(";", -1)[0];
        };
    }

    /** Often under a key that the other columns of this kind share. */
    String label(Dice dice) {
        String words = isScalar()
                ? dice.pick(labels.split(";", -1))
                : this == JSON ? dice.pick("store", "json", "json") : "store";

        words += dice.percent(8) ? ", pad=" + dice.pick("5", "24") : "";
        return !words.contains("ope=") && dice.percent(60) ? words + ", key=" + dice.keyPrefix() + name() : words;
    }

    boolean isNumber() {
        return this == SMALL || this == BIG || this == DECIMAL;
    }

    /** Whether every supported PostgreSQL has min and max for it. */
    boolean hasExtremes() {
        return this == ARRAY || (isScalar() && this != FLAG && this != UUID && this != BYTES);
    }

    private boolean isScalar() {
        return !EnumSet.range(ARRAY, HSTORE).contains(this);
    }

    /**
     * From a small range, so that values meet. A secret one has a mark wherever its type has room for one. Equal values
     * of a rare kind are spelt alike, since a query may return any one of them.
     */
    Object value(Dice dice, boolean secret) {
        int n = dice.below(6);
        String name = NAMES.get(n) + (secret ? Twins.WORD : "");
        return switch (this) {
            case SMALL -> n - 2;
            case BIG -> Long.parseLong((secret ? Twins.DIGITS : "55500000") + "1" + n);
            case DECIMAL ->
                new BigDecimal((dice.percent(15) ? "-" : "") + (secret ? Twins.DIGITS : "5") + "1" + n / 2
                        + dice.pick(".00", ".50", ".25"));
            case TEXT -> dice.pick(WORDS) + (secret ? " " + Twins.WORD : "");
            case DATE -> LocalDate.of(1999, 12, 29).plusDays(n);
            case TIMESTAMP -> LocalDateTime.of(1999, 12, 30, 0, 0).plusHours(12L * n);
            case FLAG -> n % 2 == 0;
            case FLOAT -> spelt(n == 5 ? "NaN" : Double.toString(n * 0.75 - 1.5));
            case PADDED, CASELESS, BYTES -> spelt(name);
            case UUID -> spelt("%d0000000-0000-4000-8000-%s00".formatted(n, secret ? Twins.DIGITS : "5550000000"));
            case TIME -> spelt(4 * n + ":30");
            case INSTANT -> spelt("1999-12-31 " + 4 * n + ":00+02");
            case INTERVAL -> spelt(12 * (n - 1) + " hours");
            case INET ->
                spelt(List.of("10.0.0.1", "10.0.0.0/8", "10.0.0.1/7", "::1", "9.1.0.0/16", "fe80::/10")
                        .get(n));
            case ENUM -> spelt(MOODS.get(n));
            case ARRAY -> spelt(n == 0 ? "{}" : "{" + name + (n % 2 == 0 ? ",oak}" : "}"));
            case COMPOSITE -> spelt("(%s,%s,%s)".formatted(name, n == 0 ? "" : n, MOODS.get(n)));
            case JSON -> spelt("{\"name\": \"%s\", \"n\": %d}".formatted(name, n % 3));
            case HSTORE -> spelt("name=>%s, n=>%d".formatted(name, n % 3));
        };
    }

    private Spelt spelt(String text) {
        return new Spelt(text, widest());
    }
}
