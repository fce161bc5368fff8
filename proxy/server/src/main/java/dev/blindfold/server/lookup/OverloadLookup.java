package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.sql.catalog.Additions;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.Signature;
import dev.blindfold.sql.catalog.TypeTraits;
import dev.blindfold.sql.tree.Lists;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads what the choice among the functions, operators and casts of one name depends on. */
final class OverloadLookup {
    /** The temporary schema is never searched for code. Left in, it would move the others' places once it came to exist. */
    private static final String PATH = "pg_catalog.array_remove(pg_catalog.current_schemas(true),"
            + " pg_catalog.pg_my_temp_schema()::pg_catalog.regnamespace::pg_catalog.name)";

    private OverloadLookup() {}

    /** By their OIDs. */
    static Map<Integer, Overload> routines(SqlChannel database, Name name) {
        return overloads(named(database, "routine_overloads", name));
    }

    /** Whatever the search path. */
    static List<Overload> routinesAnywhere(SqlChannel database, Name name) {
        String sql =
                "SELECT * FROM blindfold.routine_overloads($1, ARRAY(SELECT nspname FROM pg_catalog.pg_namespace))";
        return List.copyOf(
                (name.schema() == null ? overloads(database.query(sql, name.name())) : routines(database, name))
                        .values());
    }

    private static Map<Integer, Overload> overloads(List<Row> rows) {
        Map<Integer, Overload> overloads = new LinkedHashMap<>();
        for (Row row : rows) {
            Signature signature = new Signature(
                    row.flag(1),
                    row.text(2),
                    row.integer(3),
                    oids(row.text(7)),
                    SqlArrays.names(row.text(8)),
                    row.integer(9),
                    row.integer(10));
            overloads.put(
                    row.integer(0),
                    new Overload(
                            signature,
                            "aw".contains(row.text(4)),
                            row.text(5).charAt(0),
                            row.flag(6),
                            Lists.ifPresent(row.optionalText(11), OverloadLookup::visible),
                            row.flag(12),
                            null));
        }
        return overloads;
    }

    static List<Signature> operators(SqlChannel database, Name name) {
        return Lists.map(
                named(database, "operator_overloads", name),
                row -> Signature.of(row.flag(0), row.text(1), row.integer(2), oids(row.text(3))));
    }

    static Map<Integer, TypeTraits> traits(SqlChannel database, Set<Integer> types) {
        return database.query("SELECT * FROM blindfold.type_traits($1)", SqlArrays.oids(types)).stream()
                .collect(Collectors.toUnmodifiableMap(
                        row -> row.integer(0),
                        row -> new TypeTraits(
                                row.text(1).charAt(0),
                                row.text(2).charAt(0),
                                row.flag(3),
                                row.integer(4),
                                row.integer(5),
                                Set.copyOf(oids(row.text(6))))));
    }

    static Additions additions(SqlChannel database, boolean seeded) {
        Set<String> operators = new HashSet<>();
        Set<String> configurations = new HashSet<>();
        Map<Additions.Conversion, Optional<Name>> casts = new HashMap<>();
        boolean overrides = false;
        boolean seedsUnseen = false;
        for (Row row : database.query("SELECT * FROM blindfold.additions(pg_catalog.current_schemas(true))")) {
            overrides |= row.text(0).equals("override");
            switch (row.text(0)) {
                case "operator" -> operators.add(row.text(2));
                case "seeder" -> seedsUnseen = true;
                case "cast" ->
                    casts.put(
                            new Additions.Conversion(row.integer(3), row.integer(4)),
                            Optional.ofNullable(row.optionalText(2)).map(name -> new Name(row.text(1), name)));
                default -> configurations.add(row.text(2));
            }
        }
        return new Additions(operators, configurations, overrides, casts, seeded || seedsUnseen);
    }

    /** The row type of an encrypted table has its hidden columns too. */
    private static List<String> visible(String columns) {
        return SqlArrays.names(columns).stream()
                .filter(name -> !name.startsWith(Facet.HIDDEN_PREFIX))
                .toList();
    }

    private static List<Row> named(SqlChannel database, String function, Name name) {
        String call = "SELECT * FROM blindfold." + function;
        return name.schema() == null
                ? database.query(call + "($1, " + PATH + ")", name.name())
                : database.query(call + "($1, ARRAY[$2::pg_catalog.name])", name.name(), name.schema());
    }

    private static List<Integer> oids(String spaced) {
        return Stream.of(spaced.split(" "))
                .filter(it -> !it.isEmpty())
                .map(Integer::parseUnsignedInt)
                .toList();
    }
}
