package dev.blindfold.sql.write;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.rel.Finishing;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.rewrite.Rewriter;
import dev.blindfold.sql.rewrite.Unnesting;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * An upsert whose DO UPDATE has to be computed by the proxy, as two writes for each row of its VALUES. The first inserts
 * the row, or else locks the one in its way and notes its address in a setting. The second updates the row at that
 * address. So the database's own index decides what conflicts.
 */
public final class Upsert {
    /** Each row has a plan of its own. */
    private static final int MOST_ROWS = 1000;

    private static final List<SqlType> ADDRESS_TYPES = List.of(SqlType.of(26), SqlType.of(27));

    /** Both return the address of the row that they write, after the client's outputs. */
    public record Steps(Write.Insert insertOrLock, Write.Update update) {}

    private final Write.Insert insert;
    private final Write.OnConflict clause;
    private final Analysis analysis;
    private final Obstacle reason;
    private final List<Expr> address;
    private final Set<String> proposedColumns = new HashSet<>();

    private Upsert(Write.Insert insert, Analysis analysis, Obstacle reason) {
        this.insert = insert;
        this.analysis = analysis;
        this.reason = reason;
        clause = requireNonNull(insert.onConflict());
        address = Lists.map(Staging.ADDRESS, this::own);
    }

    /** The steps for each row. Empty unless the statement has such a DO UPDATE. */
    public static Optional<List<Steps>> of(Write write, Analysis analysis, Finishing finishing, Obstacle reason) {
        if (!(write instanceof Write.Insert insert)
                || insert.onConflict() == null
                || insert.onConflict().assignments().isEmpty()
                || Rewriter.canPlan(
                        analysis,
                        new Write.Insert(
                                insert.with(), insert.table(), List.of(), "", null, insert.onConflict(), List.of()))) {
            return Optional.empty();
        }
        return Optional.of(new Upsert(insert, analysis, reason).steps(finishing.describer()));
    }

    private List<Steps> steps(Describer describer) {
        Relation table = analysis.bound().table(insert.table());
        List<List<Expr>> rows = insert.rows().orElse(List.of());
        if (rows.isEmpty()
                || rows.size() > MOST_ROWS
                || !insert.with().ctes().isEmpty()
                || insert.overriding().equals("USER")
                || rows.getFirst().stream().anyMatch(value -> Trees.contains(value, analysis.effects()::spansRows))) {
            throw refusal("for up to " + MOST_ROWS + " rows of VALUES, with no WITH or OVERRIDING USER VALUE");
        }
        if (!table.isTable()) {
            throw refusal("for a table");
        }
        boolean several = rows.size() > 1;
        if (several && analysis.inventory().queries().size() > 1) {
            throw refusal("for one row, if the statement has a subquery");
        }
        List<Steps> steps = Lists.map(rows, row -> new Steps(insertOrLock(row), update(row)));
        describer
                .hindranceToSteps(table.oid(), new Describer.Steps(proposedColumns, changedColumns(), several))
                .ifPresent(hindrance -> {
                    throw refusal("in steps, and " + hindrance);
                });
        return steps;
    }

    /** Setting a key's column to the value that it conflicted on changes nothing. */
    private Set<String> changedColumns() {
        return clause.assignments().stream()
                .filter(it -> !(copiesProposed(it) && clause.keys().contains(own(it.column()))))
                .map(Write.Assignment::column)
                .collect(Collectors.toSet());
    }

    private Write.Insert insertOrLock(List<Expr> row) {
        Expr noted = Expr.Call.of(
                "pg_catalog",
                "set_config",
                Expr.Literal.string(Plan.Upsert.LOCKED),
                Expr.Call.of("pg_catalog", "concat", address.getFirst(), Expr.Literal.string(" "), address.getLast()),
                Expr.Literal.TRUE);
        // They are never made, but the database checks the right to make them.
        List<Write.Assignment> idle = clause.assignments().stream()
                .map(it -> Write.Assignment.of(
                        it.column(), it.value().equals(Expr.Keyword.DEFAULT) ? it.value() : own(it.column())))
                .distinct()
                .toList();
        return new Write.Insert(
                With.NONE,
                insert.table(),
                insert.columns(),
                insert.overriding(),
                Query.of(new Query.Rows(List.of(row))),
                new Write.OnConflict(
                        clause.keys(),
                        clause.keyFilter(),
                        clause.constraint(),
                        idle,
                        Expr.Form.of(Syntax.IS_NULL, noted),
                        clause.excluded()),
                returning());
    }

