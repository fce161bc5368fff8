package dev.blindfold.sql.routine;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Callees;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.bind.Typing;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.plan.ParameterTypes;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes a {@link ViewWrite}. */
final class ViewWritePlanner {
    private final Relation view;
    private final Map<String, String> defaults;
    private final Catalog catalog;
    private final Errors errors;
    private final Write write;
    private final String alias;
    private final List<String> names;
    private final List<SqlType> types;
    private final int parameters;
    private final Set<Integer> computed = new HashSet<>();

    ViewWritePlanner(
            Relation view,
            Map<String, String> defaults,
            ParsedStatement statement,
            List<SqlType> declared,
            Catalog catalog) {
        this.view = view;
        this.defaults = defaults;
        this.catalog = catalog;
        errors = new Errors(statement);
        write = (Write) StatementBuilder.statement(statement.node());
        alias = write.table().alias() == null
                ? view.name().name()
                : write.table().name();
        names = Lists.map(view.columns(), Relation.Column::name);
        List<Integer> used = new ArrayList<>(List.of(0));
        statement.node().walk(node -> used.add(node.is("ParamRef") ? node.number("number") : 0));
        List<SqlType> given = new ParameterTypes(declared, Collections.max(used)).all();
        parameters = given.size();
        types = Lists.concat(
                given, Lists.map(view.columns(), column -> column.type().unmodified()));
    }

    ViewWrite plan(Trigger.Event event) {
        List<Integer> assigned = write instanceof Write.Update it
                ? Lists.map(it.assignments(), each -> indexOf(each.column()))
                : Lists.generate(write instanceof Write.Insert ? names.size() : 0, i -> i);
        Query rows = switch (write) {
            case Write.Insert it -> inserted(it);
            case Write.Update it -> found(Lists.map(it.assignments(), this::value), it.from(), it.where());
            case Write.Delete it -> found(List.of(), it.using(), it.where());
            case Write.Merge _ -> throw new IllegalArgumentException("MERGE");
        };
        return new ViewWrite(
                view,
                event,
                write.tag(),
                types,
                piece(rows.withWith(write.with())),
                assigned,
                assigned.stream().filter(i -> !computed.contains(i)).collect(Collectors.toSet()),
                write.returning().isEmpty() ? null : returning());
    }

    private CallPlan.Piece returning() {
        List<Target> slots = Lists.generate(
                names.size(),
                i -> new Target(
                        new Expr.Cast(slot(i), nameOf(view.columns().get(i).type())), names.get(i)));
        From row = new From.Derived(Query.of(Query.Select.of(slots, List.of(), null)), false, From.Alias.of(alias));
        List<From> others = write instanceof Write.Update it
                ? it.from()
                : write instanceof Write.Delete it ? it.using() : List.of();
        Query bound = bind(Query.of(Query.Select.of(write.returning(), Lists.concat(List.of(row), others), null))
                .withWith(others.isEmpty() ? With.NONE : write.with()));
        Query.Select select = (Query.Select) bound.body();
        From.Leaf own = (From.Leaf) select.from().getFirst();
        if (Target.values(select.targets()).stream()
                .anyMatch(it ->
                        !Set.of(own.name()).containsAll(Trees.inventory(it).freeAliases()))) {
            throw SqlException.refusal(
                    "view " + view.name().name()
                            + " is written on the trusted side, where RETURNING cannot have another table's columns",
                    "Return only the view's columns.");
        }
        return CallPlan.Piece.of(Query.of(Query.Select.of(select.targets(), List.of(own), null)));
    }

    private Query found(List<Expr> values, List<From> others, @Nullable Expr where) {
        List<Expr> old = Lists.map(names, name -> Expr.Column.of(alias, name));
        return Query.of(Query.Select.of(
                Target.unnamed(Lists.concat(old, values)), Lists.concat(List.of(write.table()), others), where));
    }

