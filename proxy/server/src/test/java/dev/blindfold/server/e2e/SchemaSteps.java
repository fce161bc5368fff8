package dev.blindfold.server.e2e;

import dev.blindfold.sql.tree.Lists;
import java.sql.Connection;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;

/**
 * Draws the next statement of a schema's history from the schema as it stands. Columns whose names start with
 * {@code s} are encrypted for all their life, and only they are given the word Hush.
 */
final class SchemaSteps {
    private static final String COLUMNS = """
            SELECT relname, attname, typcategory = 'S', attgenerated <> ''
            FROM pg_class c JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
            WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND attnum > 1 AND NOT attisdropped
            ORDER BY relname, attnum""";

    private static final List<String> TEXT_LABELS = List.of("store", "equality", "equality, like", "equality, nocase");
    private static final List<String> NUMBER_LABELS = List.of("store", "equality", "order");

    private record Column(String table, String name, boolean isText, boolean generated) {
        boolean isSecret() {
            return name.startsWith("s");
        }

        String alter() {
            return "ALTER TABLE " + table + " ALTER " + name + " ";
        }
    }

    private final Random random;
    private final Connection plain;
    private int names;

    SchemaSteps(long seed, Connection plain) {
        this.random = new Random(seed);
        this.plain = plain;
    }

    List<String> table() {
        String table = fresh("t");
        List<Column> columns = List.of(
                new Column(table, fresh("s"), true, false), new Column(table, fresh("c"), false, false),
                new Column(table, fresh("c"), true, false), new Column(table, fresh("c"), false, false));
        return List.of(
                columns.stream()
                        .map(column -> column.name() + (column.isText() ? " varchar(20)" : " int"))
                        .collect(Collectors.joining(", ", "CREATE TABLE " + table + " (id int PRIMARY KEY, ", ")")),
                label(columns.get(0)),
                insert(columns),
                label(columns.get(1)));
    }

