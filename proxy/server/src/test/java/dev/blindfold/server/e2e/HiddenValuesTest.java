package dev.blindfold.server.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Stack;
import java.sql.SQLException;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Seeded conditions on values of every type under lookup and range, and on documents under json. */
class HiddenValuesTest {
    private final Random random = new Random(20);

    /** The values serve as rows and as constants. The other constants are of types that compare with them. */
    @ParameterizedTest(name = "{0}")
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            bigint                      | min=-5, max=300 | 0;1;-1;7;300;9223372036854775807;-9223372036854775808 | 6.5;-1e30;1e30;'NaN'::numeric
            numeric                     | min=0, max=10   | 0;1.5;1.50;-2;1e-20;1e40;NaN;Infinity;-Infinity | 2;1.5
            real                        | min=-1, max=1   | 0;-0;0.1;1e30;NaN;-Infinity | 0.1;1::float8
            text COLLATE C              | min=a, max=z    | ;a;A;ab;a long text that runs past a position 1;a long text that runs past a position 2;é | 'a '::char(2)
            text COLLATE und-x-icu      | min=a, max=z    | ;a;A;á;ab;Ab;b;z;Å;10;9 | 'b'::varchar
            char(4)                     | buckets=2       | a;a ;ab; | 'a '::varchar
            citext                      | buckets=4       | a;A;b;Bc;bC;z | 'a'::text
            boolean                     | buckets=2       | true;false | true
            bytea                       | buckets=3       | ;\\x00;\\x0000;\\xff;\\x01 | '\\x00'::bytea
            uuid                        | buckets=16      | 00000000-0000-0000-0000-000000000001;ffffffff-0000-0000-0000-000000000000 | NULL::uuid
            date                        | min=2020-01-01, max=2020-02-01 | 2020-01-05;2020-01-06;1000-01-01;infinity | timestamp '2020-01-05 12:00';timestamptz '2020-01-05 23:00+00'
            timestamptz                 | min=2020-01-01, max=2021-01-01 | 2020-03-01 10:00+02;2020-03-01 08:00+00;2020-09-01;-infinity | date '2020-03-01'
            time                        | buckets=24      | 00:00;12:00:00.5;24:00 | time '12:00'
            interval                    | min=0, max=1 year | 1 mon;30 days;-1 day;5 sec;100 years | interval '720 hours'
            inet                        | buckets=64      | 10.0.0.1;10.0.0.0/8;::1;192.168.1.1/24 | inet '10.0.0.2'
            """)
    void conditionsOnAType(String type, String options, String values, String others) throws SQLException {
        List<String> literals =
                Stream.of(values.split(";", -1)).map(it -> "'" + it + "'").toList();
        List<String> constants = Stream.of(literals, List.of(others.split(";", -1)), List.of("NULL"))
                .flatMap(List::stream)
                .toList();
        try (Twins twins = new Twins(Stack.shared())) {
            twins.same("SET TIME ZONE 'Europe/Paris'");
            if (type.equals("citext")) {
                twins.same("CREATE EXTENSION citext");
            }
            String declared = type.replaceAll("COLLATE (.*)", "COLLATE \"$1\"");
            twins.table("t", "id serial PRIMARY KEY, early %1$s, late %1$s".formatted(declared), "early lookup, range");
            twins.same(Stream.of(literals, literals, List.of("NULL"))
                    .flatMap(List::stream)
                    .map("(%1$s, %1$s)"::formatted)
                    .collect(Collectors.joining(", ", "INSERT INTO t (early, late) VALUES ", "")));
            twins.label("t.late", "range, " + options);
            for (String constant : constants) {
                String ranged = pick(List.of("early", "late"));
                String bound = ranged + " " + pick(List.of("<", "<=", ">", ">=")) + " " + constant;
                twins.agree("SELECT id FROM t WHERE early =  " + constant);
                twins.agree("SELECT id FROM t WHERE "
                        + pick(List.of(
                                bound,
                                bound + " AND " + ranged + " <= " + pick(constants),
                                ranged + " IN (" + constant + ", " + pick(literals) + ")")));
                twins.agree("SELECT id FROM t WHERE %s ORDER BY %s %s, id LIMIT %d"
                        .formatted(
                                pick(List.of(bound, "true")),
                                ranged,
                                pick(List.of("", "DESC", "NULLS FIRST", "DESC NULLS LAST")),
                                pick(List.of(1, 3, 50))));
            }
        }
    }

    @Test
    void conditionsOnDocuments() throws SQLException {
        try (Twins twins = new Twins(Stack.shared())) {
            twins.table(
                    "t", "id serial PRIMARY KEY, whole jsonb, part jsonb", "whole json", "part json, paths=a.b|c|0.b");
            twins.same(Stream.generate(() -> document(3))
                    .limit(150)
                    .map("('%1$s', '%1$s')"::formatted)
                    .collect(Collectors.joining(", ", "INSERT INTO t (whole, part) VALUES ", "")));
            int matches = 0;
            for (int i = 0; i < 150; i++) {
                String path = pick(List.of("whole", "part"))
                        + (random.nextBoolean()
                                ? ""
                                : pick(List.of(
                                        " -> 0",
                                        " -> '" + key() + "'",
                                        " #> '{" + key() + "," + key() + "}'",
                                        "['" + key() + "']")));
                String text = pick(List.of("a", "1", "1.0", "10", "true", "null", "[]", "{}", "[1]", "{\"a\": 1}", ""));
                matches += twins.same("SELECT id FROM t WHERE " + path
                                + pick(List.of(
                                        " @> '" + document(1) + "'",
                                        " @> '" + document(2) + "'",
                                        " = '" + document(0) + "'",
                                        " ?? '" + key() + "'",
                                        " ??| ARRAY['" + key() + "', '" + key() + "']",
                                        " ??& '{" + pick(List.of("", key(), key() + "," + key() + ",NULL")) + "}'",
                                        " ->> '" + key() + "' = '" + text + "'",
                                        " ->> -1 IN ('a', '" + text + "')",
                                        " #>> '{" + key() + "}' = ANY (ARRAY['" + text + "'])")))
                        .rows()
                        .size();
            }
            assertThat(matches).isGreaterThan(300);
            twins.same("SELECT id FROM t WHERE whole -> ? ->> ? = ? OR whole @> ?::jsonb", "a", 0, "1", "{\"b\": 1e1}");
            twins.same(
                    "SELECT id FROM t WHERE jsonb_extract_path_text(whole, 'a', 'b') = 'a' OR jsonb_exists(whole, 'c')");
            twins.same("UPDATE t SET whole = ?::jsonb WHERE id = 1", "[".repeat(2000) + "1.500" + "]".repeat(2000));
            twins.same("SELECT id FROM t WHERE whole @> ?::jsonb", "[".repeat(2000) + "1.5" + "]".repeat(2000));
        }
    }

    private String document(int depth) {
        int size = random.nextInt(4);
        return switch (depth == 0 ? 0 : random.nextInt(4)) {
            case 0 -> pick(List.of("\"a\"", "\"c\"", "\"1\"", "\"\"", "1", "1.0", "10", "1e1", "true", "null"));
            case 1 -> Stream.generate(() -> document(depth - 1)).limit(size).collect(Collectors.joining(",", "[", "]"));
            default ->
                Stream.generate(() -> '"' + key() + "\":" + document(depth - 1))
                        .limit(size)
                        .collect(Collectors.joining(",", "{", "}"));
        };
    }

    private String key() {
        return pick(List.of("a", "b", "c", "0"));
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
