package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowPolicy;
import dev.blindfold.sql.catalog.StoredView;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Applies the row security of tables that have a policy which the database cannot run. Such a table is read through a
 * barrier, so that no condition of the statement's sees a hidden row, and a write to it gets a filter and checks.
 */
final class RowFilters extends TreeMapper {
    private static final String INFINITE_RECURSION = "42P17";

    private final Binder binder;
    private final Trees.Inventory whole;

    /** The tables whose policies are being bound. */
    private final Set<Integer> active;

    private Query.@Nullable Select select;
    private boolean locks;

    private RowFilters(Binder binder, Trees.Inventory whole, Set<Integer> active) {
        this.binder = binder;
        this.whole = whole;
        this.active = active;
    }

    static Statement applied(Binder binder, Statement bound) {
        if (binder.tables().values().stream()
                .allMatch(table -> binder.catalog().policies(table).isEmpty())) {
            return bound;
        }
        Map.copyOf(binder.checks())
                .forEach((alias, checks) -> binder.checks()
                        .put(
                                alias,
                                Lists.map(
                                        checks,
                                        check -> new RowCheck(
                                                new RowFilters(binder, Trees.inventory(check.condition()), Set.of())
                                                        .expr(check.condition()),
                                                check.sqlState(),
                                                check.message(),
                                                check.event()))));
        return new RowFilters(binder, Trees.inventory(bound), Set.of()).statement(bound);
    }

    @Override
    public Query query(Query query) {
        Query.Select outer = select;
        boolean outerLocks = locks;
        select = query.body() instanceof Query.Select it ? it : null;
        locks = !query.locks().isEmpty();
        boolean filtered = select != null
                && select.from().stream()
                        .flatMap(item -> item.leaves().stream())
                        .anyMatch(this::isFiltered);
        From.Table alone = lockedAlone();
        Query mapped = super.query(query);
        select = outer;
        locks = outerLocks;
        if (alone != null) {
            return withFilter(mapped, alone);
        }
        return filtered ? DependentKeys.added(mapped, binder::isAggregate) : mapped;
    }

    @Override
    public From from(From from) {
        if (!(from instanceof From.Table table && isFiltered(table))
                || table.equals(lockedAlone())
                || whole.writes().stream()
                        .anyMatch(write -> write.table().name().equals(table.name()))) {
            return super.from(from);
        }
        Relation relation = requireNonNull(binder.tables().get(table.name()));
        String row = requireNonNull(
                binder.item(relation, From.Alias.of(relation.name().name())).alias());
        List<Expr> conditions = new ArrayList<>(List.of(formula(relation, row, StoredView.Access.SELECT, false)));
        if (locks) {
            conditions.add(formula(relation, row, StoredView.Access.UPDATE, false));
        }
        harmless(select == null ? null : select.where(), table.name(), false)
                .forEach(it -> conditions.add(moved(it, table.name(), row)));
        List<String> used = usedColumns(table.name(), relation);
        Query.Select rows = Query.Select.of(
                Lists.map(used, name -> new Target(Expr.Column.of(row, name), name)),
                List.of(new From.Table(table.relation(), table.only(), From.Alias.of(row), table.sample(), table.at())),
                Expr.Form.join(Syntax.AND, conditions));
        binder.tables().remove(table.name());
        binder.noteExpansion(table.name(), relation);
        From.Alias alias = new From.Alias(table.name(), used);
        binder.columns(used, alias, i -> binder.typing().of(Expr.Column.of(row, used.get(i))));
        return new From.Derived(
                new Query(With.NONE, rows, List.of(), new Query.Limit(null, Expr.Literal.number(0), false), List.of()),
                false,
                alias);
    }

    @Override
    public Write write(Write write) {
        Query.Select outer = select;
        select = null;
        Write mapped = super.write(write);
        select = outer;
        if (!isFiltered(write.table())) {
            return mapped;
        }
        return switch (mapped) {
            case Write.Insert it -> {
                check(it, StoredView.Access.INSERT);
                Write.OnConflict clause = it.onConflict();
                yield clause == null || clause.assignments().isEmpty() ? it : upsert(it, clause);
            }
            case Write.Update it -> {
                check(it, StoredView.Access.UPDATE);
                yield new Write.Update(
                        it.with(),
                        it.table(),
                        it.assignments(),
                        it.from(),
                        filter(it, it.where(), StoredView.Access.UPDATE),
                        it.returning());
            }
            case Write.Delete it ->
                new Write.Delete(
                        it.with(),
                        it.table(),
                        it.using(),
                        filter(it, it.where(), StoredView.Access.DELETE),
                        it.returning());
            case Write.Merge it -> merge(it);
        };
    }

