package dev.blindfold.sql.secrecy;

import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** The one list of the built-in functions and the extensions that may run on the trusted side, because they mean the same there. */
public final class TrustedFunctions {
    /** PostgreSQL's own, which any user may install. Their code comes from the proxy's machine. */
    public static final List<String> EXTENSIONS = List.of(
            "citext",
            "cube",
            "fuzzystrmatch",
            "hstore",
            "intarray",
            "ltree",
            "pg_trgm",
            "pgcrypto",
            "unaccent",
            "uuid-ossp");

    /** These draw from the sequence that {@code setseed} fixes. */
    static final Set<String> SEEDED = Set.of("random", "random_normal");

    /** The finishing database takes every other volatile function from its role. */
    public static final List<String> VOLATILE = List.of(
            "random",
            "random_normal",
            "array_sample",
            "array_shuffle",
            "gen_random_uuid",
            "uuidv4",
            "uuidv7",
            "clock_timestamp",
            "timeofday");

    /** These depend on nothing but their arguments and the copied settings. */
    private static final Pattern STABLE = Pattern.compile(
            "pg_typeof|enum_(first|last|range)|jsonb?_populate_record(set|_valid)?|concat(_ws)?|format|length|convert(_from|_to)?|extract|date_(part|trunc|bin|add|subtract)"
                    + "|to_(char|date|timestamp|number|jsonb?|tsvector|tsquery)|(plain|phrase|websearch_)to_tsquery|ts_headline|timezone|overlaps|generate_series"
                    + "|make_timestamptz|date|time|timetz|timestamp|timestamptz|text|numeric|money|quote_(literal|nullable)|array_to_(string|json)|row_to_json"
                    + "|jsonb?_((object_)?agg\\w*|build_array|build_object|to_record|to_recordset|to_tsvector|path_\\w+)");

    /** regclass and regdictionary, by which even an immutable function reads the catalog. */
    private static final List<SqlType> REFERENCES = List.of(SqlType.of(2205), SqlType.of(3769));

    private TrustedFunctions() {}

    /** For the overloads that a call can mean. */
    public static boolean include(String name, Routine routine) {
        return routine.builtin()
                && REFERENCES.stream().noneMatch(type -> takes(routine, type))
                && switch (routine.volatility()) {
                    case 'i' -> true;
                    case 's' -> STABLE.matcher(name).matches();
                    default -> VOLATILE.contains(name);
                };
    }

    static boolean takes(Routine routine, SqlType type) {
        return routine.overloads().stream()
                .anyMatch(it -> it.signature().parameters().contains(type.oid()));
    }
}
