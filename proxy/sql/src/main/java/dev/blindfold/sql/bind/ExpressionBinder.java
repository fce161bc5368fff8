package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Window;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Binds the expressions of one clause. */
final class ExpressionBinder extends TreeMapper {
    private final Binder binder;
    private final Scope scope;
    private final Map<String, Window> windows;

    ExpressionBinder(Binder binder, Scope scope, Map<String, Window> windows) {
        this.binder = binder;
        this.scope = scope;
        this.windows = windows;
    }

    @Override
    public Expr expr(Expr expr) {
        return switch (expr) {
            case Expr.Column column -> column(column);
            case Expr.Star star -> wholeRow(item(star.qualifier(), star.at()), star.at());
            case Expr.Form it
            when it.operands().size() == 1
                    && it.operands().getFirst() instanceof Expr.Star star
                    && it.equals(star.asValue()) -> expr(star);
            case Expr.Form(var syntax, var operands)
            when syntax == Syntax.ROW -> new Expr.Form(syntax, Target.values(expand(Target.unnamed(operands))));
            case Expr.Path it -> path(it);
            case Expr.Call it
            when it.name().size() == 1
                    && it.arguments().size() == 1
                    && (it.arguments().getFirst() instanceof Expr.Column
                            || it.arguments().getFirst() instanceof Expr.Star) -> callOrField(it);
            case Expr.JsonAggregate it -> JsonAggregates.asCall((Expr.JsonAggregate) super.expr(it), binder.typing());
            case Expr.Param param
            when param.index() < 0 || param.index() >= Binder.MOST_PARAMETERS ->
                throw binder.errors()
                        .at(param.at(), SqlState.UNDEFINED_PARAMETER, "there is no parameter $" + (param.index() + 1));
            default -> binder.resolve(super.expr(expr));
        };
    }

    @Override
    public Query query(Query query) {
        return binder.queries().bind(query, scope);
    }

    @Override
    public Window window(Window window) {
        return super.window(inline(window, windows.size()));
    }

    /** Binds a select list: expands its stars and names every output. */
    List<Target> expand(List<Target> targets) {
        List<Target> bound = new ArrayList<>();
        for (Target target : targets) {
            if (target.value() instanceof Expr.Star star) {
                starred(star).forEach(column -> bound.add(new Target(column.value(), column.name())));
            } else if (target.value() instanceof Expr.Path path
                    && path.steps().getLast().equals(Expr.Step.EVERY_FIELD)) {
                bound.addAll(
                        fields(path.base(), path.steps().subList(0, path.steps().size() - 1)));
            } else {
                Expr value = expr(target.value());
                bound.add(new Target(
                        value, target.name() != null ? target.name() : ColumnNames.of(target.value(), value)));
            }
        }
        return bound;
    }

    /** {@code (value).*}, which computes the value once for each field, as in PostgreSQL. */
    private List<Target> fields(Expr base, List<Expr.Step> steps) {
        Scope.Item row = steps.isEmpty() ? rowNamedBy(base) : null;
        List<String> names = row != null
                ? Lists.map(binder.starred(row), Scope.Visible::name)
                : fieldsOf(expr(steps.isEmpty() ? base : new Expr.Path(base, steps)));
        return Lists.map(
                names,
                name -> new Target(
                        path(new Expr.Path(base, Lists.concat(steps, List.of(new Expr.Step(name, null, null, false))))),
                        name));
    }

    private List<String> fieldsOf(Expr value) {
        if (value instanceof Expr.Form row && row.syntax() == Syntax.ROW) {
            return Lists.generate(row.operands().size(), i -> "f" + (i + 1));
        }
        Callee callee = binder.callee(value);
        return callee != null && !callee.columns().isEmpty()
                ? Lists.map(callee.columns(), Callee.Column::name)
                : binder.typing().fieldsOf(value);
    }

    /** A field of a whole row is its column. */
    private Expr path(Expr.Path path) {
        if (path.steps().contains(Expr.Step.EVERY_FIELD)) {
            throw new SqlException(SqlState.FEATURE_NOT_SUPPORTED, "row expansion via \"*\" is not supported here");
        }
        Scope.Item row = rowNamedBy(path.base());
        String field = path.steps().getFirst().field();
        List<Scope.Visible> found = row == null || field == null ? List.of() : row.named(field);
        if (found.size() != 1) {
            Expr bound = super.expr(path);
            PopulatedRows.refuseOverRow(((Expr.Path) bound).base(), binder.tables());
            return bound;
        }
        Expr column = found.getFirst().value();
        return path.steps().size() == 1 ? column : new Expr.Path(column, steps(Lists.rest(path.steps())));
    }

    /** {@code field(row)} means {@code (row).field}, unless a function of that name takes the row. */
    private Expr callOrField(Expr.Call call) {
        String name = call.function();
        Expr argument = call.arguments().getFirst();
        Scope.Item row = rowNamedBy(argument);
        Optional<Routine> routine = binder.catalog().routine(new Name(null, name));
        boolean isField = row != null
                ? row.named(name).size() == 1
                        && routine.filter(it -> !it.builtin() || takesAnyRow(it))
                                .isEmpty()
                : routine.isEmpty() && isFieldOf(expr(argument), name);
        if (isField && call.isSimple()) {
            return path(new Expr.Path(argument, List.of(new Expr.Step(name, null, null, false))));
        }
        if (routine.isEmpty() && binder.catalog().type(Name.quote(name)).isEmpty()) {
            throw binder.errors().at(call.at(), SqlState.UNDEFINED_FUNCTION, "function " + name + " does not exist");
        }
        return binder.resolve(super.expr(call));
    }