    /** Some may fail, and the proxy has to fail with them. */
    String next() {
        List<Column> all = Lists.map(
                Answer.of(plain, COLUMNS, List.of()).rows(),
                row -> new Column(
                        row.get(0),
                        row.get(1),
                        row.get(2).equals("t"),
                        row.get(3).equals("t")));
        Column one = pick(all);
        List<Column> row =
                all.stream().filter(it -> it.table().equals(one.table())).toList();
        Column other = pick(row);
        String alter = "ALTER TABLE " + one.table() + " ";
        return switch (random.nextInt(22)) {
            case 0, 1, 2 -> label(one);
            case 3 -> one.isSecret() ? label(one) : labelling(one, "NULL");
            case 4, 5 -> insert(row);
            case 6 ->
                "UPDATE %s SET %s = %s WHERE %s"
                        .formatted(one.table(), one.name(), pick(List.of(value(one), "DEFAULT")), test(other));
            case 7 -> "DELETE FROM %s WHERE %s AND id %% 3 = 0 RETURNING *".formatted(one.table(), test(one));
            case 8 ->
                "INSERT INTO %s (id) VALUES (%d) ON CONFLICT (id) DO UPDATE SET %s = %s"
                        .formatted(one.table(), 1 + random.nextInt(names), one.name(), value(one));
            case 9 ->
                alter + "ADD " + fresh("c")
                        + pick(List.of(" text", " int", " varchar(20) DEFAULT 'a1'", " int NOT NULL DEFAULT 3"));
            case 10 -> row.size() > 3 ? alter + "DROP " + one.name() + pick(List.of("", " CASCADE")) : insert(row);
            case 11 ->
                alter + "RENAME " + one.name() + " TO " + fresh(one.name().substring(0, 1));
            case 12 ->
                one.alter() + "TYPE "
                        + pick(one.isText()
                                        ? List.of(
                                                "text",
                                                "varchar(40)",
                                                "text USING lower(%s)",
                                                "varchar(30) USING %s || 'x'")
                                        : List.of(
                                                "bigint",
                                                "numeric(12,2)",
                                                "int USING %s + 1",
                                                "bigint USING coalesce(%s, id)"))
                                .formatted(one.name());
            case 13 ->
                one.alter()
                        + pick(List.of(
                                "SET DEFAULT " + constant(one), "DROP DEFAULT", "SET NOT NULL", "DROP NOT NULL"));
            case 14, 15 ->
                alter + "ADD CHECK ("
                        + pick(List.of(
                                size(one) + " < 40",
                                size(one) + " <= " + size(other) + " + 9",
                                "num_nulls(%s, %s) < 2".formatted(one.name(), other.name())))
                        + pick(List.of(")", ")", ") NOT VALID"));
            case 16, 17 ->
                "CREATE %s ON %s (%s)%s"
                        .formatted(
                                pick(List.of("INDEX", "INDEX", "UNIQUE INDEX")),
                                one.table(),
                                pick(List.of(
                                        one.name(),
                                        "id, " + one.name() + " DESC",
                                        one.isText() ? "lower(" + one.name() + ")" : "abs(" + one.name() + ")")),
                                pick(List.of(
                                        "",
                                        " NULLS NOT DISTINCT",
                                        " WHERE " + other.name() + " IS NOT NULL",
                                        " WHERE " + other.name() + " <> " + constant(other))));
            case 18 ->
                alter
                        + "ADD %s numeric GENERATED ALWAYS AS (%s + %s) STORED"
                                .formatted(fresh("g"), size(one), size(other));
            case 19 ->
                "CREATE TABLE %s (LIKE %s%s)"
                        .formatted(fresh("t"), one.table(), pick(List.of(" INCLUDING ALL", " INCLUDING INDEXES")));
            case 20 ->
                "CREATE VIEW %s AS SELECT id, %s FROM %s WHERE %s"
                        .formatted(fresh("v"), one.name(), one.table(), test(other));
            default ->
                "SET "
                        + pick(List.of(
                                "enable_seqscan = off",
                                "enable_seqscan = on",
                                "TimeZone = 'Asia/Tokyo'",
                                "bytea_output = escape"));
        };
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    private String insert(List<Column> row) {
        List<Column> given = row.stream()
                .filter(it -> !it.generated() && random.nextInt(5) > 0)
                .toList();
        return "INSERT INTO %s (id%s) VALUES %s"
                .formatted(
                        row.getFirst().table(),
                        given.stream().map(it -> ", " + it.name()).collect(Collectors.joining()),
                        String.join(
                                ", ",
                                Lists.generate(
                                        2,
                                        _ -> given.stream()
                                                .map(it -> ", " + value(it))
                                                .collect(Collectors.joining("", "(" + fresh(""), ")")))));
    }

    private String label(Column column) {
        return labelling(column, "'" + pick(column.isText() ? TEXT_LABELS : NUMBER_LABELS) + "'");
    }

    private static String labelling(Column column, String words) {
        return "SECURITY LABEL FOR blindfold ON COLUMN " + column.table() + "." + column.name() + " IS " + words;
    }

    private String test(Column column) {
        return column.name() + pick(List.of(" IS NOT NULL", " <> " + constant(column), " = " + constant(column)));
    }

    private static String size(Column column) {
        return column.isText() ? "length(" + column.name() + ")" : column.name();
    }

    private String value(Column column) {
        return random.nextInt(8) == 0
                ? "NULL"
                : column.isSecret() ? "'Hush " + random.nextInt(30) + "'" : constant(column);
    }

    /** One that may stand in the schema's text. */
    private String constant(Column column) {
        return column.isText() ? "'a" + random.nextInt(9) + "'" : Integer.toString(random.nextInt(20));
    }

    private String fresh(String prefix) {
        return prefix + ++names;
    }

    private <T> T pick(List<T> items) {
        return items.get(random.nextInt(items.size()));
    }
}