    private Write upsert(Write.Insert insert, Write.OnConflict clause) {
        check(insert, StoredView.Access.UPDATE);
        Expr demand = PolicyDemand.of(
                formulas(insert, StoredView.Access.UPDATE, false),
                "new",
                insert.table().relation().name());
        return new Write.Insert(
                insert.with(),
                insert.table(),
                insert.columns(),
                insert.overriding(),
                insert.source(),
                new Write.OnConflict(
                        clause.keys(),
                        clause.keyFilter(),
                        clause.constraint(),
                        clause.assignments(),
                        clause.where() == null ? demand : then(demand, clause.where()),
                        clause.excluded()),
                insert.returning());
    }

    /** A row that the role cannot see matches nothing. One that it can see and may not change is an error. */
    private Write merge(Write.Merge merge) {
        String row = merge.table().name();
        Relation table = requireNonNull(binder.tables().get(row));
        Supplier<Expr> shown = () -> formula(table, row, StoredView.Access.SELECT, false);
        Set<Write.When.Action> actions = Set.copyOf(Lists.map(merge.clauses(), Write.When::action));
        if (actions.contains(Write.When.Action.INSERT)) {
            check(merge, StoredView.Access.INSERT);
        }
        if (actions.contains(Write.When.Action.UPDATE)) {
            check(merge, StoredView.Access.UPDATE);
        }
        List<Write.When> clauses = Lists.map(merge.clauses(), when -> {
            Expr condition = when.condition();
            if (when.action() == Write.When.Action.UPDATE || when.action() == Write.When.Action.DELETE) {
                Expr allowed = formula(
                        table, row, StoredView.Access.valueOf(when.action().name()), false);
                condition = then(
                        condition,
                        PolicyDemand.of(allowed, "target", table.name().name()));
            }
            if (when.matched() == Write.When.Match.NOT_MATCHED_BY_SOURCE) {
                condition = condition == null ? shown.get() : then(shown.get(), condition);
            }
            return new Write.When(when.matched(), condition, when.action(), when.overriding(), when.assignments());
        });
        return new Write.Merge(
                merge.with(),
                merge.table(),
                merge.source(),
                filter(row, merge.on(), shown),
                clauses,
                merge.returning());
    }

    /** Unlike AND, it tests the second only if the first holds. */
    private static Expr then(@Nullable Expr first, Expr second) {
        return first == null ? second : Expr.Form.of(Syntax.CASE, first, second, Expr.Literal.FALSE);
    }

    /** The one table of a SELECT that locks rows. A subquery in its place could not be locked by the proxy. */
    private From.@Nullable Table lockedAlone() {
        return locks
                        && select != null
                        && select.from().size() == 1
                        && select.from().getFirst() instanceof From.Table table
                        && isFiltered(table)
                ? table
                : null;
    }

    private Query withFilter(Query query, From.Table locked) {
        Query.Select it = (Query.Select) query.body();
        String row = locked.name();
        Relation table = requireNonNull(binder.tables().get(row));
        Expr where = filter(
                row,
                it.where(),
                () -> Expr.Form.of(
                        Syntax.AND,
                        formula(table, row, StoredView.Access.SELECT, false),
                        formula(table, row, StoredView.Access.UPDATE, false)));
        return query.withBody(new Query.Select(
                it.distinctOn(), it.targets(), it.from(), where, it.groupBy(), it.having(), it.windows()));
    }

    private boolean isFiltered(From.Leaf leaf) {
        Relation table = binder.tables().get(leaf.name());
        return table != null && !binder.catalog().policies(table).isEmpty();
    }

    private Expr filter(Write write, @Nullable Expr where, StoredView.Access command) {
        return filter(write.table().name(), where, () -> formulas(write, command, false));
    }

    /** The policies are bound anew for each use, since their aliases have to be unique. */
    private static Expr filter(String row, @Nullable Expr where, Supplier<Expr> shown) {
        return where == null
                ? shown.get()
                : new Expr.Form(
                        Syntax.AND,
                        Lists.concat(harmless(where, row, true), List.of(shown.get(), then(shown.get(), where))));
    }

    private void check(Write write, StoredView.Access command) {
        binder.addChecks(
                write.table().name(),
                List.of(new RowCheck(
                        formulas(write, command, true),
                        SqlState.INSUFFICIENT_PRIVILEGE,
                        "new row violates row-level security policy for table \""
                                + write.table().relation().name() + "\"",
                        Trigger.Event.valueOf(command.name()))));
    }

    /** A write that reads its rows is under the policies for SELECT too. */
    private Expr formulas(Write write, StoredView.Access command, boolean ofNewRow) {
        String row = write.table().name();
        Relation table = requireNonNull(binder.tables().get(row));
        Expr own = formula(table, row, command, ofNewRow);
        boolean reads = write instanceof Write.Merge
                ? command != StoredView.Access.INSERT || !write.returning().isEmpty()
                : !usedColumns(row, table).isEmpty();
        return reads ? Expr.Form.of(Syntax.AND, own, formula(table, row, StoredView.Access.SELECT, false)) : own;
    }

