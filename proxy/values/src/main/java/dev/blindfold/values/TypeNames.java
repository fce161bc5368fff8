package dev.blindfold.values;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Spells the modifiers of built-in types, and the names that the SQL standard has for some. */
final class TypeNames {
    private static final Map<String, String> STANDARD = Map.ofEntries(
            Map.entry("bool", "boolean"),
            Map.entry("char", "\"char\""),
            Map.entry("any", "\"any\""),
            Map.entry("int2", "smallint"),
            Map.entry("int4", "integer"),
            Map.entry("int8", "bigint"),
            Map.entry("float4", "real"),
            Map.entry("float8", "double precision"),
            Map.entry("bpchar", "character"),
            Map.entry("varchar", "character varying"),
            Map.entry("varbit", "bit varying"));

    /** The bit that each field has in an interval's modifier, from the largest field down. */
    private static final int[] FIELD_BITS = {2, 1, 3, 10, 11, 12};

    private static final List<String> FIELDS = List.of("year", "month", "day", "hour", "minute", "second");
    private static final int ALL_FIELDS = 0x7fff;
    private static final int NO_PRECISION = 0xffff;

    private TypeNames() {}

    /** What follows the catalog's name of a type to give it this modifier. */
    static String arguments(String name, int modifier) {
        if (modifier < 0) {
            return "";
        }
        SqlType numeric = new SqlType(SqlType.NUMERIC.oid(), modifier);
        int precision = modifier & NO_PRECISION;
        return switch (name) {
            case "bpchar", "varchar" -> "(" + (modifier - 4) + ")";
            case "numeric" -> "(" + Numerics.precision(numeric) + "," + Numerics.scale(numeric) + ")";
            case "interval" -> "(" + (modifier >> 16) + (precision == NO_PRECISION ? "" : "," + precision) + ")";
            default -> "(" + modifier + ")";
        };
    }

    static String display(String name, int modifier) {
        String arguments = arguments(name, modifier);
        return switch (name) {
            case "time", "timestamp" -> name + arguments + " without time zone";
            case "timetz", "timestamptz" -> name.replace("tz", "") + arguments + " with time zone";
            case "interval" -> modifier < 0 ? name : name + intervalFields(modifier);
            default -> STANDARD.getOrDefault(name, name) + arguments;
        };
    }

    private static String intervalFields(int modifier) {
        int mask = modifier >> 16;
        List<String> fields = IntStream.range(0, FIELDS.size())
                .filter(i -> mask != ALL_FIELDS && (mask >> FIELD_BITS[i] & 1) != 0)
                .mapToObj(FIELDS::get)
                .toList();
        int precision = modifier & NO_PRECISION;
        return (fields.isEmpty() ? "" : " " + fields.getFirst())
                + (fields.size() > 1 ? " to " + fields.getLast() : "")
                + (precision == NO_PRECISION ? "" : "(" + precision + ")");
    }
}
