package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.StoredView;
import dev.blindfold.sql.parse.Grammar;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Binds the FROM clause of one query level. */
final class FromBinder {
    /** Bound FROM items, and the names that they bring. */
    record Items(List<From> from, List<Scope.Item> items) {}

    private record One(From from, List<Scope.Item> items) {
        One(From from, Scope.Item item) {
            this(from, List.of(item));
        }

        List<Scope.Visible> columns() {
            return items.getLast().columns();
        }
    }

    /** A column of a function. */
    private record Output(String name, Supplier<SqlType> type) {}

    private final Binder binder;
    private final Scope outer;

    FromBinder(Binder binder, Scope outer) {
        this.binder = binder;
        this.outer = outer;
    }

    Items bindAll(List<From> clause) {
        List<From> from = new ArrayList<>();
        List<Scope.Item> items = List.of();
        for (From item : clause) {
            One bound = bind(item, items);
            from.add(bound.from());
            items = beside(items, bound.items());
        }
        return new Items(from, items);
    }

    /** Both lists, whose names must differ unless they are those of two different tables. */
    static List<Scope.Item> beside(List<Scope.Item> left, List<Scope.Item> right) {
        for (Scope.Item one : left) {
            for (Scope.Item other : right) {
                boolean namesakes =
                        isUnaliased(one) && isUnaliased(other) && !Objects.equals(one.relation(), other.relation());
                if (one.name() != null && one.name().equals(other.name()) && !namesakes) {
                    throw new SqlException(
                            SqlState.DUPLICATE_ALIAS, "table name \"" + one.name() + "\" specified more than once");
                }
            }
        }
        return Lists.concat(left, right);
    }

    private static boolean isUnaliased(Scope.Item item) {
        return item.relation() != null && item.relation().name().name().equals(item.name());
    }

    private One bind(From from, List<Scope.Item> preceding) {
        return switch (from) {
            case From.Table table -> table(table);
            case From.Derived derived -> derived(derived, derived.lateral() ? outer.nested(preceding) : outer);
            case From.Functions functions ->
                functions(
                        PopulatedRows.spelledOut(functions, binder.catalog()).orElse(functions),
                        outer.nested(preceding));
            case From.Join join -> join(join, preceding);
        };
    }

    private One table(From.Table table) {
        From.Alias written = table.alias() != null
                ? table.alias()
                : From.Alias.of(table.relation().name());
        Scope.Cte cte = table.isCte() ? outer.cte(table.relation().name()) : null;
        if (cte != null) {
            if (table.sample() != null) {
                throw binder.errors()
                        .at(
                                table.at(),
                                SqlState.FEATURE_NOT_SUPPORTED,
                                "TABLESAMPLE clause can only be applied to tables and materialized views");
            }
            String alias = binder.alias(written.name());
            List<Scope.Visible> columns = binder.columns(
                    cte.visible(),
                    new From.Alias(alias, cte.columns()),
                    i -> binder.typing().ofOutput(cte.body(), i));
            // As in PostgreSQL, only the query level that has the WITH gets the columns of SEARCH and CYCLE for a *.
            if (!outer.ctes().containsKey(table.relation().name())) {
                columns.subList(columns.size() - cte.added(), columns.size()).forEach(binder::leaveOutOfStars);
            }
            return new One(
                    From.Table.cte(cte.name(), alias),
                    new Scope.Item(written.name(), alias, null, Binder.rename(columns, written), true));
        }
        Relation relation = binder.relation(table);
        if (binder.expands(relation)) {
            return expansion(relation, written);
        }
        Expansions.Opening opening = binder.expansions().opening(relation, table.only());
        if (opening != null) {
            return window(opening, written);
        }
        Scope.Item item = binder.item(relation, written);
        From.Sample sample = Lists.ifPresent(table.sample(), binder.in(outer)::sample);
        return new One(
                new From.Table(
                        relation.name(), table.only(), From.Alias.of(requireNonNull(item.alias())), sample, table.at()),
                item);
    }

    private One expansion(Relation view, From.Alias written) {
        List<String> names =
                Binder.rename(Lists.map(view.columns(), Relation.Column::name), written.name(), written.columns());
        From.Derived query =
                new From.Derived(binder.expansions().forReading(view), false, new From.Alias(written.name(), names));
        One bound = binder.expansions().inside(view, Set.of(StoredView.Access.SELECT), () -> {
            // Such a tree is printed and bound again, and a window's columns cannot be named.
            if (!binder.expandsViews() && binder.expansions().areThroughStub()) {
                throw Expansions.ownersRights(view);
            }
            return derived(query, Scope.EMPTY);
        });
        binder.noteExpansion(((From.Leaf) bound.from()).name(), view);
        return bound;
    }

