package dev.blindfold.server.finisher;

import static dev.blindfold.server.finisher.Reference.outcome;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.PgArrays;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.Values.Coercion;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Compares reading, printing and casting with plain PostgreSQL. {@code -Dblindfold.rounds} makes it longer. */
class ValuesTest {
    private static final int ROUNDS = Integer.getInteger("blindfold.rounds", 60);

    private final Reference plain = new Reference();
    private final Finisher finisher = plain.finishingDatabase().newFinisher();
    private final Random random = new Random(7);
    private final Set<String> differences = new TreeSet<>();
    private Values values = finisher.values(plain.settings());

    @AfterEach
    void findsNoDifference() {
        plain.close();
        assertThat(differences.stream().limit(40).collect(Collectors.joining("\n")))
                .isEmpty();
    }

    @Test
    void readsAndPrintsText() {
        for (String name : Spellings.BY_TYPE.keySet()) {
            SqlType type = plain.type(name);
            Spellings.edges(name).forEach(text -> compareText(text, type));
            for (int i = 0; i < ROUNDS; i++) {
                compareText(Spellings.mutated(name, random), type);
            }
        }
    }

    @Test
    void receivesBinary() {
        for (String name : Spellings.BY_TYPE.keySet()) {
            SqlType type = plain.type(name);
            List<Datum> valid = Spellings.valid(name, type.unmodified(), values);
            for (int i = 0; i < ROUNDS; i++) {
                byte[] sound = valid.get(random.nextInt(valid.size())).bytes();
                byte[] binary =
                        Arrays.copyOf(sound, Math.max(0, sound.length + (i % 10 == 0 ? random.nextInt(3) - 1 : 0)));
                if (binary.length > 0 && i % 3 > 0) {
                    binary[random.nextInt(binary.length)] = (byte) (i % 2 == 0 ? random.nextInt() : random.nextInt(3));
                }
                compare(
                        name + " from " + HexFormat.of().formatHex(binary),
                        () -> plain.assign(new Parameter(type, true, binary), type),
                        () -> values.receive(binary, type).bytes());
            }
        }
    }

    @Test
    void castsBetweenEveryPairOfTypes() {
        set("TimeZone", "America/New_York");
        Map<String, SqlType> types =
                Spellings.BY_TYPE.keySet().stream().collect(Collectors.toMap(name -> name, plain::type));
        types.forEach((name, source) -> {
            List<Datum> valid = Spellings.valid(name, source, values);
            for (SqlType target : types.values()) {
                for (int i = 0; i < Math.min(valid.size(), ROUNDS / 20); i++) {
                    Datum value = valid.get((i + target.oid() + name.length()) % valid.size());
                    String what = name + " " + new String(values.print(value), UTF_8) + " to "
                            + BuiltinTypes.displayName(target);
                    compare(
                            "assign " + what,
                            () -> plain.assign(Parameter.of(value), target),
                            () -> values.cast(value, target, Coercion.ASSIGNMENT)
                                    .bytes());
                    compare(
                            "cast " + what,
                            () -> plain.value(Request.of("SELECT $1::" + BuiltinTypes.spelling(target), value)
                                    .binary()),
                            () -> values.cast(value, target, Coercion.EXPLICIT).bytes());
                }
            }
        });
    }

    @Test
    void printsFloatsWithTheSameDigits() {
        for (SqlType type : List.of(SqlType.REAL, SqlType.DOUBLE)) {
            int width = BuiltinTypes.length(type);
            List<byte @Nullable []> floats = new ArrayList<>();
            for (int i = 0; i < 100 * ROUNDS; i++) {
                double round = i % 3 == 0
                        ? Math.scalb(1.0, i % 2100 - 1076)
                        : Double.parseDouble(random.nextInt(1000) + "e" + (random.nextInt(80) - 46));
                byte[] bytes = (width == 4
                                ? ByteBuffer.allocate(4).putFloat((float) round)
                                : ByteBuffer.allocate(8).putDouble(round))
                        .array();
                if (i % 4 == 0) {
                    random.nextBytes(bytes);
                }
                floats.add(bytes);
            }
            List<Row> expected = plain.query(Request.of("SELECT unnest($1)", PgArrays.of(type, floats)));
            for (int i = 0; i < floats.size(); i++) {
                assertThat(new String(values.print(new Datum(type, requireNonNull(floats.get(i)))), UTF_8))
                        .isEqualTo(expected.get(i).text(0));
            }
        }
    }