    private Write.Update update(List<Expr> row) {
        // Under EXPLAIN the setting is missing or empty.
        Expr noted = Expr.Form.of(
                Syntax.NULLIF,
                Expr.Call.of(
                        "pg_catalog", "current_setting", Expr.Literal.string(Plan.Upsert.LOCKED), Expr.Literal.TRUE),
                Expr.Literal.string(""));
        List<Expr> locked = Lists.generate(address.size(), i -> {
            Expr part = Expr.Call.of(
                    "pg_catalog", "split_part", noted, Expr.Literal.string(" "), Expr.Literal.number(i + 1));
            return Expr.Operator.of(address.get(i), "=", new Expr.Cast(part, Unnesting.nameOf(ADDRESS_TYPES.get(i))));
        });
        Proposed excluded = new Proposed(row);
        // A copied value takes the column's type from the assignment, which for a user's type no cast here could give.
        List<Write.Assignment> assignments = Lists.map(
                clause.assignments(),
                it -> copiesProposed(it)
                        ? it.with(excluded.constant(it.column()))
                        : new Write.Assignment(it.column(), excluded.steps(it.steps()), excluded.expr(it.value())));
        List<Expr> conditions = Lists.concat(locked, Expr.Form.parts(Syntax.AND, excluded.optional(clause.where())));
        return new Write.Update(
                With.NONE, insert.table(), assignments, List.of(), Expr.Form.join(Syntax.AND, conditions), returning());
    }

    private List<Target> returning() {
        return Lists.concat(insert.returning(), Lists.map(address, it -> new Target(it, "address")));
    }

    private boolean copiesProposed(Write.Assignment assignment) {
        return assignment.steps().isEmpty()
                && assignment.value().equals(Expr.Column.of(clause.excluded(), assignment.column()));
    }

    private Expr own(String column) {
        return Expr.Column.of(insert.table().name(), column);
    }

    private SqlException refusal(String condition) {
        return reason.refusal("ON CONFLICT DO UPDATE is computed by the proxy only " + condition + ".");
    }

    /** Replaces the columns of {@code excluded} with the values that a row proposes for them. */
    private final class Proposed extends TreeMapper {
        private final List<Expr> row;

        /** Whether the enclosing expression would become a constant, and so be evaluated even where it is not reached. */
        private boolean wouldFold;

        Proposed(List<Expr> row) {
            this.row = row;
        }

        @Override
        public Expr expr(Expr expr) {
            if (expr instanceof Expr.Star star && star.qualifier().contains(clause.excluded())) {
                throw refusal("if it does not use the proposed row as a whole");
            }
            if (expr instanceof Expr.Column column) {
                return column.alias().equals(clause.excluded()) ? asColumn(column.name()) : column;
            }
            boolean outer = wouldFold;
            wouldFold = Trees.inventory(expr).freeAliases().equals(Set.of(clause.excluded()));
            Expr mapped = super.expr(expr);
            wouldFold = outer;
            return mapped;
        }

        Expr constant(String column) {
            int index = insert.columns().indexOf(column);
            Expr value = index < 0 ? Expr.Keyword.DEFAULT : row.get(index);
            if (!analysis.effects().isConstant(value) || analysis.effects().isVolatile(Trees.inventory(value))) {
                throw refusal("if VALUES has a constant for column " + column);
            }
            proposedColumns.add(column);
            return value;
        }

        /** Like a column, a subquery is not folded, and its collation gives way to an explicit one. */
        private Expr asColumn(String name) {
            Expr constant = constant(name);
            Relation.Column column = analysis.bound().written(insert, name);
            Expr value = new Expr.Cast(constant, Unnesting.nameOf(column.type()));
            Name collation = column.collation();
            if (collation != null) {
                value = new Expr.Collate(
                        value, List.of(Objects.requireNonNullElse(collation.schema(), "pg_catalog"), collation.name()));
            }
            return collation == null && !wouldFold
                    ? value
                    : Expr.Subquery.of(
                            Expr.Subquery.Use.SCALAR,
                            Query.of(Query.Select.of(List.of(new Target(value, "value")), List.of(), null)));
        }
    }
}