    private One window(Expansions.Opening opening, From.Alias written) {
        Scope.Item stub = binder.item(opening.stub(), From.Alias.of("stub"));
        List<String> names = opening.window().names();
        Query rows = Query.of(Query.Select.of(
                Lists.generate(
                        names.size(), i -> new Target(stub.columns().get(i).value(), names.get(i))),
                List.of(new From.Table(
                        opening.stub().name(),
                        false,
                        From.Alias.of(requireNonNull(stub.alias())),
                        null,
                        Position.NONE)),
                Expr.Operator.of(
                        stub.columns().getLast().value(),
                        "=",
                        Expr.Literal.number(opening.window().number()))));
        return named(new From.Derived(rows, false, written), rows);
    }

    private One derived(From.Derived derived, Scope scope) {
        return named(derived, binder.queries().bind(derived.query(), scope));
    }

    private One named(From.Derived derived, Query query) {
        From.Alias written = derived.alias() != null ? derived.alias() : From.Alias.of("unnamed_subquery");
        List<String> names = Binder.rename(query.names(), written.name(), written.columns());
        From.Alias alias = new From.Alias(binder.alias(written.name()), Binder.distinct(names));
        List<Scope.Visible> columns =
                binder.columns(names, alias, i -> binder.typing().ofOutput(query, i));
        return new One(
                new From.Derived(query, derived.lateral(), alias),
                new Scope.Item(Lists.ifPresent(derived.alias(), From.Alias::name), alias.name(), null, columns, true));
    }

    private One functions(From.Functions functions, Scope scope) {
        List<Expr> calls = new ArrayList<>();
        List<From.Definition> definitions = new ArrayList<>();
        for (int i = 0; i < functions.calls().size(); i++) {
            Expr call = binder.in(scope).expr(functions.calls().get(i));
            List<From.Definition> own = functions.definitionsOf(i);
            own.forEach(it -> definitions.add(it.forCall(calls.size())));
            PopulatedRows.refuseOverRow(call, binder.tables());
            // In FROM, and only there, unnest takes several arrays.
            if (call instanceof Expr.Call it
                    && it.name().equals(List.of("unnest"))
                    && it.arguments().size() > 1
                    && own.isEmpty()) {
                it.arguments().forEach(array -> calls.add(Expr.Call.of("pg_catalog", "unnest", array)));
            } else {
                calls.add(call);
            }
        }
        From.Alias written = functions.alias() != null
                ? functions.alias()
                : From.Alias.of(ColumnNames.of(functions.calls().getFirst(), calls.getFirst()));
        From.Functions bound = new From.Functions(calls, functions.ordinality(), written, definitions);
        List<Output> outputs = new ArrayList<>();
        for (int i = 0; i < calls.size(); i++) {
            Expr call = calls.get(i);
            outputs.addAll(
                    bound.definitionsOf(i).isEmpty()
                            ? outputsOf(call, calls.size() == 1 ? written.name() : ColumnNames.of(call, call))
                            : Lists.map(bound.definitionsOf(i), this::output));
        }
        if (functions.ordinality()) {
            outputs.add(new Output("ordinality", () -> SqlType.BIGINT));
        }
        List<String> visible = Binder.rename(Lists.map(outputs, Output::name), written.name(), written.columns());
        From.Alias alias = new From.Alias(binder.alias(written.name()), Binder.distinct(visible));
        List<Scope.Visible> columns =
                binder.columns(visible, alias, i -> outputs.get(i).type().get());
        return new One(
                new From.Functions(calls, functions.ordinality(), alias, definitions),
                new Scope.Item(written.name(), alias.name(), null, columns, true));
    }

    private Output output(From.Definition column) {
        return new Output(column.name(), () -> binder.typing().of(new Expr.Cast(Expr.Literal.NULL, column.type())));
    }

    private List<Output> outputsOf(Expr function, String scalarName) {
        Callee callee = binder.callee(function);
        if (callee != null) {
            return Lists.map(callee.asTable(scalarName, binder.catalog()), it -> new Output(it.name(), it::type));
        }
        Supplier<List<Description.Field>> described = () -> binder.typing().columnsOf(function, scalarName);
        List<String> known = evidentColumns(function);
        List<String> names = known == null
                ? Lists.map(described.get(), Description.Field::name)
                : known.isEmpty() ? List.of(scalarName) : known;
        return Lists.generate(
                names.size(),
                i -> new Output(names.get(i), () -> described.get().get(i).type()));
    }

