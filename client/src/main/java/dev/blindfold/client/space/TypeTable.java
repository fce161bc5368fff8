package dev.blindfold.client.space;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The SQL for a type's table. Values are only ever parameters. */
record TypeTable(TupleType type) {
    static final String SCHEMA = "tuple_space";

    /** How many of the oldest tuples are tried one by one. */
    private static final int FRONT = 32;

    /** An order that the primary key cannot give, and a field's index can. */
    private static final String AGE = "-id";

    private static final Set<Match.Relation> UNINDEXED = Set.of(Match.Relation.ANY, Match.Relation.UNEQUAL);

    /** A statement and its parameters. */
    record Sql(String text, List<Object> parameters) {
        Sql within(String before, String after) {
            return new Sql(before + text + after, parameters);
        }

        Sql then(Sql next) {
            return new Sql(
                    text + next.text,
                    Stream.concat(parameters.stream(), next.parameters.stream()).toList());
        }
    }

    String table() {
        return SCHEMA + ".\"" + tableName() + "\"";
    }

    String tableName() {
        return type.name() + ".tuples";
    }

    String channel() {
        return "\"" + SCHEMA + "." + type.name() + "\"";
    }

    String columns() {
        return type.positions().mapToObj(TypeTable::column).collect(Collectors.joining(", "));
    }

    List<String> definition() {
        String columns = type.positions()
                .mapToObj(i -> column(i) + " " + type.fields().get(i).kind().sqlType() + " NOT NULL")
                .collect(Collectors.joining(", "));
        List<String> statements = new ArrayList<>();
        statements.add(
                "CREATE TABLE " + table() + " (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, " + columns + ")");
        for (int i = 0; i < type.fields().size(); i++) {
            Field field = type.fields().get(i);
            if (field.encrypted()) {
                statements.add(labelling(i));
            }
            if (field.allows(Operation.EQUALITY)) {
                statements.add("CREATE INDEX ON " + table() + " (" + column(i) + ", (" + AGE + "))");
            }
        }
        return statements;
    }

    String labelling(int position) {
        return "SECURITY LABEL FOR blindfold ON COLUMN " + table() + "." + column(position) + " IS '"
                + type.fields().get(position).label() + "'";
    }

    /**
     * The id of the oldest match. Told to sort by id, PostgreSQL bets on an early match and walks the whole table if there
     * is none. So only the front is walked, and then the fields' indexes are asked.
     */
    Sql oldest(Template template, String locking) {
        Sql matches = matching(template);
        String first = " LIMIT 1" + locking + ")";
        if (template.matches().stream().map(match -> match.relation).allMatch(UNINDEXED::contains)) {
            return matches.within("(SELECT id", " ORDER BY id" + first);
        }
        // The same bet on one field's index would walk all its matches in search of the words or the range.
        boolean byValues = template.matches().stream()
                .allMatch(match -> match.relation == Match.Relation.EQUAL || UNINDEXED.contains(match.relation));
        String order = byValues ? AGE + " DESC" : "id + 0";
        return matches.within(
                        "COALESCE((SELECT id",
                        " AND id = ANY (ARRAY(SELECT id FROM " + table() + " ORDER BY id LIMIT " + FRONT
                                + ")) ORDER BY id" + first)
                .then(matches.within(", (SELECT id", " ORDER BY " + order + first + ")"));
    }

    Sql insert(Tuple tuple) {
        String marks = String.join(", ", Collections.nCopies(type.fields().size(), "?"));
        return new Sql("INSERT INTO " + table() + " (" + columns() + ") VALUES (" + marks + ")", type.values(tuple));
    }

    /** The FROM and WHERE clauses for the tuples that match. */
    Sql matching(Template template) {
        StringJoiner conditions = new StringJoiner(" AND ", " WHERE ", "").setEmptyValue("");
        List<Object> parameters = new ArrayList<>();
        for (TupleType.Condition each : type.conditions(template)) {
            conditions.add(
                    each.relation() == Match.Relation.WORDS
                            ? "blindfold.has_words(" + column(each.position()) + ", ?)"
                            : column(each.position()) + " " + each.relation().symbol + " ?");
            parameters.add(each.value());
        }
        return new Sql(" FROM " + table() + conditions, parameters);
    }

    /** A call of the aggregate for each field that allows the operation. */
    String totals(Operation operation, String aggregate) {
        return type.totalled(operation).stream()
                .map(position -> aggregate + "(" + column(position) + ")")
                .collect(Collectors.joining(", "));
    }

    static String column(int position) {
        return "f" + (position + 1);
    }
}
