package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Binds INSERT, UPDATE, DELETE and MERGE, and spells out the defaults that the database no longer knows. */
final class WriteBinder {
    private final Binder binder;

    WriteBinder(Binder binder) {
        this.binder = binder;
    }

    Write bind(Write written, Scope outer) {
        if (written instanceof Write.Merge && written.with().recursive()) {
            throw new SqlException(SqlState.SYNTAX_ERROR, "WITH RECURSIVE is not supported for MERGE statement");
        }
        QueryBinder.Ctes ctes = binder.queries().with(written.with(), outer);
        WriteTarget into = WriteTarget.of(binder, written);
        Write write = into.onTable(written);
        Scope.Item target = into.item();
        From.Table table = into.table();
        FromBinder.Items from = new FromBinder(binder, ctes.scope())
                .bindAll(
                        switch (write) {
                            case Write.Insert _ -> List.of();
                            case Write.Update it -> it.from();
                            case Write.Delete it -> it.using();
                            case Write.Merge it -> List.of(it.source());
                        });
        ExpressionBinder exprs = binder.in(ctes.scope().nested(FromBinder.beside(List.of(target), from.items())));
        List<Target> returning = new ReturningBinder(binder, ctes.scope()).bind(write, target, from.items());
        Write bound = switch (write) {
            case Write.Insert it -> insert(it, ctes, into, returning);
            case Write.Update it ->
                new Write.Update(
                        ctes.with(),
                        table,
                        updates(it.assignments(), into, exprs),
                        from.from(),
                        into.filter(exprs.optional(it.where())),
                        returning);
            case Write.Delete it ->
                new Write.Delete(ctes.with(), table, from.from(), into.filter(exprs.optional(it.where())), returning);
            case Write.Merge it -> {
                List<Write.When> clauses = Lists.map(
                        it.clauses(),
                        when -> when(
                                when,
                                into,
                                switch (when.matched()) {
                                    case MATCHED -> exprs;
                                    case NOT_MATCHED -> binder.in(ctes.scope().nested(from.items()));
                                    case NOT_MATCHED_BY_SOURCE ->
                                        binder.in(ctes.scope().nested(List.of(target)));
                                }));
                yield new Write.Merge(
                        ctes.with(), table, from.from().getFirst(), exprs.expr(it.on()), clauses, returning);
            }
        };
        Set<String> aliases = new HashSet<>(Scope.aliases(Lists.concat(List.of(table), from.from())));
        if (bound instanceof Write.Insert insert && insert.onConflict() != null) {
            aliases.add(insert.onConflict().excluded());
        }
        OuterAggregates.requireNone(binder, bound, aliases);
        return bound;
    }

    private Write insert(Write.Insert insert, QueryBinder.Ctes ctes, WriteTarget into, List<Target> returning) {
        Relation relation = into.relation();
        References.refuseHiddenDefaults(relation);
        Query source =
                Lists.ifPresent(insert.source(), query -> binder.queries().bind(query, ctes.scope()));
        int values = source == null ? 0 : source.names().size();
        List<Relation.Column> columns = columns(relation, into.inserted(insert, values), insert::stepsOf, values);
        if (source != null && !insert.steps().isEmpty()) {
            source = ofWholeColumns(insert, source, relation, binder.in(ctes.scope()));
            columns = columns.stream().distinct().toList();
        }
        List<Relation.Column> defaulted = omittedWithDefaults(relation, columns);
        List<Relation.Column> all = Lists.concat(columns, defaulted);
        if (source == null ? !defaulted.isEmpty() : insert.rows().isPresent()) {
            List<List<Expr>> rows = source == null ? List.of(List.of()) : ((Query.Rows) source.body()).rows();
            source = Query.of(new Query.Rows(Lists.map(
                    rows,
                    row -> Lists.generate(
                            all.size(),
                            i -> value(
                                    i < row.size() ? row.get(i) : Expr.Keyword.DEFAULT, relation, all.get(i), true)))));
        } else if (source != null && !defaulted.isEmpty()) {
            source = append(
                    source,
                    Lists.map(
                            defaulted,
                            column -> new Target(value(Expr.Keyword.DEFAULT, relation, column, true), column.name())));
        }
        Write.OnConflict onConflict =
                Lists.ifPresent(insert.onConflict(), clause -> onConflict(clause, ctes.scope(), into));
        return new Write.Insert(
                ctes.with(),
                into.table(),
                Lists.map(all, Relation.Column::name),
                insert.overriding(),
                source,
                onConflict,
                returning);
    }

