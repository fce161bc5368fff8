package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * An expression over one table's row, as a check, an index, a generated column or USING has it. The text is kept as
 * written, because PostgreSQL shows it again in that form.
 */
public record Clause(String sql) {
    private static final Set<String> SYSTEM_COLUMNS = Set.of("tableoid", "ctid", "xmin", "xmax", "cmin", "cmax");

    /** From text that PostgreSQL printed. */
    public static Clause printed(String sql) {
        return new Clause(Reprinted.expression(sql));
    }

    public static Clause of(Expr expr) {
        SqlText text = new SqlText(ParsedStatement.parse(Printer.print(
                        Query.of(Query.Select.of(List.of(new Target(expr, null)), List.of(), null)))
                .sql()));
        return new Clause(text.text(text.from("SELECT".length())));
    }

    /** What a query of one table groups by, with bare column names. The GROUP BY clause ends it. */
    public static Clause groupKey(ParsedStatement query) {
        SqlText text = new SqlText(query);
        int start = text.skip(text.find(text.whole(), "group").getFirst().end(), "by");
        return new Clause(text.text(text.from(start))).unqualified();
    }

    public Expr tree() {
        return ExpressionBuilder.parse(sql);
    }

    /** The names of the columns that it reads. A star has the empty name. */
    public Set<String> names() {
        return references(parsed()).stream().map(Clause::nameOf).collect(Collectors.toCollection(LinkedHashSet::new));
    }

    /** The encrypted columns that it reads. Refuses the whole row, in which cells would stand for values. */
    public List<Relation.Column> secretsIn(Relation table) {
        List<Relation.Column> encrypted = table.columns().stream()
                .filter(column -> column.encrypted() != null)
                .toList();
        Set<String> names = new HashSet<>();
        for (Node reference : references(parsed())) {
            String name = nameOf(reference);
            names.add(name);
            // t.f calls a function of the row if there is no such column.
            boolean isRow = table.column(name).isEmpty()
                    && !SYSTEM_COLUMNS.contains(name)
                    && (reference.children("fields").size() > 1
                            || name.equals(table.name().name()));
            if (isRow && !encrypted.isEmpty()) {
                throw SqlException.refusal(
                        "an expression on the whole row would use the ciphertext of encrypted column %s.%s"
                                .formatted(
                                        table.name().name(),
                                        encrypted.getFirst().name()),
                        "Name the columns that it reads.");
            }
        }
        return encrypted.stream()
                .filter(column -> names.contains(column.name()))
                .toList();
    }

    /** Whether it asks no more of encrypted columns than whether they are NULL, so that it means the same of cells. */
    public boolean isBlind(Relation table) {
        Set<String> secrets =
                secretsIn(table).stream().map(Relation.Column::name).collect(Collectors.toSet());
        ParsedStatement parsed = parsed();
        Set<Node> tested = Collections.newSetFromMap(new IdentityHashMap<>());
        parsed.node().walk(node -> {
            if (node.is("NullTest")) {
                tested.add(node.child("arg"));
            } else if (node.is("FuncCall")
                    && !node.flag("func_variadic")
                    && String.join(".", node.names("funcname")).matches("(pg_catalog[.])?num_(non)?nulls")) {
                tested.addAll(node.children("args"));
            }
        });
        return references(parsed).stream()
                .allMatch(reference -> tested.contains(reference) || !secrets.contains(nameOf(reference)));
    }

    /** With other SQL in place of each column, which is given by its name. */
    public Clause with(UnaryOperator<String> replacement) {
        ParsedStatement parsed = parsed();
        SqlText text = new SqlText(parsed);
        references(parsed)
                .forEach(node -> text.replace(text.dottedName(node.location()), replacement.apply(nameOf(node))));
        return new Clause(text.text(text.parenthesized(0)).strip());
    }

    public Clause unqualified() {
        return with(Name::quote);
    }

    /** Whether PostgreSQL prints it as an index's key without parentheses of its own. */
    boolean looksLikeCall() {
        Node root = parsed().node().children("targetList").getFirst().child("val");
        return Set.of("FuncCall", "ColumnRef", "CoalesceExpr", "MinMaxExpr").contains(root.type())
                || root.text("kind").equals("AEXPR_NULLIF");
    }

    private ParsedStatement parsed() {
        return ParsedStatement.parse("SELECT (" + sql + "\n)");
    }

    private static List<Node> references(ParsedStatement parsed) {
        List<Node> references = new ArrayList<>();
        parsed.node().walk(node -> {
            if (node.is("ColumnRef")) {
                references.add(node);
            }
        });
        return references;
    }

    private static String nameOf(Node reference) {
        return reference.names("fields").getLast();
    }

    /** Without the text, which in USING may hold secrets. */
    @Override
    public String toString() {
        return "Clause";
    }
}
