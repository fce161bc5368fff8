package dev.blindfold.server.e2e.random;

import dev.blindfold.server.e2e.Twins;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Random tables with labels and rows, and the types, functions, constraints, indexes and views around them. */
final class Schema {
    private static final int ROWS = 10;

    private static final String RARE_TYPES = """
            CREATE EXTENSION IF NOT EXISTS citext SCHEMA public;
            CREATE EXTENSION IF NOT EXISTS hstore SCHEMA public;
            CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad', 'Wild', 'angry');
            CREATE TYPE place AS (street text, floor integer, feel mood);
            """;

    private static final String DEFINITIONS = """
            CREATE EXTENSION IF NOT EXISTS pg_trgm SCHEMA public;
            CREATE EXTENSION IF NOT EXISTS pgcrypto SCHEMA public;
            CREATE EXTENSION IF NOT EXISTS unaccent SCHEMA public;
            CREATE DOMAIN points AS integer CHECK (VALUE > -6);
            CREATE DOMAIN price AS numeric(18,2);
            CREATE DOMAIN phrase AS text CHECK (length(VALUE) < 200);
            CREATE FUNCTION masked(t text) RETURNS text LANGUAGE sql IMMUTABLE RETURN left(t, 2) || '***';
            CREATE FUNCTION halved(n bigint) RETURNS integer LANGUAGE plpgsql AS 'BEGIN RETURN n / 2; END';
            """;

    private final Twins twins;
    private final Dice dice;
    private final Referee referee;
    private final List<Term.Table> tables = new ArrayList<>();
    private final List<Term.Table> views = new ArrayList<>();

    Schema(Twins twins, Dice dice, Referee referee) {
        this.twins = twins;
        this.dice = dice;
        this.referee = referee;
        prepare(twins);
        RARE_TYPES.lines().forEach(twins::same);
        List<Kind> kinds = Lists.concat(Kind.COMMON, Lists.generate(4, _ -> dice.pick(Kind.RARE)));
        String collation = dice.pick("", "", " COLLATE \"C\"", " COLLATE \"en-US-x-icu\"");
        for (int i = 0; i < 3; i++) {
            create("t" + i, Lists.concat(kinds, List.of(Kind.TEXT, dice.pick(kinds))), collation);
        }
        tables.forEach(this::constrain);
        List.of("VIEW", "VIEW", "MATERIALIZED VIEW", "TABLE").forEach(this::derive);
    }

    /** Makes the types and functions that the common kinds and their expressions use. */
    static void prepare(Twins twins) {
        twins.same("SET search_path = " + twins.schema() + ", public");
        DEFINITIONS.lines().forEach(twins::same);
    }

    Term.Table anyTable() {
        return dice.pick(tables);
    }

    Queries queries(List<Object> parameters) {
        return new Queries(dice, tables, views, parameters);
    }

    private void create(String name, List<Kind> kinds, String collation) {
        List<Term> columns = Lists.concat(
                List.of(new Term("id", Kind.SMALL, false)),
                Lists.generate(kinds.size(), i -> new Term("k" + i, kinds.get(i), dice.percent(70))));
        twins.same("CREATE TABLE " + name + " (id integer PRIMARY KEY"
                + Lists.rest(columns).stream()
                        .map(column -> ", " + column.sql() + " " + column.kind().type(dice)
                                + (column.kind() == Kind.TEXT ? collation : ""))
                        .collect(Collectors.joining())
                + ")");
        // One bound column sends every INSERT through the row pipeline, so some tables have none.
        int binds = dice.percent(40) ? 40 : 0;
        columns.stream()
                .filter(Term::secret)
                .forEach(column -> twins.label(
                        name + "." + column.sql(),
                        column.kind().label(dice)
                                + (dice.percent(binds) ? dice.pick(", bound", ", bound, row=k0") : "")));
        Term.Table table = new Term.Table(name, columns);
        tables.add(table);
        for (int id = 0; id < ROWS; id++) {
            List<Object> parameters = new ArrayList<>();
            referee.check(new Changes(dice, queries(parameters), table).insert(id), parameters);
        }
    }

    /** The check spares the first rows, so that it can be added. */
    private void constrain(Term.Table table) {
        List<Term> columns = table.columns();
        define(exprs -> "ALTER TABLE %s ADD CHECK (id <> %d OR %s OR %s)"
                .formatted(table.name(), ROWS + 1, exprs.condition(columns, 0), exprs.condition(columns, 0)));
        define(exprs -> "CREATE INDEX ON %s (%s) WHERE %s"
                .formatted(table.name(), dice.pick(columns).sql(), exprs.condition(columns, 0)));
        if (dice.percent(30)) {
            define(_ -> "ALTER TABLE %s ADD g text GENERATED ALWAYS AS (upper(k3) || k0::text) STORED"
                    .formatted(table.name()));
        }
        define(exprs -> "CREATE INDEX ON %s ((%s))"
                .formatted(table.name(), exprs.term(columns, 1).sql()));
    }

    private void derive(String kind) {
        String name = "v" + views.size();
        List<Object> parameters = new ArrayList<>();
        Queries.Made query;
        do {
            parameters.clear();
            query = queries(parameters).query(0);
        } while (!parameters.isEmpty());
        List<Term> outputs = query.outputs();
        if (referee.check(unmarked("CREATE " + kind + " " + name + " AS " + query.sql()), List.of())
                == Referee.Verdict.SAME) {
            views.add(new Term.Table(
                    name,
                    Lists.generate(
                            outputs.size(),
                            i -> new Term(
                                    "c" + i,
                                    outputs.get(i).kind(),
                                    outputs.get(i).secret()))));
        }
    }

    private void define(Function<Expressions, String> statement) {
        List<Object> parameters = new ArrayList<>();
        String sql;
        do {
            parameters.clear();
            sql = statement.apply(queries(parameters).exprs());
        } while (!parameters.isEmpty() || sql.contains("SELECT") || sql.contains("has_words"));
        referee.check(unmarked(sql), List.of());
    }

    /** A schema's text is not secret. */
    private static String unmarked(String sql) {
        return sql.replace(Twins.WORD, "").replace(Twins.DIGITS, "5550000000");
    }
}