    private Query inserted(Write.Insert insert) {
        for (int i = 0; i < insert.steps().size(); i++) {
            requireWhole(insert.columns().get(i), insert.stepsOf(i));
        }
        List<Integer> columns = insert.columns().isEmpty()
                ? Lists.generate(names.size(), i -> i)
                : Lists.map(insert.columns(), this::indexOf);
        List<List<Expr>> listed =
                insert.source() == null ? List.of(List.of()) : insert.rows().orElse(null);
        if (listed != null) {
            return Query.of(new Query.Rows(Lists.map(listed, row -> whole(insert, columns, row))));
        }
        Query source = requireNonNull(insert.source());
        if (source.body() instanceof Query.Select select
                && select.targets().size() <= columns.size()
                && Target.values(select.targets()).stream().noneMatch(Expr.Star.class::isInstance)) {
            // Outside an assignment, a quoted literal or an untyped parameter would be text.
            source = source.withBody(select.withTargets(Lists.generate(
                    select.targets().size(), i -> {
                        Target target = select.targets().get(i);
                        return isConstant(target.value())
                                ? target.with(meeting(target.value(), columns.get(i)))
                                : target;
                    })));
        }
        Query all = Query.of(Query.Select.of(
                Target.unnamed(List.of(new Expr.Star(List.of(), Position.NONE))),
                List.of(new From.Derived(source, false, From.Alias.of("given"))),
                null));
        List<String> given =
                Lists.generate(bind(all.withWith(write.with())).names().size(), i -> "value" + i);
        return Query.of(Query.Select.of(
                Target.unnamed(whole(insert, columns, Lists.map(given, name -> Expr.Column.of("given", name)))),
                List.of(new From.Derived(source, false, new From.Alias("given", given))),
                null));
    }

    /** A value for each of the view's columns, from those for some. */
    private List<Expr> whole(Write.Insert insert, List<Integer> columns, List<Expr> values) {
        if (values.size() > columns.size() || values.size() < insert.columns().size()) {
            throw new SqlException(
                    SqlState.SYNTAX_ERROR,
                    values.size() > columns.size()
                            ? "INSERT has more expressions than target columns"
                            : "INSERT has more target columns than expressions");
        }
        return Lists.generate(names.size(), i -> {
            int place = columns.indexOf(i);
            return value(Write.Assignment.of(
                    names.get(i), place < 0 || place >= values.size() ? Expr.Keyword.DEFAULT : values.get(place)));
        });
    }

    private void requireWhole(String column, List<Expr.Step> steps) {
        if (!steps.isEmpty()) {
            throw SqlException.refusal(
                    "view " + view.name().name() + " is written on the trusted side, where an element or a field of "
                            + column + " cannot be assigned",
                    "Assign the whole value.");
        }
    }

    private Expr value(Write.Assignment assignment) {
        requireWhole(assignment.column(), assignment.steps());
        Expr value = assignment.value();
        if (value.equals(Expr.Keyword.DEFAULT)) {
            Query query = (Query) WrittenQuery.parse("SELECT " + defaults.getOrDefault(assignment.column(), "NULL"))
                    .tree();
            value = ((Query.Select) query.body()).targets().getFirst().value();
        }
        int column = indexOf(assignment.column());
        if (!isConstant(value)) {
            computed.add(column);
        }
        return meeting(value, column);
    }

    private Expr meeting(Expr value, int column) {
        return Expr.Form.of(
                Syntax.CASE,
                Expr.Literal.TRUE,
                new Expr.Cast(value, nameOf(types.get(parameters + column))),
                slot(column));
    }

    private static boolean isConstant(Expr value) {
        return value instanceof Expr.Cast cast
                ? isConstant(cast.value())
                : value instanceof Expr.Literal || value instanceof Expr.Param;
    }

    private Expr slot(int column) {
        return new Expr.Param(parameters + column, Position.NONE);
    }

    private TypeName nameOf(SqlType type) {
        return Typing.nameOf(type, catalog);
    }

    private int indexOf(String column) {
        if (!names.contains(column)) {
            throw new SqlException(
                    SqlState.UNDEFINED_COLUMN,
                    "column \"" + column + "\" of relation \"" + view.name().name() + "\" does not exist");
        }
        return names.indexOf(column);
    }

    private CallPlan.Piece piece(Query query) {
        return CallPlan.Piece.of(bind(query));
    }

    private Query bind(Query query) {
        return (Query) Binder.bindCalls(query, types, catalog, errors, new Callees(catalog, 'f'))
                .statement();
    }
}