    /** The names of a function's columns, and none for a scalar, where they take no round trip to tell. */
    private @Nullable List<String> evidentColumns(Expr function) {
        if (!(function instanceof Expr.Call call)) {
            return null;
        }
        if (call.function().equals("unnest") && call.arguments().size() == 1) {
            Expr array = call.arguments().getFirst();
            SqlType type = binder.typing().evident(array);
            // A parameter with no declared type has the one that another use gave it.
            if (type == null
                    ? array instanceof Expr.Param
                    : BuiltinTypes.elementOf(type).isPresent()) {
                return List.of();
            }
        }
        return binder.catalog()
                .routine(Name.of(call.name()))
                .map(routine -> routine.meantBy(call.inputs().size()).columns())
                .orElse(null);
    }

    private One join(From.Join join, List<Scope.Item> preceding) {
        One left = bind(join.left(), preceding);
        One right = bind(join.right(), Lists.concat(preceding, left.items()));
        List<Scope.Item> both = beside(left.items(), right.items());
        List<Scope.Visible> columns = new ArrayList<>();
        List<Scope.Visible> others = Lists.concat(left.columns(), right.columns());
        List<Expr> conditions = new ArrayList<>();
        if (join.on() != null) {
            conditions.add(binder.in(outer.nested(both)).expr(join.on()));
        }
        for (String name : mergedNames(join, left, right)) {
            Scope.Visible first = only(left, name, "left");
            Scope.Visible second = only(right, name, "right");
            conditions.add(binder.resolve(Expr.Operator.of(first.value(), "=", second.value())));
            columns.add(merge(join.kind(), first, second));
            others.removeAll(List.of(first, second));
        }
        switch (join.kind()) {
            case LEFT -> binder.records().pad(right.items());
            case RIGHT -> binder.records().pad(left.items());
            case FULL -> binder.records().pad(both);
            case INNER -> {}
        }
        if (join.using() != null && join.using().alias() != null) {
            both = beside(both, List.of(new Scope.Item(join.using().alias(), null, null, List.copyOf(columns), false)));
        }
        columns.addAll(others);
        From bound = From.Join.on(join.kind(), left.from(), right.from(), Expr.Form.join(Syntax.AND, conditions));
        if (join.alias() != null) {
            return new One(
                    bound, new Scope.Item(join.alias().name(), null, null, Binder.rename(columns, join.alias()), true));
        }
        return new One(
                bound,
                Lists.concat(
                        Lists.map(both, Scope.Item::hidden), List.of(new Scope.Item(null, null, null, columns, true))));
    }

    private static List<String> mergedNames(From.Join join, One left, One right) {
        if (join.using() == null) {
            return List.of();
        }
        List<String> listed = join.using().columns();
        if (Set.copyOf(listed).size() < listed.size()) {
            throw new SqlException(SqlState.DUPLICATE_COLUMN, "a column name appears more than once in USING clause");
        }
        List<String> rightNames = Lists.map(right.columns(), Scope.Visible::name);
        return listed.isEmpty()
                ? left.columns().stream()
                        .map(Scope.Visible::name)
                        .filter(rightNames::contains)
                        .toList()
                : listed;
    }

    private static Scope.Visible only(One side, String name, String which) {
        List<Scope.Visible> found = side.columns().stream()
                .filter(column -> column.name().equals(name))
                .toList();
        if (found.size() == 1) {
            return found.getFirst();
        }
        throw found.isEmpty()
                ? new SqlException(
                        SqlState.UNDEFINED_COLUMN,
                        "column \"" + name + "\" specified in USING clause does not exist in " + which + " table")
                : new SqlException(
                        SqlState.AMBIGUOUS_COLUMN,
                        "common column name \"" + name + "\" appears more than once in " + which + " table");
    }

    /** A merged column has the sides' common type. An inner join takes it from a side that needs no conversion. */
    private Scope.Visible merge(From.Join.Kind kind, Scope.Visible left, Scope.Visible right) {
        if (kind == From.Join.Kind.FULL) {
            return new Scope.Visible(left.name(), Expr.Form.of(Syntax.COALESCE, left.value(), right.value()));
        }
        Typing typing = binder.typing();
        SqlType leftType = typing.of(left.value());
        SqlType rightType = typing.of(right.value());
        // From version 16, the lack of an operator is reported before that of a common type.
        if (!leftType.is(rightType) && Grammar.current().major() >= 16) {
            typing.of(Expr.Operator.of(left.value(), "=", right.value()));
        }
        SqlType common = typing.common(leftType, rightType);
        boolean takesRight = kind == From.Join.Kind.RIGHT
                || (kind == From.Join.Kind.INNER && !leftType.equals(common) && rightType.equals(common));
        Scope.Visible kept = takesRight ? right : left;
        return (takesRight ? rightType : leftType).equals(common)
                ? kept
                : new Scope.Visible(kept.name(), typing.cast(kept.value(), common));
    }
}