    /** The bound source of an INSERT into elements or fields, with one output for each column. */
    private Query ofWholeColumns(Write.Insert insert, Query source, Relation relation, ExpressionBinder exprs) {
        List<List<Expr.Step>> steps = Lists.map(insert.steps(), exprs::steps);
        Function<List<Expr>, List<Write.Assignment>> whole = row -> new PartAssignments(binder, relation)
                .inserted(Lists.generate(
                        row.size(), i -> new Write.Assignment(insert.columns().get(i), steps.get(i), row.get(i))));
        if (insert.rows().isPresent()) {
            return Query.of(new Query.Rows(Lists.map(
                    ((Query.Rows) source.body()).rows(), row -> Lists.map(whole.apply(row), Write.Assignment::value))));
        }
        Enclosed rows = Enclosed.leavingOpen(binder, source);
        return rows.select(Lists.map(whole.apply(rows.values()), it -> new Target(it.value(), it.column())), null);
    }

    private Query append(Query source, List<Target> extra) {
        if (source.body() instanceof Query.Select select && select.distinctOn() == null) {
            return source.withBody(select.withTargets(Lists.concat(select.targets(), extra)));
        }
        Enclosed rows = Enclosed.of(binder, source);
        return rows.select(Lists.concat(rows.targets(), extra), null);
    }

    private static List<Relation.Column> columns(
            Relation relation, List<String> names, IntFunction<List<Expr.Step>> steps, int values) {
        List<Relation.Column> columns =
                names.isEmpty() ? relation.columns() : Lists.map(names, name -> column(relation, name));
        if (repeated(names, steps).isPresent()) {
            throw new SqlException(SqlState.DUPLICATE_COLUMN, "a column is specified more than once");
        }
        if (values > columns.size()) {
            throw new SqlException(SqlState.SYNTAX_ERROR, "INSERT has more expressions than target columns");
        }
        if (values < names.size()) {
            throw new SqlException(SqlState.SYNTAX_ERROR, "INSERT has more target columns than expressions");
        }
        return columns.subList(0, values);
    }

    /** A column that is assigned twice, other than part by part. */
    private static Optional<String> repeated(List<String> names, IntFunction<List<Expr.Step>> steps) {
        return IntStream.range(0, names.size())
                .filter(i -> steps.apply(i).isEmpty())
                .mapToObj(names::get)
                .filter(name -> names.indexOf(name) != names.lastIndexOf(name))
                .findFirst();
    }

    /** A view may show one column of its table twice, and only one of the two may be written. */
    private static List<Relation.Column> omittedWithDefaults(Relation relation, List<Relation.Column> given) {
        Set<EncryptedColumn> filled = new HashSet<>();
        given.stream().filter(column -> isFilledIn(relation, column)).forEach(column -> filled.add(column.encrypted()));
        return relation.columns().stream()
                .filter(column -> isFilledIn(relation, column) && filled.add(column.encrypted()))
                .toList();
    }

    /** Whether an INSERT takes the column's default and checks from the catalog. */
    private static boolean isFilledIn(Relation relation, Relation.Column column) {
        return column.encrypted() != null
                && Omission.needsValue(column.encrypted())
                && (relation.kind() != 'v' || relation.insertion().shown().containsKey(column.name()));
    }

    private static Relation.Column column(Relation relation, String name) {
        return relation.column(name)
                .orElseThrow(() -> new SqlException(
                        SqlState.UNDEFINED_COLUMN,
                        "column \"" + name + "\" of relation \""
                                + relation.name().name() + "\" does not exist"));
    }

    /** Replaces DEFAULT for an encrypted column with the expression that the catalog keeps. An UPDATE of a view does not see its table's. */
    private Expr value(Expr value, Relation relation, Relation.Column column, boolean inserting) {
        if (column.encrypted() == null) {
            return value;
        }
        if (!value.equals(Expr.Keyword.DEFAULT)) {
            return new CompositeValues(binder.catalog(), binder.typing()).typed(value, column.type());
        }
        String sql = column.encrypted().appliedDefault();
        boolean applies = inserting ? isFilledIn(relation, column) : relation.kind() != 'v';
        if (sql == null || !applies) {
            return Expr.Literal.NULL;
        }
        Expr written = ExpressionBuilder.parse(sql);
        return binder.expandsViews() ? SessionCalls.madeInDefault(written, binder.catalog()) : written;
    }

    private List<Write.Assignment> updates(List<Write.Assignment> written, WriteTarget into, ExpressionBinder exprs) {
        return new PartAssignments(binder, into.relation())
                .updated(
                        assignments(written, into.relation(), exprs, false),
                        into.table().name());
    }

