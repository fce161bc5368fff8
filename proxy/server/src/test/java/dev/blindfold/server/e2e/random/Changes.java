package dev.blindfold.server.e2e.random;

import dev.blindfold.sql.tree.Lists;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

/** Random writes. Their effect is defined: no row is changed from more than one source row. */
final class Changes {
    private static final int IDS = 14;

    private final Dice dice;
    private final Queries queries;
    private final Expressions exprs;
    private final Term.Table table;
    private final List<Term> own;

    Changes(Dice dice, Queries queries, Term.Table table) {
        this.dice = dice;
        this.queries = queries;
        this.exprs = queries.exprs();
        this.table = table;
        this.own = table.as("t");
    }

    String any() {
        Queries.Source other = queries.table();
        String otherId = other.scope().getFirst().sql();
        List<Term> both = Lists.concat(own, other.scope());
        String target = table.name() + " AS t";
        return switch (dice.below(16)) {
            case 0, 1, 2 -> upsert() + returning();
            case 12, 13, 14 -> bulk() + returning();
            case 15 ->
                "WITH changed AS (UPDATE " + target + " SET " + assignment(own) + " WHERE " + exprs.condition(own, 0)
                        + " RETURNING *) SELECT "
                        + exprs.term(Lists.concat(table.as("c"), other.scope()), 1)
                                .sql()
                        + " FROM changed c JOIN " + other.sql() + " ON c.id = " + otherId;
            case 3 ->
                "INSERT INTO " + target + " SELECT " + otherId + values(other.scope())
                        + " FROM " + other.sql() + " WHERE " + exprs.condition(other.scope(), 1)
                        + " ON CONFLICT DO NOTHING" + returning();
            case 4, 5, 6, 7 ->
                "UPDATE " + target + " SET " + assignment(own) + " WHERE " + exprs.condition(own, 1) + returning();
            case 8 ->
                "UPDATE " + target + " SET " + assignment(both) + " FROM " + other.sql() + " WHERE t.id = " + otherId
                        + " AND " + exprs.condition(both, 1) + returning();
            case 9 ->
                "DELETE FROM " + target + " WHERE t.id % 4 = " + dice.below(4) + " AND " + exprs.condition(own, 1)
                        + returning();
            case 10 ->
                "WITH changed AS (UPDATE " + target + " SET " + copy(own) + " WHERE t.id = " + dice.below(IDS)
                        + " RETURNING *) SELECT * FROM changed";
            default ->
                "MERGE INTO " + target + " USING " + other.sql() + " ON t.id = " + otherId + clauses(other.scope());
        };
    }

    /** The statements of a transaction that changes the row under a cursor. */
    List<String> underCursor() {
        return List.of(
                "BEGIN",
                "DECLARE place CURSOR FOR SELECT t.id FROM " + table.name() + " t WHERE t.id = " + dice.below(IDS)
                        + " OR " + exprs.condition(own, 0) + " ORDER BY t.id FOR UPDATE",
                "FETCH place",
                "UPDATE " + table.name() + " AS t SET " + assignment(own) + " WHERE CURRENT OF place",
                "COMMIT");
    }

    String insert(int id) {
        return "INSERT INTO " + table.name() + " AS t VALUES " + row(id);
    }

    private String upsert() {
        String rows = insert(dice.below(IDS)) + (dice.percent(30) ? ", " + row(dice.below(IDS)) : "");
        String key = dice.percent(75) ? "(id)" : "ON CONSTRAINT " + table.name() + "_pkey";
        return rows + " ON CONFLICT " + key + onConflict();
    }

    private String onConflict() {
        List<Term> excluded = table.as("excluded");
        List<Term> both = Lists.concat(own, excluded);
        return dice.percent(30)
                ? " DO NOTHING"
                : " DO UPDATE SET " + (dice.percent(50) ? copy(excluded) : assignment(both))
                        + (dice.percent(30) ? " WHERE " + exprs.condition(both, 0) : "");
    }