    /** Some permissive policy, and every restrictive one. */
    private Expr formula(Relation table, String row, StoredView.Access command, boolean ofNewRow) {
        List<Expr> any = new ArrayList<>();
        List<Expr> all = new ArrayList<>();
        for (RowPolicy policy : binder.catalog().policies(table)) {
            RowPolicy.Condition condition = ofNewRow && policy.check() != null ? policy.check() : policy.using();
            if (condition != null && (policy.command() == null || policy.command() == command)) {
                (policy.permissive() ? any : all).add(bind(condition, table, row));
            }
        }
        all.addFirst(Objects.requireNonNullElse(Expr.Form.join(Syntax.OR, any), Expr.Literal.FALSE));
        return requireNonNull(Expr.Form.join(Syntax.AND, all));
    }

    private Expr bind(RowPolicy.Condition condition, Relation table, String row) {
        WrittenQuery written = WrittenQuery.parse(condition.query());
        written.references(binder.catalog());
        Query.Select query = (Query.Select) ((Query) written.tree()).body();
        From.Table from = (From.Table) query.from().getFirst();
        Scope.Item item = new Scope.Item(
                from.alias() == null ? table.name().name() : from.name(),
                row,
                table,
                Lists.map(
                        table.columns(),
                        column -> new Scope.Visible(column.name(), Expr.Column.of(row, column.name()))),
                true);
        Expr bound = binder.in(Scope.EMPTY.nested(List.of(item)))
                .expr(
                        condition.vouched()
                                ? SessionCalls.made(requireNonNull(query.where()), binder.catalog())
                                : requireNonNull(query.where()));
        Trees.Inventory parts = Trees.inventory(bound);
        if (!condition.vouched() && parts.expressions().stream().anyMatch(this::isSecret)) {
            throw SqlException.refusal(
                    "a policy of table " + table.name().name()
                            + " uses an encrypted column or a held setting, and was not made through the proxy",
                    "Drop it, and make it again through the proxy.");
        }
        if (parts.queries().isEmpty()) {
            return bound;
        }
        Set<Integer> inside = new HashSet<>(active);
        if (!inside.add(table.oid())) {
            throw new SqlException(
                    INFINITE_RECURSION,
                    "infinite recursion detected in policy for relation \""
                            + table.name().name() + "\"");
        }
        return new RowFilters(binder, parts, inside).expr(bound);
    }

    private boolean isSecret(Expr expr) {
        return switch (expr) {
            case Expr.Column it ->
                Optional.ofNullable(binder.tables().get(it.alias()))
                        .flatMap(table -> table.column(it.name()))
                        .map(Relation.Column::encrypted)
                        .isPresent();
            case Expr.Star it ->
                Optional.ofNullable(binder.tables().get(it.qualifier().getFirst()))
                        .filter(Relation::isEncrypted)
                        .isPresent();
            case Expr.Literal it -> it.at().offset() == Position.HELD.offset();
            default -> false;
        };
    }

    private List<String> usedColumns(String alias, Relation table) {
        Set<String> used = new LinkedHashSet<>();
        if (whole.expressions().stream()
                .anyMatch(it -> it instanceof Expr.Star row && row.qualifier().contains(alias))) {
            table.columns().forEach(column -> used.add(column.name()));
        }
        for (Expr expr : whole.expressions()) {
            if (expr instanceof Expr.Column column && column.alias().equals(alias)) {
                used.add(column.name());
            }
        }
        return List.copyOf(used);
    }

    /** The tests of a column for equality with a value. They cannot fail, so they may narrow the rows before the policies do. */
    private static List<Expr> harmless(@Nullable Expr where, String alias, boolean withJoins) {
        Predicate<Expr> own =
                it -> it instanceof Expr.Column column && column.alias().equals(alias);
        Predicate<Expr> value = it ->
                it instanceof Expr.Literal || it instanceof Expr.Param || (withJoins && it instanceof Expr.Column);
        return Expr.Form.parts(Syntax.AND, where).stream()
                .filter(part -> part instanceof Expr.Operator it
                        && it.symbol().equals("=")
                        && it.operands().stream().anyMatch(own)
                        && it.operands().stream().allMatch(own.or(value))
                        && it.operands().stream().anyMatch(value))
                .toList();
    }

    private static Expr moved(Expr test, String from, String to) {
        return new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return expr instanceof Expr.Column it && it.alias().equals(from)
                        ? Expr.Column.of(to, it.name())
                        : super.expr(expr);
            }
        }.expr(test);
    }
}
