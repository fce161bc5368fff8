package dev.blindfold.server.routine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.server.execute.Firing;
import dev.blindfold.server.execute.Value;
import dev.blindfold.server.lookup.Verdicts;
import dev.blindfold.sql.bind.Callee;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.command.SelectShape;
import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Spellings;
import dev.blindfold.sql.parse.Token;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.routine.Carriers;
import dev.blindfold.sql.routine.Substitution;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Puts into a statement's text what it cannot take in another way. */
final class Splicing {
    private Splicing() {}

    /** Defines the transition tables that the statement reads, in its WITH clause. */
    static Job withTables(Job job, ParsedStatement statement, Firing firing, Interpreter interpreter) {
        Set<String> named = new TreeSet<>();
        Spellings.relations(statement).stream()
                .filter(name -> name.schema() == null && firing.transitions().containsKey(name.name()))
                .forEach(name -> named.add(name.name()));
        if (named.isEmpty()) {
            return job;
        }
        String target = Spellings.target(statement).map(Name::name).orElse("");
        if (!statement.isRowStatement() || named.contains(target)) {
            throw new SqlException(
                    SqlState.FEATURE_NOT_SUPPORTED,
                    named.contains(target)
                            ? "relation \"" + target + "\" cannot be the target of a modifying statement"
                            : "this kind of statement cannot read a transition table on the trusted side");
        }
        List<Value> values = new ArrayList<>(job.values());
        List<String> definitions = new ArrayList<>();
        for (String name : named) {
            List<Relation.Column> columns = firing.table().columns();
            List<List<Value>> rows =
                    Lists.map(requireNonNull(firing.transitions().get(name)), Value.Row::fields);
            List<Value> shape = Lists.map(
                    columns, it -> interpreter.conversions().nullOf(it.type()).concealed(it.encrypted()));
            Table table =
                    new Table(Value.Row.of(Lists.map(columns, Relation.Column::name), shape), rows, "", rows.size());
            definitions.add(Name.quote(name) + " AS (" + query(table, values, interpreter) + ")");
        }
        String head = "WITH ";
        String rest = " " + job.sql();
        Integer first = SelectShape.firstDefinition(statement).orElse(null);
        if (first != null) {
            head = new String(statement.source(), 0, first, UTF_8);
            rest = ", " + new String(statement.source(), first, statement.source().length - first, UTF_8);
        }
        return new Job(head + String.join(", ", definitions) + rest, values, job.literals(), job.given(), job.wanted());
    }

    /** The database does not know of the triggers that run here. */
    static Job withTriggerDepth(Job job, int depth) {
        if (!job.sql().toLowerCase(Locale.ROOT).contains(Verdicts.DEPTH)) {
            return job;
        }
        return new Job(
                Substitution.ofCalls(job.sql(), Verdicts.DEPTH, "pg_catalog.int4pl(" + depth + ", 0)"),
                job.values(),
                job.literals(),
                job.given(),
                job.wanted());
    }

    /** The database has another text than the client's, which is secret if it has a constant. */
    static Job withClientText(Job job, Interpreter interpreter) {
        if (!job.sql().toLowerCase(Locale.ROOT).contains(Verdicts.QUERY)
                || !interpreter.runner().statement(job.sql()).isRowStatement()) {
            return job;
        }
        String parameter = "$" + (job.values().size() + 1);
        String sql = Substitution.ofCalls(job.sql(), Verdicts.QUERY, parameter);
        if (!sql.contains(parameter)) {
            return job;
        }
        String text = interpreter.host().clientText();
        Value value = Value.Scalar.text(text)
                .concealed(hasConstant(text) ? interpreter.runner().anyColumn() : null);
        return new Job(sql, Lists.concat(job.values(), List.of(value)), job.literals(), job.given(), job.wanted());
    }

    private static boolean hasConstant(String sql) {
        Lexer lexer = new Lexer(sql.getBytes(UTF_8), 0);
        return Stream.generate(lexer::next)
                .takeWhile(Objects::nonNull)
                .anyMatch(it -> it.kind() == Token.Kind.STRING || it.kind() == Token.Kind.NUMBER);
    }

    /** A query that gives these rows again, from parameters that it adds to the list. */
    static String query(Table table, List<Value> parameters, Interpreter interpreter) {
        List<Value> shape = table.shape().fields();
        List<Callee.Column> columns = Lists.generate(
                shape.size(),
                i -> new Callee.Column(
                        table.shape().names().get(i), shape.get(i).type()));
        Query query =
                Carriers.query(columns, parameters.size(), interpreter.context().catalog());
        IntStream.range(0, shape.size())
                .forEach(i -> parameters.add(
                        interpreter.conversions().array(shape.get(i), Lists.map(table.rows(), row -> row.get(i)))));
        return Printer.print(query).sql();
    }
}