    /** Writes one column of several rows, which come as a VALUES list, as arrays or as one JSON parameter. */
    private String bulk() {
        Term column = dice.pick(Lists.rest(table.columns()));
        String type = column.kind().widest();
        int first = dice.below(IDS - 3);
        List<Integer> ids = List.of(first + 2, first, first + 3);
        List<String> texts = Lists.map(ids, _ -> {
            Object value = column.kind().value(dice, column.secret());
            return value instanceof Kind.Spelt spelt ? spelt.text() : value.toString();
        });
        // An array of arrays would be flattened, and a string is no JSON array or object.
        boolean nests = List.of(Kind.ARRAY, Kind.JSON).contains(column.kind());
        String rows = switch (nests ? 0 : dice.below(3)) {
            case 0 ->
                "(VALUES " + each(i -> "(%d, %s::%s)".formatted(ids.get(i), exprs.spell(texts.get(i)), type))
                        + ") r (id, v)";
            case 1 ->
                "unnest(%s, %s::%s[]) r (id, v)"
                        .formatted(
                                exprs.bind(ids.stream().mapToInt(id -> id).toArray()),
                                exprs.bind(texts.toArray(String[]::new)),
                                type);
            default ->
                "jsonb_to_recordset(%s::jsonb) r (id integer, v %s)"
                        .formatted(
                                exprs.bind("["
                                        + each(i -> "{\"id\": %d, \"v\": \"%s\"}".formatted(ids.get(i), texts.get(i)))
                                        + "]"),
                                type);
        };
        return dice.percent(50)
                ? "UPDATE %s AS t SET %s = r.v FROM %s WHERE t.id = r.id".formatted(table.name(), column.sql(), rows)
                : "INSERT INTO %s AS t (id, %s) SELECT id, v FROM %s ON CONFLICT (id)%s"
                        .formatted(table.name(), column.sql(), rows, onConflict());
    }

    private static String each(IntFunction<String> row) {
        return String.join(", ", Lists.generate(3, row));
    }

    private String clauses(List<Term> source) {
        String id = source.getFirst().sql();
        if (dice.percent(30)) {
            return " WHEN MATCHED AND t.id > " + dice.below(IDS) + " THEN UPDATE SET " + copy(own)
                    + " WHEN NOT MATCHED THEN INSERT (id) VALUES (" + id + ")";
        }
        List<Term> both = Lists.concat(own, source);
        return (dice.percent(30) ? " AND t.id % 2 = 0 AND " + exprs.condition(both, 0) : "")
                + " WHEN MATCHED AND t.id % 3 = 0 AND " + exprs.condition(both, 1)
                + (dice.percent(50) ? " THEN DELETE" : " THEN DO NOTHING")
                + " WHEN MATCHED AND " + exprs.condition(both, 1) + " THEN UPDATE SET " + assignment(both)
                + (dice.percent(50) ? " WHEN MATCHED THEN UPDATE SET " + assignment(both) : "")
                + " WHEN NOT MATCHED AND " + exprs.condition(source, 1) + " THEN INSERT VALUES (" + id
                + values(source) + ")";
    }

    private String values(List<Term> scope) {
        return Lists.rest(table.columns()).stream()
                .map(column -> ", " + value(column, scope))
                .collect(Collectors.joining());
    }

    private String row(int id) {
        return "(" + id
                + Lists.rest(table.columns()).stream()
                        .map(column -> ", " + (dice.percent(12) ? "NULL" : exprs.constant(column)))
                        .collect(Collectors.joining())
                + ")";
    }

    private String assignment(List<Term> scope) {
        Term column = dice.pick(Lists.rest(table.columns()));
        return column.sql() + " = " + value(column, scope);
    }

    /** Sets a column to a constant or to the same column of a row. */
    private String copy(List<Term> row) {
        int index = 1 + dice.below(row.size() - 1);
        return table.columns().get(index).sql() + " = "
                + (dice.percent(50) ? row.get(index).sql() : exprs.constant(row.get(index)));
    }

    /** A plain column gets only plain values; an encrypted one gets anything, kept from growing without bound. */
    private String value(Term column, List<Term> scope) {
        Term value = exprs.partner(
                column,
                column.secret()
                        ? scope
                        : scope.stream().filter(term -> !term.secret()).toList(),
                column.secret() ? 1 : 0);
        if (value.kind() != column.kind()) {
            return exprs.constant(column);
        }
        boolean grows = value.sql().matches(".*( [-+*] | \\|\\| ).*");
        return !grows
                ? value.sql()
                : switch (column.kind()) {
                    case TEXT -> "right(" + value.sql() + ", 40)";
                    case SMALL -> value.sql() + " % 7";
                    case BIG, DECIMAL -> value.sql() + " % 10000000000000";
                    case ARRAY -> "(" + value.sql() + ")[1:3]";
                    default -> value.sql();
                };
    }

    private String returning() {
        return dice.percent(60)
                ? ""
                : dice.percent(50)
                        ? " RETURNING *"
                        : " RETURNING t.id, " + exprs.term(own, 1).sql();
    }
}
