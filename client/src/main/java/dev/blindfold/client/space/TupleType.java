package dev.blindfold.client.space;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A named sequence of fields, and the SQL for its table. Values are only ever parameters. */
record TupleType(String name, List<Field> fields) {
    static final String SCHEMA = "tuple_space";

    /** With its prefix a name must fit the 63 bytes of a channel. It cannot clash with a name that has a dot. */
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_]{1,40}");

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

    TupleType {
        if (!NAME.matcher(name).matches()) {
            throw new IllegalArgumentException("a type's name is 1 to 40 ASCII letters, digits and underscores");
        }
        if (fields.isEmpty()) {
            throw new IllegalArgumentException("a type needs at least one field");
        }
        fields = List.copyOf(fields);
    }

    String table() {
        return SCHEMA + ".\"" + tableName() + "\"";
    }

    String tableName() {
        return name + ".tuples";
    }

    String channel() {
        return "\"" + SCHEMA + "." + name + "\"";
    }

    String columns() {
        return positions().mapToObj(TupleType::column).collect(Collectors.joining(", "));
    }

    String description() {
        return fields.stream().map(Field::toString).collect(Collectors.joining(", "));
    }

    boolean isEncrypted() {
        return fields.stream().anyMatch(Field::encrypted);
    }

    List<String> definition() {
        String columns = positions()
                .mapToObj(i -> column(i) + " " + fields.get(i).kind().sqlType() + " NOT NULL")
                .collect(Collectors.joining(", "));
        List<String> statements = new ArrayList<>();
        statements.add(
                "CREATE TABLE " + table() + " (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, " + columns + ")");
        for (int i = 0; i < fields.size(); i++) {
            Field field = fields.get(i);
            if (field.encrypted()) {
                statements.add(labelling(i));
            }
            if (field.allows(Operation.EQUALITY)) {
                statements.add("CREATE INDEX ON " + table() + " (" + column(i) + ", (" + AGE + "))");
            } else if (field.allows(Operation.SEARCH)) {
                statements.add("CREATE INDEX ON " + table() + " (" + column(i) + ")");
            }
        }
        return statements;
    }

    String labelling(int position) {
        return "SECURITY LABEL FOR blindfold ON COLUMN " + table() + "." + column(position) + " IS '"
                + fields.get(position).label() + "'";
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
        requireSize(tuple.values().size());
        String marks = String.join(", ", Collections.nCopies(fields.size(), "?"));
        return new Sql(
                "INSERT INTO " + table() + " (" + columns() + ") VALUES (" + marks + ")",
                positions().mapToObj(i -> accept(i, tuple.values().get(i))).toList());
    }

    /** The FROM and WHERE clauses for the tuples that match. */
    Sql matching(Template template) {
        requireSize(template.matches().size());
        StringJoiner conditions = new StringJoiner(" AND ", " WHERE ", "").setEmptyValue("");
        List<Object> parameters = new ArrayList<>();
        for (int i = 0; i < fields.size(); i++) {
            Match match = template.matches().get(i);
            Operation needed = match.relation.needs;
            if (needed == null) {
                continue;
            }
            if (!fields.get(i).allows(needed)) {
                throw new IllegalArgumentException("%s is (%s), which does not allow %s: its type would need %s"
                        .formatted(place(i), fields.get(i), match.relation.symbol, needed.symbol()));
            }
            conditions.add(
                    needed == Operation.SEARCH
                            ? "blindfold.has_words(" + column(i) + ", ?)"
                            : column(i) + " " + match.relation.symbol + " ?");
            parameters.add(accept(i, match.value));
        }
        return new Sql(" FROM " + table() + conditions, parameters);
    }

    /** A call of the aggregate for each field that allows the operation. */
    String totals(Operation operation, String aggregate) {
        List<String> calls = positions()
                .filter(i -> fields.get(i).allows(operation))
                .mapToObj(i -> aggregate + "(" + column(i) + ")")
                .toList();
        if (calls.isEmpty()) {
            throw new IllegalArgumentException("no field of " + name + " allows " + operation.symbol());
        }
        return String.join(", ", calls);
    }

    void requireSize(int size) {
        if (size != fields.size()) {
            throw new IllegalArgumentException(name + " has " + fields.size() + " fields, not " + size);
        }
    }

    private Object accept(int position, Object value) {
        Kind kind = fields.get(position).kind();
        return kind.accept(value)
                .orElseThrow(() -> new IllegalArgumentException(place(position) + " takes " + kind.description()));
    }

    private String place(int position) {
        return "field " + (position + 1) + " of " + name;
    }

    private IntStream positions() {
        return IntStream.range(0, fields.size());
    }

    static String column(int position) {
        return "f" + (position + 1);
    }
}
