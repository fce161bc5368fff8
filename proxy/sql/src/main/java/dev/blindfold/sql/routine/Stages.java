package dev.blindfold.sql.routine;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.bind.Callee;
import dev.blindfold.sql.bind.Typing;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The stages of a plan that is being made, and the expressions by which its statement reads their results. */
final class Stages {
    private static final String KEY = "the key";

    private final Catalog catalog;
    private final Effects effects;
    private final List<SqlType> types;
    private final int parameters;
    private final List<CallPlan.Stage> stages = new ArrayList<>();
    private final Map<Integer, SideEffects> sideEffects = new HashMap<>();

    /** For each expression that stands for a row: its slot, if it has one, and its fields. */
    private final IdentityHashMap<Expr, Integer> slots = new IdentityHashMap<>();

    private final IdentityHashMap<Expr, Map<String, Expr>> fields = new IdentityHashMap<>();

    Stages(Catalog catalog, List<SqlType> parameters) {
        this.catalog = catalog;
        effects = new Effects(catalog);
        types = new ArrayList<>(parameters);
        this.parameters = parameters.size();
    }

    static Query select(List<Expr> values) {
        return Query.of(Query.Select.of(Lists.map(values, value -> new Target(value, "value")), List.of(), null));
    }

    CallPlan plan(CallPlan.Ending ending, Map<Integer, SqlType> rowTypes, CallSecrets secrets, Set<Name> displaced) {
        return new CallPlan(types, parameters, stages, ending, rowTypes, secrets, displaced);
    }

    int parameters() {
        return parameters;
    }

    SideEffects sideEffects(Callee callee) {
        return sideEffects.computeIfAbsent(callee.code().oid(), _ -> SideEffects.of(callee.code(), catalog));
    }

    /** With the columns of the call's definition list, if it has one. */
    Callee described(Callee callee, List<From.Definition> definitions) {
        boolean needsList =
                callee.code().result().is(Code.RECORD) && callee.columns().isEmpty();
        if (needsList == definitions.isEmpty()) {
            throw new SqlException(
                    SqlState.SYNTAX_ERROR,
                    "a column definition list is " + (needsList ? "required" : "only allowed")
                            + " for functions returning \"record\"");
        }
        return needsList
                ? new Callee(
                        callee.code(),
                        Lists.map(definitions, it -> new Callee.Column(it.name(), effects.type(it.type()))))
                : callee;
    }

    /** Adds a call that gives one value, and returns what stands for that. */
    Expr value(Callee callee, List<Expr> arguments, Occasions occasions) {
        if (occasions.rows() != null && !callee.columns().isEmpty()) {
            From.Derived rows = table(callee, arguments, occasions, false, null);
            return register(
                    subquery(rowOf(callee, rows), rows),
                    callee,
                    name -> subquery(Expr.Column.of(rows.name(), name), rows));
        }
        if (occasions.rows() != null) {
            CallPlan.Stage stage = add(callee, arguments, occasions, CallPlan.Form.LOOKUP, List.of(), false);
            Expr text = Expr.Operator.of(slot(stage.answers()), "->>", keyNumber(stage, arguments, occasions));
            return callee.code().result().is(Code.VOID)
                    ? text
                    : new Expr.Cast(text, Typing.nameOf(types.get(stage.whole()), catalog));
        }
        CallPlan.Stage stage = add(callee, arguments, occasions, CallPlan.Form.VALUE, callee.columns(), false);
        if (callee.columns().isEmpty()) {
            return slot(stage.whole());
        }
        List<String> names = Lists.map(callee.columns(), Callee.Column::name);
        Function<String, Expr> field = name -> slot(stage.column(names.indexOf(name)));
        Query one = Query.of(Query.Select.of(
                Lists.map(names, name -> new Target(field.apply(name), name)), List.of(), slot(stage.keys())));
        From.Derived rows = new From.Derived(one, false, new From.Alias(alias(), names));
        Expr row = register(subquery(rowOf(callee, rows), rows), callee, field);
        slots.put(row, stage.whole());
        return row;
    }