    @Test
    void followsTimeZones() {
        for (String zone : List.of(
                "Europe/Amsterdam",
                "America/New_York",
                "Australia/Lord_Howe",
                "Pacific/Apia",
                "Europe/Dublin",
                "Africa/Casablanca",
                "America/Nuuk",
                "Asia/Kolkata",
                "Asia/Jerusalem",
                "GMT-01:00",
                "5.5",
                "Etc/GMT+3",
                "EST5EDT",
                "AAA3BBB")) {
            set("TimeZone", zone);
            Spellings.edges("timestamptz").forEach(text -> compareText(text, SqlType.TIMESTAMPTZ));
            // The hours around each change of the clocks, in years before, within and after the zone file's list.
            String changes = """
                    SELECT t::text, t::timestamptz::text
                    FROM unnest(ARRAY[1916, 1937, 1974, 2011, 2024, 2045]) y,
                      generate_series(make_date(y, 1, 1)::timestamp, make_date(y, 12, 31), '1 day') d,
                      generate_series(d, d + '1 day', '30 minutes') t
                    WHERE (d + '1 day')::timestamptz - d::timestamptz <> '24 hours' OR t = make_date(y, 7, 1)""";
            for (Row row : plain.query(Request.of(changes))) {
                Datum read = values.parse(row.text(0).getBytes(UTF_8), SqlType.TIMESTAMPTZ);
                assertThat(new String(values.print(read), UTF_8))
                        .as("%s in %s", row.text(0), zone)
                        .isEqualTo(row.text(1));
            }
        }
    }

    @Test
    void followsOtherSettings() {
        Map.of(
                        "DateStyle",
                        "German, DMY",
                        "extra_float_digits",
                        "0",
                        "bytea_output",
                        "escape",
                        "array_nulls",
                        "off",
                        "IntervalStyle",
                        "iso_8601")
                .forEach(this::set);
        for (String name : List.of("date", "timestamptz", "real", "bytea", "text[]", "interval")) {
            SqlType type = plain.type(name);
            Spellings.edges(name).forEach(text -> compareText(text, type));
        }
    }

    @Test
    void foldsCaseByCollation() {
        Map<String, Collation> collations = Map.of(
                "C", Collation.C, "default", Reference.COLLATION, "tr-x-icu", new Collation('i', "tr", "tr", true));
        collations.forEach((name, collation) -> {
            for (String text : List.of("Mixed I i @[`{", "Straße ÉΣ")) {
                String argument = "($1::text COLLATE \"" + name + "\")";
                compare(
                        "lower " + name,
                        () -> plain.value(Request.of("SELECT lower" + argument, text)),
                        () -> values.lower(Datums.ofText(text), collation).bytes());
                compare(
                        "upper " + name,
                        () -> plain.value(Request.of("SELECT upper" + argument, text)),
                        () -> values.upper(Datums.ofText(text), collation).bytes());
            }
        });
    }

    @Test
    void refusesWhatOnlyTheRealDatabaseKnows() {
        assertThat(outcome(() ->
                        values.parse("now".getBytes(UTF_8), SqlType.TIMESTAMPTZ).bytes()))
                .isEqualTo("error 0A000");
        assertThat(outcome(() -> values.parse("pg_class".getBytes(UTF_8), plain.type("regclass"))
                        .bytes()))
                .isEqualTo("error 0A000");
    }

    @Test
    void needsNoPrivateDatabaseForWhatDriversSend() {
        plain.set("TimeZone", "Europe/Paris");
        try (FinishingDatabase absent = new FinishingDatabase(plain.build(), Map.of("PG_BIN", "/nonexistent"))) {
            values = absent.newFinisher().values(plain.settings());
            Map.of(
                            "date",
                            "1965-04-05 +01",
                            "timestamp",
                            "2024-01-01 10:00:00+01",
                            "timestamptz",
                            "2024-07-01 10:00:00.5",
                            "time",
                            "10:00:00+01",
                            "boolean",
                            "TRUE",
                            "numeric(12,2)",
                            "-7391046285.755",
                            "float8",
                            "1.0E-5",
                            "text[]",
                            "{\"a\",\"b c\",NULL}",
                            "integer",
                            "x")
                    .forEach((name, text) -> compareText(text, plain.type(name)));
        }
    }

    private void set(String name, String value) {
        plain.set(name, value);
        values = finisher.values(plain.settings());
    }

    private void compareText(String text, SqlType type) {
        byte[] bytes = text.getBytes(UTF_8);
        String what = BuiltinTypes.displayName(type) + " '" + text + "'";
        if (compare(
                "read " + what,
                () -> plain.assign(new Parameter(type, false, bytes), type),
                () -> values.parse(bytes, type).bytes())) {
            Datum value = values.parse(bytes, type);
            compare("print " + what, () -> plain.value(Request.of("SELECT $1", value)), () -> values.print(value));
        }
    }

    /** Says whether both gave a value. */
    private boolean compare(String what, Supplier<byte[]> expected, Supplier<byte[]> actual) {
        String theirs = outcome(expected);
        String ours = outcome(actual);
        if (!theirs.equals(ours)) {
            differences.add(what + ": expected " + theirs + ", got " + ours);
        }
        return !theirs.startsWith("error") && !ours.startsWith("error");
    }
}
