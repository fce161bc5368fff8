package dev.blindfold.server.finisher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.values.Datum;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** Texts for each type: the edges, then seeded changes to them, most of which are near misses. */
final class Spellings {
    private static final String WHOLE =
            "0|-0|+12| 7 |32767|32768|-32768|-32769|2147483647|2147483648|-2147483648|9223372036854775807|-9223372036854775808|9223372036854775808|99999999999999999999x|2.5|0x1F|1_0||-|007";
    private static final String DECIMAL =
            "0|-0|0.00|2.5|-2.5|3.5|.5|5.|.|1e3|1E-3|1e|12345.6785|-0.0004|99999999999.9995|0.1|1e23|8.41e21|5e-324|1e-45|1e-46|3.4028235e38|3.5e38|1.7976931348623157e308|1e309|1e-400|1e6|123456|1e15|123456789012345|0.0001|0.00001|33554432|9007199254740993|2147483647.5|12345678901234567.000000000000000001|12345678901234567|NaN|-nan|inf|-Infinity|+inf|x|1e70|-1e70|1e-70|-1e-70|1e62|1e61|1e-61|1e-62";
    private static final String TEXT =
            "|a|A|a |a  |ab|a\t| a|abcde|abcde  |abcdef|é|日本語🙂x|日本語🙂xy|～|🙂|12|true|2024-02-29|NULL|a\"b\\c|{x,y}";
    private static final String MOMENT =
            "2024-02-29|2023-02-29|1965-04-05 +01|2024-01-01 10:00:00+01|2024-01-01 10:00:00.123456-03:30|2024-07-01T12:00:00Z|1999-12-31 23:59:59.5|1999-12-31 23:59:59.9999995|2024-03-10 02:30|2024-11-03 01:30|2024-03-31 02:30:00|2024-10-27 02:30:00|2090-07-01 00:00|1850-01-01 00:00:00+00:09:21|0001-01-01|0000-01-01|4713-01-01 BC|294276-12-31 23:59:59.4|5874897-12-31|infinity|-infinity|epoch|March 9, 2021|2024-13-01|2024-01-01 24:00:00|2024-01-15 08:00 Europe/Paris|x";
    private static final String ARRAY =
            "{}|{1}|{1,2,NULL}|{ 1 , 2 }|{\"1\",\"\"}|{\"NULL\",null}|{\"a\\\"b\",\"c\\\\\",\"x y\"}|{{1,2},{3,4}}|[0:1]={1,2}|{1,}|{,}|{abcdef}|{\"1\"2}|{\"1}|1";

    static final Map<String, String> BY_TYPE = new TreeMap<>(Map.ofEntries(
            Map.entry("smallint", WHOLE),
            Map.entry("integer", WHOLE),
            Map.entry("bigint", WHOLE),
            Map.entry("numeric", DECIMAL),
            Map.entry("numeric(14,3)", DECIMAL),
            Map.entry("numeric(4,-2)", DECIMAL),
            Map.entry("numeric(2,4)", DECIMAL),
            Map.entry("real", DECIMAL),
            Map.entry("double precision", DECIMAL),
            Map.entry("boolean", "t|TRUE|tru|f|no| ON |o|of|off|1|0|10|yes|"),
            Map.entry("text", TEXT),
            Map.entry("varchar(5)", TEXT),
            Map.entry("char(5)", TEXT),
            Map.entry(
                    "bytea",
                    "|\\x|\\x00|\\x0000|\\x0001|\\x01|\\xFf80|\\xff 00|\\x0|abc|a\\000\\\\|a\\b|\\x000102030405060708|\\x0001020304050607"),
            Map.entry(
                    "uuid",
                    "00000000-0000-0000-0000-000000000000|FFFFFFFF-FFFF-FFFF-FFFF-FFFFFFFFFFFF|{80000000-0000-4000-8000-739104628501}|7fffffff000040008000739104628502|7fff-ffff-0000-4000-8000-7391-0462-8502|x"),
            Map.entry("date", MOMENT),
            Map.entry("timestamp", MOMENT),
            Map.entry("timestamp(0)", MOMENT),
            Map.entry("timestamptz", MOMENT),
            Map.entry(
                    "time",
                    "00:00|24:00:00|23:59:59.9999999|12:00:00.7391046285|10:00:00+01|4:05 PM|04:05:60|04:05.5|25:00"),
            Map.entry("time(2)", "23:59:59.995|01:02:03.004"),
            Map.entry("integer[]", ARRAY),
            Map.entry("text[]", ARRAY),
            Map.entry("varchar(5)[]", ARRAY),
            Map.entry("jsonb", "{\"b\":1,  \"a\": [1.50, null]}|7|{"),
            Map.entry("json", "{\"b\":1,  \"a\": 2}|{"),
            Map.entry("interval", "90 minutes|1 year -2 days|x"),
            Map.entry("bit(3)", "101|10|1011")));

    private static final String ALPHABET = "0123456789012345 +-.:eTZ,\"\\{}x";

    private Spellings() {}

    static List<String> edges(String type) {
        return List.of(requireNonNull(BY_TYPE.get(type)).split("\\|", -1));
    }

    static String mutated(String type, Random random) {
        List<String> edges = edges(type);
        StringBuilder text =
                new StringBuilder(edges.get(random.nextInt(edges.size())).replaceAll("[^\\p{ASCII}]", "u"));
        for (int changes = 1 + random.nextInt(2); changes > 0; changes--) {
            int at = random.nextInt(text.length() + 1);
            String inserted =
                    random.nextInt(5) == 0 ? "" : String.valueOf(ALPHABET.charAt(random.nextInt(ALPHABET.length())));
            text.replace(at, at + (random.nextInt(4) == 0 ? 0 : 1), inserted);
        }
        return text.toString();
    }

    /** The edges that are values of the type. */
    static List<Datum> valid(String spelling, SqlType type, Values values) {
        List<Datum> valid = new ArrayList<>();
        for (String text : edges(spelling)) {
            try {
                valid.add(values.parse(text.getBytes(UTF_8), type));
            } catch (SqlException _) {
                // Many edges are errors on purpose.
            }
        }
        return valid;
    }
}
