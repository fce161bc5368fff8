package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.StoredView;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a write goes to. A view over encrypted columns gives way to its table, as it does in PostgreSQL's own rewriter.
 *
 * @param item the columns that the statement sees, as expressions over the table's
 * @param filters the conditions of the views on the way
 * @param barrier whether the statement's own condition must not see a row that those reject
 */
record WriteTarget(
        Relation relation,
        From.Table table,
        Scope.Item item,
        List<Expr> filters,
        boolean barrier,
        List<RowCheck> checks) {
    private static final String WITH_CHECK_OPTION_VIOLATION = "44000";

    static WriteTarget of(Binder binder, Write write) {
        WriteTarget target = of(binder, write, write.table(), false);
        if (target.isView()) {
            binder.noteWriteThroughView(target.table.name(), write instanceof Write.Delete ? List.of() : target.checks);
        }
        return target;
    }

    private static WriteTarget of(Binder binder, Write write, From.Table written, boolean checked) {
        Relation relation = binder.relation(written);
        From.Alias alias = Objects.requireNonNullElse(
                written.alias(), From.Alias.of(written.relation().name()));
        if (binder.expandsViews() && givesWay(binder, relation, write, checked)) {
            return binder.expansions()
                    .inside(relation, needs(write), () -> below(binder, write, relation, alias, checked));
        }
        if (checked && relation.kind() == 'v' && !(write instanceof Write.Delete)) {
            throw SqlException.refusal(
                    "a CASCADED CHECK OPTION on encrypted columns cannot take in the condition of view "
                            + relation.name().name(),
                    "Build the view on the table, or use LOCAL.");
        }
        Expansions.Opening opening = binder.expansions().opening(relation, written.only());
        if (opening != null && !opening.isOnlyOne()) {
            throw Expansions.ownersRights(opening.stub());
        }
        Relation target = opening == null ? relation : opening.stub();
        Scope.Item item = binder.item(target, alias);
        From.Table table = new From.Table(
                target.name(),
                written.only() && !(write instanceof Write.Insert),
                From.Alias.of(requireNonNull(item.alias())),
                null,
                written.at());
        return new WriteTarget(
                target,
                table,
                opening == null
                        ? item
                        : showing(item, opening.window().names(), Lists.map(item.columns(), Scope.Visible::value)),
                List.of(),
                false,
                List.of());
    }

    private static boolean givesWay(Binder binder, Relation relation, Write write, boolean checked) {
        StoredView view = relation.view();
        if (view == null) {
            return false;
        }
        if (view.expanded()) {
            if (write instanceof Write.Merge || !Collections.disjoint(view.intercepted(), needs(write))) {
                throw SqlException.refusal(
                        "view " + relation.name().name()
                                + " computes on encrypted columns, and cannot be written by MERGE or through its own trigger, rule or default",
                        "Write to its table.");
            }
            return true;
        }
        return !(write instanceof Write.Merge)
                && !binder.expansions().areThroughStub()
                && (checked || view.check() == StoredView.CheckOption.NONE || computes(write))
                && needs(write).stream().allMatch(view::isTransparentTo)
                && SimpleViews.isSimple(binder.expansions().queryOf(relation), binder.catalog());
    }

    /** Such a write may need the row pipeline, which is worth more than the database's own test of a CHECK OPTION. */
    private static boolean computes(Write write) {
        return write instanceof Write.Insert insert
                ? insert.onConflict() != null
                : write instanceof Write.Update update
                        && update.assignments().stream()
                                .anyMatch(it -> Trees.contains(it.value(), Expr.Column.class::isInstance));
    }

    private static WriteTarget below(Binder binder, Write write, Relation view, From.Alias alias, boolean checked) {
        StoredView stored = requireNonNull(view.view());
        Query query = binder.expansions().queryOf(view);
        if (!SimpleViews.isSimple(query, binder.catalog())) {
            throw new SqlException(
                    SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE,
                    "cannot " + verb(write) + " view \"" + view.name().name() + "\"");
        }
        Query.Select select = (Query.Select) query.body();
        WriteTarget inner = of(
                binder,
                write,
                (From.Table) select.from().getFirst(),
                checked || stored.check() == StoredView.CheckOption.CASCADED);
        ExpressionBinder exprs = binder.in(Scope.EMPTY.nested(List.of(inner.item)));
        List<Expr> filter = select.where() == null ? List.of() : List.of(exprs.expr(select.where()));
        List<RowCheck> own = Lists.map(
                checked || stored.check() != StoredView.CheckOption.NONE ? filter : List.<Expr>of(),
                condition -> new RowCheck(
                        condition,
                        WITH_CHECK_OPTION_VIOLATION,
                        "new row violates check option for view \""
                                + view.name().name() + "\""));
        return new WriteTarget(
                inner.relation,
                inner.table,
                showing(
                        new Scope.Item(alias.name(), inner.item.alias(), view, List.of(), true),
                        Binder.rename(Lists.map(view.columns(), Relation.Column::name), alias.name(), alias.columns()),
                        Target.values(exprs.expand(select.targets()))),
                Lists.concat(inner.filters, filter),
                inner.barrier || stored.barrier(),
                Lists.concat(inner.checks, own));
    }

    /** The unbound write, with the table's names for the columns that it assigns. */
    Write onTable(Write write) {
        if (!isView()) {
            return write;
        }
        return switch (write) {
            case Write.Insert it ->
                new Write.Insert(
                        it.with(),
                        it.table(),
                        Lists.map(it.columns(), name -> columnBehind(name, write)),
                        it.steps(),
                        it.overriding(),
                        it.source(),
                        Lists.ifPresent(
                                it.onConflict(),
                                clause -> new Write.OnConflict(
                                        clause.keys(),
                                        clause.keyFilter(),
                                        clause.constraint(),
                                        onTable(clause.assignments(), write),
                                        clause.where(),
                                        clause.excluded())),
                        it.returning());
            case Write.Update it ->
                new Write.Update(
                        it.with(), it.table(), onTable(it.assignments(), write), it.from(), it.where(), it.returning());
            case Write.Delete _, Write.Merge _ -> write;
        };
    }

    /** The table's columns that an INSERT fills with so many values. None means the first ones. */
    List<String> inserted(Write.Insert insert, int values) {
        return !isView() || !insert.columns().isEmpty()
                ? insert.columns()
                : item.columns().stream()
                        .limit(values)
                        .map(column -> columnBehind(column.name(), insert))
                        .toList();
    }

    /** The bound condition of an UPDATE or DELETE, on the rows that the views show. */
    @Nullable
    Expr filter(@Nullable Expr where) {
        Expr shown = Expr.Form.join(Syntax.AND, filters);
        if (shown == null || where == null) {
            return shown == null ? where : shown;
        }
        return Expr.Form.of(
                Syntax.AND, shown, barrier ? Expr.Form.of(Syntax.CASE, shown, where, Expr.Literal.FALSE) : where);
    }

    /** The columns that the statement sees, over another row of the table, such as {@code excluded}. */
    static List<Scope.Visible> over(Scope.Item target, List<String> row) {
        TreeMapper mover = new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return switch (expr) {
                    case Expr.Column it
                    when it.alias().equals(target.alias()) ->
                        new Expr.Column(Lists.concat(row, List.of(it.name())), Position.NONE);
                    case Expr.Star it
                    when it.qualifier().getFirst().equals(target.alias()) -> new Expr.Star(row, it.at());
                    default -> super.expr(expr);
                };
            }
        };
        return Lists.map(target.columns(), it -> new Scope.Visible(it.name(), mover.expr(it.value())));
    }

    boolean isView() {
        return !relation.equals(item.relation());
    }

    /** An UPDATE of a view does not see its table's defaults. */
    private List<Write.Assignment> onTable(List<Write.Assignment> assignments, Write write) {
        return Lists.map(
                assignments,
                it -> new Write.Assignment(
                        columnBehind(it.column(), write),
                        it.steps(),
                        it.steps().isEmpty() && it.value().equals(Expr.Keyword.DEFAULT)
                                ? Expr.Literal.NULL
                                : it.value()));
    }

    private String columnBehind(String name, Write write) {
        String view = requireNonNull(item.relation()).name().name();
        Expr value = item.named(name).stream()
                .findFirst()
                .orElseThrow(() -> new SqlException(
                        SqlState.UNDEFINED_COLUMN,
                        "column \"" + name + "\" of relation \"" + view + "\" does not exist"))
                .value();
        if (value instanceof Expr.Column column
                && relation.column(column.name()).isPresent()) {
            return column.name();
        }
        throw new SqlException(
                SqlState.FEATURE_NOT_SUPPORTED,
                "cannot " + verb(write) + " column \"" + name + "\" of view \"" + view + "\"");
    }

    private static Scope.Item showing(Scope.Item item, List<String> names, List<Expr> values) {
        return new Scope.Item(
                item.name(),
                item.alias(),
                item.relation(),
                Lists.generate(names.size(), i -> new Scope.Visible(names.get(i), values.get(i))),
                true);
    }

    /** Only the simplest INSERT is known not to read the view. */
    private static Set<StoredView.Access> needs(Write write) {
        return switch (write) {
            case Write.Insert it
            when it.onConflict() != null && !it.onConflict().assignments().isEmpty() ->
                EnumSet.of(StoredView.Access.SELECT, StoredView.Access.INSERT, StoredView.Access.UPDATE);
            case Write.Insert it when it.returning().isEmpty() -> EnumSet.of(StoredView.Access.INSERT);
            case Write.Insert _ -> EnumSet.of(StoredView.Access.SELECT, StoredView.Access.INSERT);
            case Write.Update _ -> EnumSet.of(StoredView.Access.SELECT, StoredView.Access.UPDATE);
            case Write.Delete _ -> EnumSet.of(StoredView.Access.SELECT, StoredView.Access.DELETE);
            case Write.Merge _ -> EnumSet.allOf(StoredView.Access.class);
        };
    }

    private static String verb(Write write) {
        return write instanceof Write.Insert ? "insert into" : write instanceof Write.Delete ? "delete from" : "update";
    }
}