    private List<Write.Assignment> assignments(
            List<Write.Assignment> assignments, Relation relation, ExpressionBinder exprs, boolean inserting) {
        List<Write.Assignment> bound = Lists.map(assignments, it -> {
            Relation.Column column = column(relation, it.column());
            Expr value = exprs.expr(it.value());
            return new Write.Assignment(
                    it.column(),
                    exprs.steps(it.steps()),
                    it.steps().isEmpty() ? value(value, relation, column, inserting) : value);
        });
        repeated(Lists.map(bound, Write.Assignment::column), i -> bound.get(i).steps())
                .ifPresent(column -> {
                    throw new SqlException(
                            SqlState.SYNTAX_ERROR, "multiple assignments to same column \"" + column + "\"");
                });
        return bound;
    }

    private Write.OnConflict onConflict(Write.OnConflict clause, Scope scope, WriteTarget into) {
        Relation relation = into.relation();
        Scope.Item target = into.item();
        String proposed = requireNonNull(
                binder.item(relation, From.Alias.of(Write.OnConflict.EXCLUDED)).alias());
        List<Scope.Visible> columns = WriteTarget.over(target, List.of(proposed));
        // The whole row of a view is made of its columns, like that of a join.
        Scope.Item excluded = into.isView()
                ? new Scope.Item(Write.OnConflict.EXCLUDED, null, null, columns, true)
                : new Scope.Item(Write.OnConflict.EXCLUDED, proposed, target.relation(), columns, true);
        if (into.isView()) {
            binder.noteWriteThroughView(proposed, List.of());
        }
        ExpressionBinder keys = binder.in(scope.nested(List.of(target)));
        ExpressionBinder exprs = binder.in(scope.nested(List.of(target, excluded)));
        return new Write.OnConflict(
                keys.exprs(clause.keys()),
                keys.optional(clause.keyFilter()),
                clause.constraint(),
                updates(clause.assignments(), into, exprs),
                Lists.ifPresent(
                        exprs.optional(clause.where()),
                        where -> into.isView()
                                ? where
                                : byColumn(
                                        where,
                                        relation,
                                        Set.of(proposed, into.table().name()))),
                proposed);
    }

    /** Spells out {@code t IS DISTINCT FROM excluded}, so that a plain column meets only its like. */
    private static Expr byColumn(Expr condition, Relation table, Set<String> aliases) {
        return new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return expr instanceof Expr.Form form
                                && (form.syntax() == Syntax.IS_DISTINCT_FROM
                                        || form.syntax() == Syntax.IS_NOT_DISTINCT_FROM)
                                && form.operands().stream()
                                        .allMatch(it -> bare(it) instanceof Expr.Star row
                                                && aliases.containsAll(row.qualifier()))
                        ? new Expr.Form(
                                form.syntax(), Lists.map(form.operands(), row -> columns((Expr.Star) bare(row))))
                        : super.expr(expr);
            }

            // Undoes Star.asValue.
            private Expr bare(Expr value) {
                List<Expr> inner = Expr.Form.parts(Syntax.COALESCE, value);
                return inner.size() == 1 ? inner.getFirst() : value;
            }

            private Expr columns(Expr.Star row) {
                return new Expr.Form(
                        Syntax.ROW,
                        Lists.map(
                                table.columns(),
                                it -> Expr.Column.of(row.qualifier().getFirst(), it.name())));
            }
        }.expr(condition);
    }

    private Write.When when(Write.When when, WriteTarget into, ExpressionBinder exprs) {
        Relation relation = into.relation();
        List<Write.Assignment> assignments = when.assignments();
        if (when.action() == Write.When.Action.INSERT) {
            List<String> names = assignments.stream()
                    .map(Write.Assignment::column)
                    .filter(name -> !name.isEmpty())
                    .toList();
            List<Relation.Column> columns =
                    columns(relation, names, i -> when.assignments().get(i).steps(), assignments.size());
            assignments = Lists.concat(
                    Lists.generate(
                            columns.size(),
                            i -> new Write.Assignment(
                                    columns.get(i).name(),
                                    when.assignments().get(i).steps(),
                                    when.assignments().get(i).value())),
                    Lists.map(
                            omittedWithDefaults(relation, columns),
                            column -> Write.Assignment.of(column.name(), Expr.Keyword.DEFAULT)));
        }
        return new Write.When(
                when.matched(),
                exprs.optional(when.condition()),
                when.action(),
                when.overriding(),
                when.action() == Write.When.Action.INSERT
                        ? new PartAssignments(binder, relation)
                                .inserted(assignments(assignments, relation, exprs, true))
                        : updates(assignments, into, exprs));
    }
}