    private boolean isFieldOf(Expr value, String name) {
        int type = binder.typing().of(value).oid();
        return new Coercions(binder.catalog().traits(Set.of(type))).traits(type).kind() == 'c'
                && binder.typing().fieldsOf(value).contains(name);
    }

    private static boolean takesAnyRow(Routine routine) {
        return routine.overloads().stream()
                .map(Overload::signature)
                .anyMatch(it ->
                        it.takes(1) && Coercions.takesAnyRow(it.parameters().getFirst()));
    }

    private Scope.@Nullable Item rowNamedBy(Expr written) {
        return switch (written) {
            case Expr.Star it -> item(it.qualifier(), it.at());
            case Expr.Column it
            when it.names().size() == 1
                    && scope.columns(it.name()).isEmpty()
                    && !scope.items(it.names()).isEmpty() -> item(it.names(), it.at());
            default -> null;
        };
    }

    private List<Scope.Visible> starred(Expr.Star star) {
        if (!star.qualifier().isEmpty()) {
            return binder.starred(item(star.qualifier(), star.at()));
        }
        if (scope.items().isEmpty()) {
            throw binder.errors()
                    .at(star.at(), SqlState.SYNTAX_ERROR, "SELECT * with no tables specified is not valid");
        }
        return scope.items().stream()
                .filter(Scope.Item::exposed)
                .flatMap(item -> binder.starred(item).stream())
                .toList();
    }

    private Expr column(Expr.Column column) {
        List<String> names = column.names();
        List<Scope.Visible> found = names.size() == 1
                ? scope.columns(column.name())
                : item(names.subList(0, names.size() - 1), column.at()).named(column.name());
        if (found.size() > 1) {
            throw binder.errors()
                    .at(
                            column.at(),
                            SqlState.AMBIGUOUS_COLUMN,
                            "column reference \"" + column.name() + "\" is ambiguous");
        }
        if (found.size() == 1) {
            Expr value = found.getFirst().value();
            return value instanceof Expr.Column bound ? new Expr.Column(bound.names(), column.at()) : value;
        }
        Scope.Item row = rowNamedBy(column);
        if (row != null) {
            return wholeRow(row, column.at());
        }
        Optional<Routine> routine =
                names.size() > 1 ? binder.catalog().routine(new Name(null, column.name())) : Optional.empty();
        if (routine.filter(it -> it.builtin()
                        ? takesAnyRow(it)
                        : it.overloads().stream().anyMatch(each -> each.trusted() != null))
                .isPresent()) {
            Expr whole = new Expr.Star(names.subList(0, names.size() - 1), column.at());
            return expr(new Expr.Call(
                    List.of(column.name()), List.of(whole), Expr.Call.Style.PLAIN, List.of(), null, null, column.at()));
        }
        if (routine.filter(it -> !it.builtin()).isPresent()) {
            throw SqlException.refusal(
                    "function " + column.name()
                            + " cannot be called as a column in a statement that uses an encrypted table",
                    "Write " + column.name() + "(" + names.get(names.size() - 2) + ").");
        }
        throw binder.errors().noColumn(column);
    }

    private Scope.Item item(List<String> qualifier, Position at) {
        List<Scope.Item> found = qualifier.isEmpty() ? List.of() : scope.items(qualifier);
        String name = qualifier.isEmpty() ? "" : qualifier.getLast();
        if (found.isEmpty()) {
            throw binder.errors()
                    .at(at, SqlState.UNDEFINED_TABLE, "missing FROM-clause entry for table \"" + name + "\"");
        }
        if (found.size() > 1) {
            throw binder.errors().at(at, SqlState.AMBIGUOUS_ALIAS, "table reference \"" + name + "\" is ambiguous");
        }
        return found.getFirst();
    }

    /**
     * A whole row carries its columns' names, so it is made anew where binding has not kept them. That of a relation has
     * the relation's names, whatever the alias calls them.
     */
    private Expr wholeRow(Scope.Item item, Position at) {
        List<String> names = item.relation() != null
                ? Lists.map(item.relation().columns(), Relation.Column::name)
                : Lists.map(item.columns(), Scope.Visible::name);
        boolean sameNames = item.alias() != null
                && Lists.map(item.columns(), Scope.Visible::value)
                        .equals(Lists.map(names, name -> Expr.Column.of(requireNonNull(item.alias()), name)));
        if (!sameNames && item.relation() == null && binder.records().canMake(item)) {
            return binder.records().of(item);
        }
        if (item.alias() == null || !sameNames || binder.standsForView(item.alias())) {
            throw SqlException.refusal(
                    "a whole-row reference to \"" + item.name()
                            + "\" is not supported in a statement that uses an encrypted table",
                    "List its columns.");
        }
        return new Expr.Star(List.of(item.alias()), at).asValue();
    }

    private Window inline(Window window, int depthLeft) {
        if (window.base() == null) {
            return window;
        }
        Window named = windows.get(window.base());
        if (named == null || depthLeft == 0) {
            throw new SqlException(SqlState.UNDEFINED_OBJECT, "window \"" + window.base() + "\" does not exist");
        }
        Window base = inline(named, depthLeft - 1);
        boolean adds = !window.order().isEmpty() || window.frame() != null;
        if (!window.partition().isEmpty()
                || (!window.order().isEmpty() && !base.order().isEmpty())
                || (adds && base.frame() != null)) {
            throw new SqlException("42P20", "cannot override a clause of window \"" + window.base() + "\"");
        }
        return new Window(
                null,
                base.partition(),
                Lists.concat(base.order(), window.order()),
                adds ? window.frame() : base.frame());
    }
}
