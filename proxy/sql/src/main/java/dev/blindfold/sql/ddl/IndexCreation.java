package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Fields;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * CREATE INDEX.
 *
 * @param name empty if PostgreSQL is to choose it
 * @param options the text from INCLUDE to TABLESPACE
 */
public record IndexCreation(
        String name,
        Name table,
        boolean only,
        boolean unique,
        boolean concurrent,
        boolean ifNotExists,
        String method,
        List<Key> keys,
        List<String> included,
        String options,
        @Nullable Clause predicate) {
    /**
     * A column or an expression.
     *
     * @param column the column that the value is, or nothing
     * @param operatorClass as SQL with its options, or nothing; likewise the ordering
     */
    public record Key(Clause value, String column, @Nullable Name collation, String operatorClass, String ordering) {
        /** With a column of ciphertext in its place, which has no collation or class. */
        public Key on(String other) {
            return new Key(new Clause(Name.quote(other)), other, null, "", ordering);
        }

        public Key with(Clause other) {
            return new Key(other, "", collation, operatorClass, ordering);
        }

        private String sql() {
            return String.join(
                    " ",
                    column.isEmpty() ? "(" + value.sql() + ")" : Name.quote(column),
                    collation == null ? "" : "COLLATE " + collation.sql(),
                    operatorClass,
                    ordering);
        }

        /** What PostgreSQL calls this column of the index. */
        private String title() {
            return column.isEmpty()
                    ? title(ParsedStatement.parse("SELECT " + value.sql())
                            .node()
                            .children("targetList")
                            .getFirst()
                            .child("val"))
                    : column;
        }

        private static String title(Node value) {
            return switch (value.type()) {
                case "FuncCall" -> value.names("funcname").getLast();
                case "ColumnRef" -> value.names("fields").getLast();
                case "CollateClause", "A_Indirection" -> title(value.child("arg"));
                case "TypeCast" -> {
                    String inner = title(value.child("arg"));
                    yield Set.of("expr", "case").contains(inner)
                            ? value.child("typeName").names("names").getLast()
                            : inner;
                }
                case "CoalesceExpr" -> "coalesce";
                case "MinMaxExpr" -> value.text("op").equals("IS_LEAST") ? "least" : "greatest";
                case "CaseExpr" ->
                    value.has("defresult") && !title(value.child("defresult")).equals("expr")
                            ? title(value.child("defresult"))
                            : "case";
                case "A_ArrayExpr" -> "array";
                default -> value.text("kind").equals("AEXPR_NULLIF") ? "nullif" : "expr";
            };
        }
    }

    public static IndexCreation of(ParsedStatement statement) {
        Node node = Fields.only(
                statement.node(),
                "idxname relation accessMethod tableSpace indexParams indexIncludingParams options whereClause unique"
                        + " nulls_not_distinct concurrent if_not_exists");
        SqlText text = new SqlText(statement);
        Node relation = node.child("relation");
        int name = text.skip(text.dottedName(relation.location()).end(), ")");
        SqlText.Span list = text.parenthesized(name);
        List<SqlText.Span> spans = text.items(list);
        Optional<SqlText.Span> where = text.find(text.whole(), "where").stream().findFirst();
        return new IndexCreation(
                node.text("idxname"),
                relation.relationName(),
                !relation.flag("inh"),
                node.flag("unique"),
                node.flag("concurrent"),
                node.flag("if_not_exists"),
                node.text("accessMethod"),
                Lists.generate(
                        spans.size(), i -> key(node.children("indexParams").get(i), text, spans.get(i))),
                Lists.map(node.children("indexIncludingParams"), element -> element.text("name")),
                text.text(text.between(
                        list.end() + 1, where.map(SqlText.Span::start).orElse(statement.end()))),
                where.map(word -> new Clause(text.text(text.from(word.end())))).orElse(null));
    }

    /** From a definition that PostgreSQL printed, for its table and all partitions. */
    public static IndexCreation printed(String sql) {
        IndexCreation it = of(ParsedStatement.parse(Reprinted.asWritten(sql)));
        return new IndexCreation(
                it.name,
                it.table,
                false,
                it.unique,
                false,
                false,
                it.method,
                it.keys,
                it.included,
                it.options,
                it.predicate);
    }

    public IndexCreation with(String otherName, List<Key> otherKeys, @Nullable Clause otherPredicate) {
        return new IndexCreation(
                otherName,
                table,
                only,
                unique,
                concurrent,
                ifNotExists,
                method,
                otherKeys,
                included,
                options,
                otherPredicate);
    }

    /** The keys and the predicate, on another table. */
    public IndexCreation on(Name other) {
        return new IndexCreation(
                "",
                other,
                false,
                unique,
                false,
                false,
                method,
                Lists.map(
                        keys,
                        key -> key.column().isEmpty() ? key.with(key.value().unqualified()) : key),
                List.of(),
                "",
                Lists.ifPresent(predicate, Clause::unqualified));
    }

    /** What PostgreSQL calls the index's columns, of which it makes the index's name. */
    public List<String> titles() {
        List<String> titles = new ArrayList<>();
        for (String base : Lists.concat(Lists.map(keys, key -> key.title()), included)) {
            String title = base;
            for (int number = 1; titles.contains(title); number++) {
                title = base + number;
            }
            titles.add(title);
        }
        return titles;
    }

    public String sql() {
        return "CREATE " + (unique ? "UNIQUE INDEX " : "INDEX ")
                + (concurrent ? "CONCURRENTLY " : "")
                + (ifNotExists ? "IF NOT EXISTS " : "")
                + (name.isEmpty() ? "" : Name.quote(name))
                + (only ? " ON ONLY " : " ON ") + table.sql()
                + " USING " + Name.quote(method)
                + keys.stream().map(Key::sql).collect(Collectors.joining(", ", " (", ") "))
                + options
                + (predicate == null ? "" : " WHERE " + predicate.sql());
    }

    private static Key key(Node element, SqlText text, SqlText.Span span) {
        Node expression = Fields.only(element, "name expr collation opclass opclassopts ordering nulls_ordering")
                .optionalChild("expr");
        int valueEnd = expression == null || text.find(span, "(").isEmpty()
                ? text.dottedName(span.start()).end()
                : text.parenthesized(span.start()).end() + 1;
        int start = element.has("collation")
                ? text.dottedName(text.from(text.skip(valueEnd, "collate")).start())
                        .end()
                : valueEnd;
        int end = start;
        if (element.has("opclass")) {
            end = text.dottedName(text.from(start).start()).end();
            end = element.has("opclassopts") ? text.parenthesized(end).end() + 1 : end;
        }
        return new Key(
                new Clause(
                        expression == null
                                ? Name.quote(element.text("name"))
                                : text.text(new SqlText.Span(span.start(), valueEnd))),
                element.text("name"),
                element.has("collation") ? Name.of(element.names("collation")) : null,
                text.text(text.between(start, end)),
                text.text(text.between(end, span.end())));
    }
}