    /** Adds a call that gives rows, and returns them as an item of FROM. */
    From.Derived table(
            Callee callee, List<Expr> arguments, Occasions occasions, boolean ordinality, From.@Nullable Alias given) {
        List<Callee.Column> columns = Lists.concat(
                callee.asTable("value", catalog),
                ordinality ? List.of(new Callee.Column("ordinality", SqlType.BIGINT)) : List.of());
        CallPlan.Stage stage = add(callee, arguments, occasions, CallPlan.Form.TABLE, columns, ordinality);
        From.Alias alias = given != null ? given : new From.Alias(alias(), Lists.map(columns, Callee.Column::name));
        List<Callee.Column> named = Lists.generate(
                columns.size(),
                i -> new Callee.Column(alias.columns().get(i), columns.get(i).type()));
        if (occasions.rows() == null) {
            return new From.Derived(Carriers.query(named, stage.column(0), catalog), false, alias);
        }
        List<Callee.Column> keyed = Lists.concat(List.of(new Callee.Column(KEY, SqlType.INTEGER)), named);
        From.Derived all = new From.Derived(
                Carriers.query(keyed, stage.answers(), catalog),
                false,
                new From.Alias(alias() + " all", Lists.map(keyed, Callee.Column::name)));
        Query matching = Query.of(Query.Select.of(
                Lists.map(alias.columns(), name -> new Target(Expr.Column.of(all.name(), name), name)),
                List.of(all),
                Expr.Operator.of(Expr.Column.of(all.name(), KEY), "=", keyNumber(stage, arguments, occasions))));
        return new From.Derived(matching, true, alias);
    }

    /** Adds a call that gives rows and is made once, and returns a set-returning expression for each column. */
    List<Expr> sets(Callee callee, List<Expr> arguments, Occasions occasions) {
        return Target.values(((Query.Select)
                        table(callee, arguments, occasions, false, null).query().body())
                .targets());
    }

    /** What tells apart the rows of a table. Those of a view have nothing of the kind. */
    List<Expr> identity(From.Table table) {
        return catalog.relation(table.relation())
                        .filter(it -> it.kind() == 'r' || it.kind() == 'p')
                        .isPresent()
                ? List.of(Expr.Column.of(table.name(), "tableoid"), Expr.Column.of(table.name(), "ctid"))
                : List.of();
    }

    /** The value that each row of such an item is. */
    Expr rowOf(Callee callee, From.Derived rows) {
        return callee.columns().isEmpty()
                ? Expr.Column.of(
                        rows.name(), requireNonNull(rows.alias()).columns().getFirst())
                : register(
                        new Expr.Star(List.of(rows.name()), Position.NONE).asValue(),
                        callee,
                        name -> Expr.Column.of(rows.name(), name));
    }

    Expr field(Expr row, String name) {
        Expr field = fields.getOrDefault(row, Map.of()).get(name);
        if (field == null) {
            throw new SqlException(
                    SqlState.UNDEFINED_COLUMN, "could not identify column \"" + name + "\" in record data type");
        }
        return field;
    }

    /** Whatever is at hand without a query is taken as it is. */
    CallPlan.Computation computation(List<Expr> values, Predicate<Expr> varies) {
        List<Expr> computed = new ArrayList<>();
        List<Expr> varying = values.stream().filter(varies).toList();
        List<CallPlan.Operand> operands = Lists.map(
                values,
                value -> varies.test(value)
                        ? new CallPlan.Varying(1 + varying.indexOf(value))
                        : operand(value, computed));
        return new CallPlan.Computation(operands, computed.isEmpty() ? null : CallPlan.Piece.of(select(computed)));
    }

    private CallPlan.Operand operand(Expr value, List<Expr> computed) {
        if (slots.containsKey(value)) {
            return new CallPlan.Slot(slots.get(value));
        }
        return switch (value) {
            case Expr.Param it when !types.get(it.index()).isOpen() -> new CallPlan.Slot(it.index());
            case Expr.Literal it when it.kind() == Expr.Literal.Kind.STRING -> new CallPlan.Text(it.text());
            case Expr.Literal it when it.kind() == Expr.Literal.Kind.NULL -> new CallPlan.Text(null);
            case Expr.Form it
            when it.syntax() == Syntax.ROW ->
                new CallPlan.Fields(Lists.map(it.operands(), field -> operand(field, computed)));
            default -> {
                computed.add(value);
                yield new CallPlan.Computed(computed.size() - 1);
            }
        };
    }

