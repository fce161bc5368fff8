package dev.blindfold.sql.write;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Stages a MERGE. A query joins the source to the target and chooses each row's clause; only rows with one are locked. */
final class MergePlanner {
    private static final String WITNESS = Facet.HIDDEN_PREFIX + "source";

    private final RowPlanner rows;
    private final Write.Merge merge;

    MergePlanner(RowPlanner rows, Write.Merge merge) {
        this.rows = rows;
        this.merge = merge;
    }

    RowPlanner.Result plan() {
        boolean bySource = Writes.has(merge, Write.When.Match.NOT_MATCHED_BY_SOURCE);
        Expr found = requireNonNull(rows.address(false));
        Expr unmatched = Expr.Form.of(
                Syntax.IS_NULL,
                rows.own(LockPlanner.address(rows.analysis(), merge.table())
                        .orElseThrow()
                        .getFirst()));
        List<Expr> arms = new ArrayList<>(List.of(unmatched, firstThatHolds(Write.When.Match.NOT_MATCHED)));
        if (bySource) {
            arms.add(Expr.Form.of(Syntax.IS_NULL, Expr.Column.of(WITNESS, "present")));
            arms.add(firstThatHolds(Write.When.Match.NOT_MATCHED_BY_SOURCE));
        }
        arms.add(firstThatHolds(Write.When.Match.MATCHED));
        Expr choice = new Expr.Form(Syntax.CASE, arms);
        if (rows.analysis().effects().isVolatile(Trees.inventory(choice))) {
            throw rows.refusal("The condition of a clause would be tested more than once, so it cannot be volatile.");
        }
        List<Write.When> clauses = new ArrayList<>();
        for (int i = 0; i < merge.clauses().size(); i++) {
            Write.When when = merge.clauses().get(i);
            if (when.action() != Write.When.Action.NOTHING) {
                clauses.add(clause(when, Expr.Operator.of(choice, "=", Expr.Literal.number(i + 1))));
            }
        }
        if (clauses.isEmpty()) {
            clauses.add(new Write.When(Write.When.Match.MATCHED, null, Write.When.Action.NOTHING, "", List.of()));
        }
        Write rewritten =
                new Write.Merge(With.NONE, merge.table(), rows.rows().getFirst(), found, clauses, rows.returning());
        Query query = Query.of(Query.Select.of(
                        rows.staging().outputs(),
                        List.of(
                                bySource
                                        ? withUnmatchedTargets()
                                        : From.Join.on(
                                                joinKind(From.Join.Kind.LEFT, From.Join.Kind.INNER),
                                                merge.source(),
                                                merge.table(),
                                                merge.on())),
                        Expr.Operator.of(choice, ">", Expr.Literal.number(0))))
                .withWith(merge.with());
        LockPlanner locking = new LockPlanner(rows.analysis(), rows.finishing(), rows.reason());
        return rows.result(query, rows.load(query, it -> locking.planMerge(it, rows.lock())), rewritten, null, null);
    }

    /** The join is the one that PostgreSQL would make, so that its rows are likely to come in the same order. */
    private From.Join.Kind joinKind(From.Join.Kind keepingSource, From.Join.Kind otherwise) {
        return Writes.has(merge, Write.When.Match.NOT_MATCHED) ? keepingSource : otherwise;
    }

    /** A constant beside the source shows whether a row has one. */
    private From withUnmatchedTargets() {
        Query one = Query.of(Query.Select.of(List.of(new Target(Expr.Literal.TRUE, "present")), List.of(), null));
        From witness = new From.Derived(one, false, new From.Alias(WITNESS, one.names()));
        return From.Join.on(
                joinKind(From.Join.Kind.FULL, From.Join.Kind.RIGHT),
                From.Join.on(From.Join.Kind.INNER, merge.source(), witness, null),
                merge.table(),
                merge.on());
    }

    /** The number of the clause that acts on a row, from 1, or 0 if none does. */
    private Expr firstThatHolds(Write.When.Match matched) {
        List<Expr> operands = new ArrayList<>();
        boolean always = false;
        for (int i = 0; i < merge.clauses().size(); i++) {
            Write.When when = merge.clauses().get(i);
            if (when.matched() == matched) {
                if (always) {
                    throw new SqlException(
                            SqlState.SYNTAX_ERROR, "unreachable WHEN clause specified after unconditional WHEN clause");
                }
                always = when.condition() == null;
                operands.add(Objects.requireNonNullElse(when.condition(), Expr.Literal.TRUE));
                operands.add(Expr.Literal.number(when.action() == Write.When.Action.NOTHING ? 0 : i + 1));
            }
        }
        operands.add(Expr.Literal.number(0));
        return operands.size() == 1 ? operands.getFirst() : new Expr.Form(Syntax.CASE, operands);
    }

    private Write.When clause(Write.When when, Expr chosen) {
        boolean updates = when.action() == Write.When.Action.UPDATE;
        ChangePlanner change =
                rows.change(Trigger.Event.valueOf(when.action().name()), updates ? when.assignments() : List.of());
        Expr acts = change.onlyIf(chosen);
        String overriding = when.overriding();
        if (updates) {
            change.update(when.assignments(), rows::staysInUpdate);
        } else if (when.action() == Write.When.Action.INSERT) {
            when.assignments().forEach(it -> change.insert(it, rows::staysInUpdate));
            overriding = change.endInsert(overriding);
        } else {
            change.delete();
        }
        // The staged rows are the write's source, and have each row that is changed.
        Write.When.Match match =
                when.matched() == Write.When.Match.NOT_MATCHED ? when.matched() : Write.When.Match.MATCHED;
        return new Write.When(match, acts, when.action(), overriding, change.assignments());
    }
}
