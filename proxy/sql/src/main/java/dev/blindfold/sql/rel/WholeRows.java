package dev.blindfold.sql.rel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.secrecy.Flow;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The finishing database has no table's row type, so a whole row is a record there, with the same fields. */
public final class WholeRows {
    private static final String ROW = Facet.HIDDEN_PREFIX + "row";
    private static final SqlType RECORD = SqlType.of(2249);
    private static final SqlType RECORDS = SqlType.of(2287);

    private final Analysis analysis;

    public WholeRows(Analysis analysis) {
        this.analysis = analysis;
    }

    /** The record, made of what stands for each of the row's columns. It is NULL unless the condition holds. */
    public Expr rebuild(Expr.Star row, UnaryOperator<Expr> standIn, @Nullable Expr present) {
        List<Target> fields = Lists.map(
                analysis.secrets().columnsOf(row.qualifier().getFirst()),
                column -> new Target(standIn.apply(column), ((Expr.Column) column).name()));
        Query values = Query.of(Query.Select.of(fields, List.of(), null));
        From from = new From.Derived(values, false, new From.Alias(ROW, values.names()));
        Target record = new Target(new Expr.Star(List.of(ROW), Position.NONE).asValue(), "value");
        return Expr.Subquery.of(
                Expr.Subquery.Use.SCALAR, Query.of(Query.Select.of(List.of(record), List.of(from), present)));
    }

    /** Gives the table's type to each output that is its row, which is sent in the same form as a record. */
    public List<Description.Field> retype(Statement statement, List<Description.Field> fields, Obstacle reason) {
        for (Expr expr : Trees.inventory(statement).expressions()) {
            if (expr instanceof Expr.Call call
                    && call.function().equals("pg_typeof")
                    && reachesRow(call, new HashSet<>())) {
                throw reason.refusal("The type of a table's row cannot be told outside the database.");
            }
        }
        return Lists.generate(fields.size(), i -> {
            Description.Field field = fields.get(i);
            if (!field.type().is(RECORD) && !field.type().is(RECORDS)) {
                return field;
            }
            List<Expr> outputs = Lineage.outputs(statement, i);
            Relation table = tableOf(outputs);
            if (table != null) {
                List<String> name = List.of(
                        requireNonNull(table.name().schema()), table.name().name());
                SqlType type = analysis.effects().type(new TypeName(name, List.of(), false));
                return new Description.Field(field.name(), 0, 0, type, field.length());
            }
            if (outputs.stream().anyMatch(output -> reachesRow(output, new HashSet<>()))) {
                throw reason.refusal("An array or a choice of a table's rows can be finished only as text or JSON.");
            }
            return field;
        });
    }

    /** The relation whose row is the one definition, passed on unchanged. */
    private @Nullable Relation tableOf(List<Expr> definitions) {
        return switch (definitions.size() == 1 ? definitions.getFirst() : Expr.Literal.NULL) {
            case Expr.Star it -> analysis.bound().typeOf(it);
            case Expr.Column it -> tableOf(analysis.lineage().of(it));
            case Expr.Form it when it.syntax() == Syntax.COALESCE -> tableOf(it.operands());
            case Expr.Subquery it when it.kind() == Expr.Subquery.Use.SCALAR -> tableOf(Flow.sources(it));
            default -> null;
        };
    }

    /** Whether a relation's row may give the expression its type. */
    private boolean reachesRow(Expr expr, Set<Expr> seen) {
        if (expr instanceof Expr.Star row) {
            return analysis.bound().typeOf(row) != null;
        }
        List<Expr> sources = switch (expr) {
            case Expr.Column it -> seen.add(it) ? analysis.lineage().of(it) : List.of();
            case Expr.Form it when it.syntax() == Syntax.ROW -> List.of();
            case Expr.Cast _ -> List.of();
            case Expr.Call it when it.function().contains("json") -> List.of();
            default -> Flow.sources(expr);
        };
        return sources.stream().anyMatch(source -> reachesRow(source, seen));
    }
}
