package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.plan.WriteFacts;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Asks the session's connection what the planner needs to know for a write. */
final class WriteLookup {
    /** Each row has a kind of fact, and then names. The last name of a default is its text. */
    private static final String FACTS = """
            SELECT * FROM blindfold.describe_writes($1)
            UNION ALL
            SELECT 'FOLLOWABLE', '{}' WHERE blindfold.can_follow($1)
            UNION ALL
            SELECT what, names FROM pg_catalog.pg_attribute
            JOIN pg_catalog.pg_type t ON t.oid OPERATOR(pg_catalog.=) atttypid
            LEFT JOIN pg_catalog.pg_attrdef
              ON adrelid OPERATOR(pg_catalog.=) attrelid AND adnum OPERATOR(pg_catalog.=) attnum,
            LATERAL (SELECT attname::pg_catalog.text, CASE WHEN attidentity OPERATOR(pg_catalog.<>) ''
              THEN pg_catalog.format('pg_catalog.nextval(%L)', (
                SELECT objid::pg_catalog.regclass FROM pg_catalog.pg_depend
                WHERE refobjid OPERATOR(pg_catalog.=) attrelid AND refobjsubid OPERATOR(pg_catalog.=) attnum
                  AND deptype OPERATOR(pg_catalog.=) 'i' LIMIT 1))
              ELSE pg_catalog.pg_get_expr(COALESCE(adbin, typdefaultbin), attrelid) END) d (name, expression),
            LATERAL (VALUES
              ('DEFAULT', ARRAY[name, expression], expression IS NOT NULL),
              ('GENERATED', ARRAY[name], attgenerated OPERATOR(pg_catalog.<>) ''),
              ('IDENTITY', ARRAY[name], attidentity OPERATOR(pg_catalog.<>) ''),
              ('ALWAYS_IDENTITY', ARRAY[name], attidentity OPERATOR(pg_catalog.=) 'a'),
              ('NULLS_CONFLICT', ARRAY[name], EXISTS (
                SELECT FROM pg_catalog.pg_index WHERE indrelid OPERATOR(pg_catalog.=) attrelid
                  AND indnullsnotdistinct AND attnum OPERATOR(pg_catalog.=) ANY (indkey))),
              ('FROZEN', ARRAY[name], NOT pg_catalog.has_column_privilege(attrelid, attnum, 'UPDATE')),
              ('IDENTIFYING', ARRAY[name], attnotnull AND pg_catalog.has_column_privilege(attrelid, attnum, 'SELECT'))
            ) f (what, names, holds)
            WHERE attrelid OPERATOR(pg_catalog.=) $1 AND attnum OPERATOR(pg_catalog.>) 0 AND NOT attisdropped AND holds
            UNION ALL
            SELECT 'CONSTRAINT', ARRAY(
                SELECT attname::pg_catalog.text FROM pg_catalog.pg_attribute
                WHERE attrelid OPERATOR(pg_catalog.=) conrelid AND attnum OPERATOR(pg_catalog.=) ANY (conkey)
                ORDER BY attnum) OPERATOR(pg_catalog.||) conname::pg_catalog.text
            FROM pg_catalog.pg_constraint
            WHERE conrelid OPERATOR(pg_catalog.=) $1 AND contype OPERATOR(pg_catalog.=) ANY ('{p,u}')""";

    private WriteLookup() {}

    static WriteFacts facts(SqlChannel database, int relation) {
        List<Set<String>> keys = new ArrayList<>();
        Map<String, Set<String>> sequences = new HashMap<>();
        Set<String> ungranted = new HashSet<>();
        Set<WriteFacts.Trait> traits = EnumSet.noneOf(WriteFacts.Trait.class);
        Map<String, String> defaults = new HashMap<>();
        Map<String, List<String>> constraints = new HashMap<>();
        Map<WriteFacts.Mark, Set<String>> marks = new EnumMap<>(WriteFacts.Mark.class);
        for (Row row : database.query(FACTS, Integer.toUnsignedString(relation))) {
            List<String> names = SqlArrays.names(row.text(1));
            switch (row.text(0)) {
                case "KEY" -> keys.add(Set.copyOf(names));
                case "SEQUENCE" ->
                    sequences
                            .computeIfAbsent(names.getFirst(), _ -> new HashSet<>())
                            .add(names.getLast());
                case "UNGRANTED" -> ungranted.addAll(names);
                case "DEFAULT" -> defaults.put(names.getFirst(), names.getLast());
                case "CONSTRAINT" -> constraints.put(names.getLast(), names.subList(0, names.size() - 1));
                case "GENERATED", "IDENTITY", "ALWAYS_IDENTITY", "FROZEN", "IDENTIFYING", "NULLS_CONFLICT" ->
                    marks.computeIfAbsent(WriteFacts.Mark.valueOf(row.text(0)), _ -> new HashSet<>())
                            .addAll(names);
                default -> traits.add(WriteFacts.Trait.valueOf(row.text(0)));
            }
        }
        return new WriteFacts(keys, sequences, ungranted, traits, defaults, constraints, marks);
    }

    static Describer.Randomness randomness(SqlChannel database, String routine) {
        Row row = database.query("SELECT * FROM blindfold.describe_randomness($1)", routine)
                .getFirst();
        return !row.flag(0)
                ? Describer.Randomness.NONE
                : row.flag(1) ? Describer.Randomness.COMPILED : Describer.Randomness.WRITTEN;
    }
}