    private CallPlan.Stage add(
            Callee callee,
            List<Expr> written,
            Occasions occasions,
            CallPlan.Form form,
            List<Callee.Column> columns,
            boolean ordinality) {
        List<Expr> arguments = Lists.generate(
                written.size(),
                i -> bare(written.get(i), callee.code().passed().get(i).type()));
        Query rows = occasions.rows();
        Predicate<Expr> varies = it -> rows != null && varies(it);
        CallPlan.Piece driver = rows == null
                ? null
                : CallPlan.Piece.of(rows.withBody(((Query.Select) rows.body())
                        .withTargets(Target.unnamed(Lists.concat(
                                List.of(key(written, occasions)),
                                arguments.stream().filter(varies).toList())))));
        Expr guard = rows == null ? occasions.condition() : null;
        CallPlan.Stage stage = new CallPlan.Stage(
                callee,
                guard == null ? null : computation(List.of(guard), _ -> false),
                computation(arguments, varies),
                driver,
                sideEffects(callee).hasEffects(),
                occasions.alone(),
                form,
                types.size(),
                columns,
                ordinality);
        types.add(Callee.base(callee.code().result(), catalog));
        types.add(form == CallPlan.Form.VALUE ? SqlType.BOOLEAN : CallPlan.JSONB);
        types.add(form == CallPlan.Form.TABLE ? Carriers.arrayFor(SqlType.INTEGER) : CallPlan.JSONB);
        columns.forEach(
                column -> types.add(form == CallPlan.Form.VALUE ? column.type() : Carriers.arrayFor(column.type())));
        stages.add(stage);
        return stage;
    }

    /** Passing converts a value to its argument's type, so a cast of one that is at hand needs no query. */
    private Expr bare(Expr argument, SqlType type) {
        Expr value =
                argument instanceof Expr.Cast cast && effects.type(cast.type()).equals(type) ? cast.value() : argument;
        if (value instanceof Expr.Param it && types.get(it.index()).isOpen()) {
            types.set(it.index(), type);
        }
        boolean atHand = value instanceof Expr.Param
                || (value instanceof Expr.Form form && form.syntax() == Syntax.ROW)
                || (value instanceof Expr.Literal it
                        && (it.kind() == Expr.Literal.Kind.STRING || it.kind() == Expr.Literal.Kind.NULL));
        return atHand ? value : argument;
    }

    private boolean varies(Expr argument) {
        Trees.Inventory parts = Trees.inventory(argument);
        return !parts.freeAliases().isEmpty()
                || Trees.contains(argument, effects::spansRows)
                || parts.leaves().stream().anyMatch(it -> it instanceof From.Table table && table.isCte());
    }

    private Expr key(List<Expr> arguments, Occasions occasions) {
        return new Expr.Cast(
                new Expr.Form(
                        Syntax.ROW,
                        Lists.concat(arguments.stream().filter(this::varies).toList(), occasions.identity())),
                TypeName.builtin("text"));
    }

    /** A key that the stage has not met is an error, since NULL would be a wrong answer. */
    private Expr keyNumber(CallPlan.Stage stage, List<Expr> arguments, Occasions occasions) {
        Expr text = Expr.Operator.of(slot(stage.keys()), "->>", key(arguments, occasions));
        if (arguments.stream().noneMatch(this::varies) && occasions.identity().isEmpty()) {
            // The database would evaluate a constant even where no row needs it.
            return new Expr.Cast(text, TypeName.builtin("int4"));
        }
        Expr number = new Expr.Cast(
                Expr.Form.of(Syntax.COALESCE, text, Expr.Literal.string(CallPlan.CHANGED)), TypeName.builtin("int4"));
        return occasions.early() && occasions.condition() != null
                ? Expr.Form.of(Syntax.CASE, occasions.condition(), number, Expr.Literal.NULL)
                : number;
    }

    private Expr register(Expr row, Callee callee, Function<String, Expr> field) {
        fields.put(
                row,
                callee.columns().stream()
                        .collect(Collectors.toMap(Callee.Column::name, it -> field.apply(it.name()), (one, _) -> one)));
        return row;
    }

    private String alias() {
        return "call " + stages.size();
    }

    private static Expr subquery(Expr value, From rows) {
        return Expr.Subquery.of(
                Expr.Subquery.Use.SCALAR,
                Query.of(Query.Select.of(List.of(new Target(value, "value")), List.of(rows), null)));
    }

    private static Expr slot(int index) {
        return new Expr.Param(index, Position.NONE);
    }
}
