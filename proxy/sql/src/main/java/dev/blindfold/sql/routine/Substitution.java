package dev.blindfold.sql.routine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.bind.Typing;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A routine's SQL with parameters in place of its variables. A row becomes one parameter for each field, so that each
 * keeps its own secrecy.
 *
 * @param parameters what {@code $1}, {@code $2} and so on stand for
 * @param shapes all that was asked: the text holds while the answers do
 * @param choices if the SQL is a CASE that picks one of some rows, those rows; it then gives the index of one
 * @param whole the variable or field that the SQL is nothing but, if so
 * @param document the row that the SQL does nothing but turn into JSON, if so
 * @param population if the expression is one, the SQL gives only its document
 */
public record Substitution(
        String sql,
        List<Reference> parameters,
        Map<Reference, Shape> shapes,
        List<Reference> choices,
        @Nullable Reference whole,
        @Nullable Reference document,
        @Nullable Population population) {
    /** One of the static methods. */
    public interface Maker {
        Substitution make(Sql sql, Catalog catalog, Function<Reference, Shape> shapes);
    }

    /** Other statements take no parameters, and a name in them is never a variable. */
    private static final Set<String> TAKE_PARAMETERS = Set.of(
            "SelectStmt",
            "InsertStmt",
            "UpdateStmt",
            "DeleteStmt",
            "MergeStmt",
            "CallStmt",
            "DeclareCursorStmt",
            "ExplainStmt",
            "CreateTableAsStmt");

    private static final String ROW = Name.quote("the row");

    public static Substitution of(Sql sql, Catalog catalog, Function<Reference, Shape> shapes) {
        return new Editor(sql, shapes).edit(catalog);
    }

    /** For an expression, whose caller heeds the choices. */
    public static Substitution ofValue(Sql sql, Catalog catalog, Function<Reference, Shape> shapes) {
        Editor editor = new Editor(sql, shapes);
        editor.findChoices(sql.statement().node());
        editor.findPopulation(sql.statement().node(), catalog);
        return editor.edit(catalog);
    }

    /** For the last statement of a function in SQL, whose caller heeds the population. */
    public static Substitution ofResult(Sql sql, Catalog catalog, Function<Reference, Shape> shapes) {
        Editor editor = new Editor(sql, shapes);
        editor.findPopulation(sql.statement().node(), catalog);
        return editor.edit(catalog);
    }

    /** The SQL with an expression in place of each call of a built-in function that takes no arguments. */
    public static String ofCalls(String sql, String function, String expression) {
        Tokens tokens = new Tokens(sql);
        StringBuilder text = new StringBuilder();
        int copied = 0;
        while (!tokens.atEnd()) {
            int at = tokens.position();
            if (tokens.accept("pg_catalog", ".", function, "(", ")") || tokens.accept(function, "(", ")")) {
                text.append(tokens.text(copied, at))
                        .append(' ')
                        .append(expression)
                        .append(' ');
                copied = tokens.position();
            } else {
                tokens.next();
            }
        }
        return text.append(tokens.text(copied, tokens.size())).toString();
    }

    /** Whether the text is right for these values too. A row is asked about before its fields. */
    public boolean holdsFor(Function<Reference, Shape> current) {
        return shapes.entrySet().stream().allMatch(it -> it.getValue().equals(current.apply(it.getKey())));
    }

    @Override
    public String toString() {
        return "Substitution";
    }

    private static final class Editor {
        private final Sql sql;
        private final Tokens tokens;
        private final Function<Reference, Shape> source;
        private final Map<Reference, Shape> shapes = new LinkedHashMap<>();
        private final List<Reference> parameters = new ArrayList<>();
        private final StringBuilder text = new StringBuilder();
        private final Map<Integer, Reference> choices = new LinkedHashMap<>();
        private int copied;

        /** Apart, a plain value can go into a plain column and an encrypted one. But GROUP BY matches equal expressions. */
        private boolean sharesParameters;

        private @Nullable Reference whole;
        private @Nullable Reference document;
        private Population.@Nullable Found populating;

        Editor(Sql sql, Function<Reference, Shape> source) {
            this.sql = sql;
            this.source = source;
            tokens = new Tokens(new String(sql.statement().source(), UTF_8));
        }

        Substitution edit(Catalog catalog) {
            Node statement = sql.statement().node();
            if (!TAKE_PARAMETERS.contains(statement.type())) {
                return new Substitution(sql.statement().sql(), parameters, shapes, List.of(), null, null, null);
            }
            statement.walk(node -> sharesParameters |= node.has("groupClause") || node.has("distinctClause"));
            NameUses.in(statement, catalog).stream()
                    .sorted(Comparator.comparingInt(NameUses.NameUse::location))
                    // Each column of a multiple assignment has a copy of its source.
                    .filter(use -> tokens.indexAt(use.location()) >= copied)
                    .forEachOrdered(this::replace);
            copyUpTo(populating == null ? tokens.size() : populating.end());
            Population population = Lists.ifPresent(populating, Population.Found::population);
            if (population != null) {
                text.append("AS ").append(population.document()).append(')');
            }
            return new Substitution(
                    text.toString(), parameters, shapes, List.copyOf(choices.values()), whole, document, population);
        }

        private void findPopulation(Node statement, Catalog catalog) {
            populating = Population.in(
                            statement,
                            tokens,
                            name -> rowNamed(name).filter(it -> shape(it) instanceof Shape.Row row && !row.plain()),
                            catalog)
                    .orElse(null);
            if (populating != null) {
                text.append("SELECT CAST(");
                copied = populating.first();
            }
        }

        /** As one value, a row would be secret in all its fields. So a choice among rows is made here. */
        private void findChoices(Node statement) {
            List<Node> targets = statement.children("targetList");
            if (!statement.is("SelectStmt")
                    || statement.has("fromClause")
                    || targets.size() != 1
                    || !targets.getFirst().child("val").is("CaseExpr")) {
                return;
            }
            Node choice = targets.getFirst().child("val");
            List<Node> results = new ArrayList<>(Lists.map(choice.children("args"), when -> when.child("result")));
            Optional.ofNullable(choice.optionalChild("defresult")).ifPresent(results::add);
            for (Node result : results) {
                if (result.is("ColumnRef") && result.names("fields").size() == 1) {
                    rowNamed(result.names("fields").getFirst()).ifPresent(row -> choices.put(result.location(), row));
                }
            }
            if (choices.size()
                            + results.stream().filter(it -> it.flag("isnull")).count()
                    < results.size()) {
                choices.clear();
            }
        }

        /** If a COALESCE of rows has its first argument here, moves past it and returns the row that it picks. */
        private Optional<Reference> coalesced(int first) {
            if (first < copied + 2 || !tokens.text(first - 2, first - 1).equalsIgnoreCase("coalesce")) {
                return Optional.empty();
            }
            List<Reference> rows = new ArrayList<>();
            tokens.moveTo(first);
            do {
                Optional<Reference> row = Set.of(",", ")").contains(tokens.peek(1))
                                && tokens.peek(0).matches("[a-z_]\\w*")
                        ? rowNamed(tokens.name())
                        : Optional.empty();
                if (row.isEmpty()) {
                    return row;
                }
                rows.add(row.get());
            } while (tokens.accept(","));
            tokens.next();
            return rows.stream()
                    .filter(it -> shape(it) instanceof Shape.Row row && !row.isNull())
                    .findFirst()
                    .or(() -> Optional.of(rows.getFirst()));
        }

        private Optional<Reference> rowNamed(String name) {
            return sql.names()
                    .find(List.of(name), _ -> false)
                    .map(it -> Reference.to(it.variable()))
                    .filter(it -> shape(it) instanceof Shape.Row);
        }

        private void replace(NameUses.NameUse use) {
            if (choices.containsKey(use.location())) {
                copyUpTo(tokens.indexAt(use.location()));
                text.append(List.copyOf(choices.keySet()).indexOf(use.location()))
                        .append(' ');
                copied = tokens.indexAt(use.location()) + 1;
                return;
            }
            Names.Found found = sql.names()
                    .find(use.names(), variable -> !(shape(Reference.to(variable)) instanceof Shape.Scalar))
                    .orElse(null);
            if (found == null && use.names().getFirst().matches("\\$\\d+")) {
                throw new SqlException(
                        SqlState.UNDEFINED_PARAMETER,
                        "there is no parameter " + use.names().getFirst());
            }
            if (found == null || (use.isColumn() && yieldsToColumn(use, found))) {
                return;
            }
            int first = tokens.indexAt(use.location());
            Optional<Reference> picked = coalesced(first);
            if (picked.isPresent()) {
                first -= 2;
            } else {
                tokens.moveTo(first + 2 * found.parts() - 1);
            }
            Reference reference = picked.orElseGet(() -> fields(Reference.to(found.variable())));
            if ((use.selected() || picked.isPresent())
                    && tokens.at(")")
                    && tokens.peek(1).equals(".")
                    && tokens.text(first - 1, first).equals("(")) {
                first--;
                tokens.next();
                reference = fields(reference);
            }
            boolean starred = tokens.accept(".", "*");
            int end = tokens.position();
            boolean isAll = !tokens.at("[", ".")
                    && !(use.selected() && tokens.at(")") && tokens.peek(1).equals("["));
            boolean named = use.setting() == NameUses.Setting.OUTPUT
                    && isAll
                    && (tokens.atEnd()
                            || !tokens.at(")")
                            || !tokens.text(first - 1, first).equals("("));
            if (first == 1 && tokens.atEnd() && !starred && tokens.text(0, 1).equalsIgnoreCase("select")) {
                whole = reference;
            }
            // The database must not be given a row of an encrypted table, not even to say its type.
            if (first > 1
                    && tokens.at(")")
                    && tokens.text(first - 2, first - 1).equalsIgnoreCase("pg_typeof")
                    && !tokens.text(Math.max(first - 3, 0), first - 2).equals(".")
                    && shape(reference) instanceof Shape.Row row
                    && row.type() != null) {
                copyUpTo(first - 2);
                text.append("CAST(")
                        .append(Printer.print(Expr.Literal.string(row.type())))
                        .append(" AS pg_catalog.regtype) ");
                copied = end + 1;
                return;
            }
            RowDocument made = shape(reference) instanceof Shape.Row row && use.setting() != NameUses.Setting.ARGUMENT
                    ? RowDocument.around(tokens, first, end, row).orElse(null)
                    : null;
            copyUpTo(first);
            if (made != null) {
                document = made.isAll() ? reference : null;
                text.append(row(reference, made.needed(), false)).append(' ');
                copied = end;
                return;
            }
            boolean inList = use.setting() == NameUses.Setting.OUTPUT || use.setting() == NameUses.Setting.LIST;
            if (starred && inList && shape(reference) instanceof Shape.Row row) {
                text.append(list(reference, row, named));
            } else {
                text.append(value(reference, use.setting() == NameUses.Setting.ARGUMENT));
                text.append(named && !reference.name().startsWith("$") ? " AS " + Name.quote(reference.name()) : "");
            }
            text.append(' ');
            copied = end;
        }

        private boolean yieldsToColumn(NameUses.NameUse use, Names.Found found) {
            boolean lacksField = found.parts() < use.names().size()
                    && shape(Reference.to(found.variable())) instanceof Shape.Row row
                    && !row.fields().contains(use.names().get(found.parts()));
            if (lacksField || sql.conflict() != Sql.Conflict.ERROR) {
                return lacksField || sql.conflict() == Sql.Conflict.USE_COLUMN;
            }
            throw new SqlException(
                            SqlState.AMBIGUOUS_COLUMN,
                            "column reference \"" + String.join(".", use.names()) + "\" is ambiguous")
                    .with(SqlException.DETAIL, "It could refer to either a PL/pgSQL variable or a table column.");
        }

        /** Takes the fields that follow in the text. */
        private Reference fields(Reference start) {
            Reference reference = start;
            while (tokens.at(".") && !(shape(reference) instanceof Shape.Scalar)) {
                if (shape(reference) instanceof Shape.Unassigned) {
                    throw RecordErrors.unassigned(reference.name());
                }
                if (tokens.peek(1).equals("*")) {
                    break;
                }
                tokens.next();
                String field = tokens.name();
                boolean ofTrigger =
                        reference.fields().isEmpty() && Set.of("old", "new").contains(reference.name());
                if (shape(reference) instanceof Shape.Row row
                        && !row.fields().contains(field)
                        && !(ofTrigger && Typing.isSystemColumn(field))) {
                    throw RecordErrors.noField(reference.name(), field);
                }
                reference = reference.field(field);
            }
            return reference;
        }

        private String value(Reference reference, boolean isArgument) {
            if (shape(reference) instanceof Shape.Unassigned) {
                return "CAST(NULL AS pg_catalog.record)";
            }
            if (shape(reference) instanceof Shape.Row row) {
                return row(reference, row, isArgument);
            }
            if (!sharesParameters || !parameters.contains(reference)) {
                parameters.add(reference);
            }
            String parameter = "$" + (parameters.lastIndexOf(reference) + 1);
            return reference.variable().type() instanceof Variable.Collated it
                    ? "(" + parameter + " COLLATE " + Name.of(it.collation()).sql() + ")"
                    : parameter;
        }

        private String row(Reference reference, Shape.Row row, boolean isArgument) {
            return row.type() != null && (row.plain() || isArgument)
                    ? "CAST(%s AS %s)"
                            .formatted(row.isNull() ? "NULL" : "ROW(" + list(reference, row, false) + ")", row.type())
                    : "(SELECT %s FROM (SELECT %s) AS %1$s%s)"
                            .formatted(ROW, list(reference, row, true), row.isNull() ? " WHERE false" : "");
        }

        private String list(Reference reference, Shape.Row row, boolean named) {
            return String.join(
                    ", ",
                    Lists.map(
                            row.fields(),
                            field -> value(reference.field(field), false) + (named ? " AS " + Name.quote(field) : "")));
        }

        /** CURRENT OF takes no parameter, so it gets the name that its variable holds. */
        private void copyUpTo(int end) {
            for (tokens.moveTo(copied); tokens.position() < end; ) {
                if (!tokens.accept("where", "current", "of")) {
                    tokens.next();
                    continue;
                }
                int at = tokens.position();
                Optional<Names.Found> cursor = sql.names().find(List.of(tokens.name()), _ -> false);
                if (cursor.isPresent()
                        && shape(Reference.to(cursor.get().variable())) instanceof Shape.Cursor(String name)) {
                    text.append(tokens.text(copied, at))
                            .append(' ')
                            .append(Name.quote(name))
                            .append(' ');
                    copied = at + 1;
                }
            }
            text.append(tokens.text(copied, end)).append(' ');
        }

        private Shape shape(Reference reference) {
            return shapes.computeIfAbsent(reference, source);
        }
    }
}
