package dev.blindfold.sql.tree;

import static dev.blindfold.sql.tree.Lists.ifPresent;
import static dev.blindfold.sql.tree.Lists.map;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Copies a tree, node by node. Subclasses override the nodes that they change or collect; leaves keep their identity. */
public class TreeMapper {
    public Statement statement(Statement statement) {
        return switch (statement) {
            case Query query -> query(query);
            case Write write -> write(write);
        };
    }

    public Expr expr(Expr expr) {
        return switch (expr) {
            case Expr.Column _, Expr.Star _, Expr.Ordinal _, Expr.Literal _, Expr.Param _, Expr.Keyword _ -> expr;
            case Expr.Cast it -> new Expr.Cast(expr(it.value()), it.type());
            case Expr.Collate it -> new Expr.Collate(expr(it.value()), it.collation());
            case Expr.Operator it -> new Expr.Operator(it.name(), exprs(it.operands()), it.at());
            case Expr.Quantified it -> new Expr.Quantified(expr(it.left()), it.operator(), it.all(), expr(it.array()));
            case Expr.Form it -> new Expr.Form(it.syntax(), exprs(it.operands()));
            case Expr.Call it ->
                new Expr.Call(
                        it.name(),
                        exprs(it.arguments()),
                        it.style(),
                        order(it.order()),
                        optional(it.filter()),
                        ifPresent(it.over(), this::window),
                        it.at());
            case Expr.Phrase it -> it.map(this::expr, type -> type);
            case Expr.JsonAggregate it ->
                new Expr.JsonAggregate((Expr.Call) expr(it.call()), it.formatted(), it.returning());
            case Expr.Named it -> new Expr.Named(it.name(), expr(it.value()));
            case Expr.Subquery it ->
                new Expr.Subquery(it.kind(), optional(it.left()), it.operator(), query(it.query()));
            case Expr.Path it -> new Expr.Path(expr(it.base()), steps(it.steps()));
        };
    }

    public Query query(Query query) {
        With with = with(query.with());
        Query.Body body = switch (query.body()) {
            case Query.Select it -> select(it);
            case Query.Rows it -> new Query.Rows(map(it.rows(), this::exprs));
            case Query.SetOperation it ->
                new Query.SetOperation(it.operator(), it.all(), query(it.left()), query(it.right()));
        };
        return new Query(with, body, order(query.order()), limit(query.limit()), query.locks());
    }

    public From from(From from) {
        return switch (from) {
            case From.Table it ->
                new From.Table(it.relation(), it.only(), it.alias(), ifPresent(it.sample(), this::sample), it.at());
            case From.Derived it -> new From.Derived(query(it.query()), it.lateral(), it.alias());
            case From.Functions it ->
                new From.Functions(exprs(it.calls()), it.ordinality(), it.alias(), it.definitions());
            case From.Join it ->
                new From.Join(it.kind(), from(it.left()), from(it.right()), optional(it.on()), it.using(), it.alias());
        };
    }

    public Write write(Write write) {
        With with = with(write.with());
        From.Table table = (From.Table) from(write.table());
        return switch (write) {
            case Write.Insert it ->
                new Write.Insert(
                        with,
                        table,
                        it.columns(),
                        map(it.steps(), this::steps),
                        it.overriding(),
                        ifPresent(it.source(), this::query),
                        ifPresent(it.onConflict(), this::onConflict),
                        targets(it.returning()));
            case Write.Update it -> {
                List<From> from = map(it.from(), this::from);
                yield new Write.Update(
                        with,
                        table,
                        assignments(it.assignments()),
                        from,
                        optional(it.where()),
                        targets(it.returning()));
            }
            case Write.Delete it ->
                new Write.Delete(
                        with, table, map(it.using(), this::from), optional(it.where()), targets(it.returning()));
            case Write.Merge it ->
                new Write.Merge(
                        with,
                        table,
                        from(it.source()),
                        expr(it.on()),
                        map(it.clauses(), this::when),
                        targets(it.returning()));
        };
    }

    public With with(With with) {
        return new With(
                with.recursive(),
                map(
                        with.ctes(),
                        cte -> new With.Cte(
                                cte.name(),
                                cte.columns(),
                                cte.materialized(),
                                statement(cte.body()),
                                cte.search(),
                                ifPresent(cte.cycle(), this::cycle))));
    }

    public Window window(Window window) {
        Window.Frame frame = ifPresent(
                window.frame(), it -> new Window.Frame(it.unit(), bound(it.start()), bound(it.end()), it.exclusion()));
        return new Window(window.base(), exprs(window.partition()), order(window.order()), frame);
    }

    public List<SortKey> order(List<SortKey> keys) {
        return map(keys, key -> key.with(expr(key.value())));
    }

    public final List<Expr> exprs(List<Expr> exprs) {
        return map(exprs, this::expr);
    }

    public final @Nullable Expr optional(@Nullable Expr expr) {
        return expr == null ? null : expr(expr);
    }

    public final List<Target> targets(List<Target> targets) {
        return map(targets, target -> target.with(expr(target.value())));
    }

    public final Query.Limit limit(Query.Limit limit) {
        return new Query.Limit(optional(limit.count()), optional(limit.offset()), limit.withTies());
    }

    public final List<Expr.Step> steps(List<Expr.Step> steps) {
        return map(
                steps,
                step -> new Expr.Step(step.field(), optional(step.lower()), optional(step.upper()), step.slice()));
    }

    public final From.Sample sample(From.Sample sample) {
        return new From.Sample(sample.method(), exprs(sample.arguments()), optional(sample.seed()));
    }

    private Query.Select select(Query.Select select) {
        List<From> from = map(select.from(), this::from);
        Map<String, Window> windows = new LinkedHashMap<>();
        select.windows().forEach((name, window) -> windows.put(name, window(window)));
        return new Query.Select(
                ifPresent(select.distinctOn(), this::exprs),
                targets(select.targets()),
                from,
                optional(select.where()),
                exprs(select.groupBy()),
                optional(select.having()),
                windows);
    }

    private With.Cycle cycle(With.Cycle it) {
        return new With.Cycle(it.keys(), it.mark(), expr(it.marked()), expr(it.unmarked()), it.path());
    }

    private Window.Bound bound(Window.Bound bound) {
        return new Window.Bound(optional(bound.offset()), bound.words());
    }

    private List<Write.Assignment> assignments(List<Write.Assignment> assignments) {
        return map(assignments, it -> new Write.Assignment(it.column(), steps(it.steps()), expr(it.value())));
    }

    private Write.OnConflict onConflict(Write.OnConflict it) {
        return new Write.OnConflict(
                exprs(it.keys()),
                optional(it.keyFilter()),
                it.constraint(),
                assignments(it.assignments()),
                optional(it.where()),
                it.excluded());
    }

    private Write.When when(Write.When it) {
        return new Write.When(
                it.matched(), optional(it.condition()), it.action(), it.overriding(), assignments(it.assignments()));
    }
}
