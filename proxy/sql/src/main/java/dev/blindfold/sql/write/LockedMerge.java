package dev.blindfold.sql.write;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/**
 * Recasts a MERGE so that {@link Staging} can plan it. The new source joins each of the old one's rows to its match,
 * locks that, and chooses the clause. The lock is inside a lateral subquery, so a row that another transaction deletes
 * or changes meanwhile counts as unmatched, as it does in MERGE.
 */
public final class LockedMerge {
    private static final String TABLE = Facet.HIDDEN_PREFIX + "target";
    private static final String MATCH = Facet.HIDDEN_PREFIX + "match";

    /** The number of the clause that acts on a row, from 1, or 0 if none does. */
    private static final Expr.Column CHOICE = Expr.Column.of(Facet.HIDDEN_PREFIX + "choice", "clause");

    private final Write.Merge merge;
    private final Analysis analysis;
    private final Obstacle reason;
    private final Map<String, Expr.Column> matchColumns = new LinkedHashMap<>();

    private LockedMerge(Write.Merge merge, Analysis analysis, Obstacle reason) {
        this.merge = merge;
        this.analysis = analysis;
        this.reason = reason;
    }

    /** A statement with aliases of its own, so it needs a new analysis. */
    public static Bound of(Write.Merge merge, Analysis analysis, Obstacle reason) {
        if (analysis.inventory().writes().size() > 1 || merge.with().recursive()) {
            throw reason.refusal("A MERGE with RECURSIVE or a write inside WITH cannot be finished.");
        }
        if (merge.clauses().stream().anyMatch(when -> when.matched() == Write.When.Match.NOT_MATCHED_BY_SOURCE)) {
            throw reason.refusal("A MERGE with NOT MATCHED BY SOURCE cannot be finished.");
        }
        Map<String, Relation> tables = new HashMap<>(analysis.bound().tables());
        tables.put(TABLE, analysis.bound().table(merge.table()));
        return new Bound(new LockedMerge(merge, analysis, reason).recast(), tables);
    }

    /** Holds for the rows of the new source that some clause acts on. */
    static Expr anyClauseActs() {
        return Expr.Operator.of(CHOICE, ">", Expr.Literal.number(0));
    }

    private Write.Merge recast() {
        Expr address = new Expr.Form(
                Syntax.AND,
                Lists.map(
                        Staging.ADDRESS,
                        name -> Expr.Operator.of(Expr.Column.of(merge.table().name(), name), "=", ofMatch(name))));
        TreeMapper matched = replacingTarget(name -> {
            if (analysis.bound().table(merge.table()).column(name).isEmpty()) {
                throw reason.refusal("A MERGE whose clauses use a system column cannot be finished.");
            }
            return ofMatch(name);
        });
        Expr choice = Expr.Form.of(
                Syntax.CASE,
                Expr.Form.of(Syntax.IS_NULL, ofMatch(Staging.ADDRESS.getFirst())),
                firstThatHolds(Write.When.Match.NOT_MATCHED, matched),
                firstThatHolds(Write.When.Match.MATCHED, matched));
        List<Write.When> clauses = Lists.generate(merge.clauses().size(), i -> numbered(i, matched));
        From source = From.Join.on(
                From.Join.Kind.INNER,
                From.Join.on(From.Join.Kind.LEFT, merge.source(), lateral(MATCH, matches()), null),
                lateral(
                        CHOICE.alias(),
                        Query.of(Query.Select.of(List.of(new Target(choice, CHOICE.name())), List.of(), null))),
                null);
        return new Write.Merge(merge.with(), merge.table(), source, address, clauses, merge.returning());
    }

    private Expr firstThatHolds(Write.When.Match matched, TreeMapper columns) {
        List<Expr> operands = new ArrayList<>();
        for (int i = 0; i < merge.clauses().size(); i++) {
            Write.When when = merge.clauses().get(i);
            if (when.matched() == matched) {
                if (!operands.isEmpty() && operands.get(operands.size() - 2).equals(Expr.Literal.TRUE)) {
                    throw reason.refusal("A clause of the MERGE follows one that always acts.");
                }
                operands.add(Objects.requireNonNullElse(columns.optional(when.condition()), Expr.Literal.TRUE));
                operands.add(Expr.Literal.number(when.action() == Write.When.Action.NOTHING ? 0 : i + 1));
            }
        }
        operands.add(Expr.Literal.number(0));
        return operands.size() == 1 ? operands.getFirst() : new Expr.Form(Syntax.CASE, operands);
    }

    private Write.When numbered(int index, TreeMapper matched) {
        Write.When when = merge.clauses().get(index);
        return new Write.When(
                when.matched(),
                Expr.Operator.of(CHOICE, "=", Expr.Literal.number(index + 1)),
                when.action(),
                when.overriding(),
                Lists.map(
                        when.assignments(),
                        it -> Staging.staysInWrite(it, merge, analysis) ? it : it.with(matched.expr(it.value()))));
    }

    private Query matches() {
        From.Table table = new From.Table(
                merge.table().relation(),
                merge.table().only(),
                From.Alias.of(TABLE),
                null,
                merge.table().at());
        List<Target> columns = matchColumns.entrySet().stream()
                .map(it -> new Target(
                        Expr.Column.of(TABLE, it.getKey()), it.getValue().name()))
                .toList();
        Expr on = replacingTarget(name -> Expr.Column.of(TABLE, name)).expr(merge.on());
        List<Query.Lock> locks = has(Write.When.Action.DELETE) || has(Write.When.Action.UPDATE)
                ? List.of(
                        new Query.Lock(has(Write.When.Action.DELETE) ? "UPDATE" : "NO KEY UPDATE", List.of(TABLE), ""))
                : List.of();
        return new Query(With.NONE, Query.Select.of(columns, List.of(table), on), List.of(), Query.Limit.NONE, locks);
    }

    private boolean has(Write.When.Action action) {
        return merge.clauses().stream().anyMatch(when -> when.action() == action);
    }

    private Expr.Column ofMatch(String column) {
        return matchColumns.computeIfAbsent(column, _ -> Expr.Column.of(MATCH, "c" + matchColumns.size()));
    }

    private TreeMapper replacingTarget(Function<String, Expr> replacement) {
        String target = merge.table().name();
        return new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                if (expr instanceof Expr.Star star && star.qualifier().contains(target)) {
                    throw reason.refusal("A MERGE that uses its target's whole row cannot be finished.");
                }
                return expr instanceof Expr.Column column && column.alias().equals(target)
                        ? replacement.apply(column.name())
                        : super.expr(expr);
            }
        };
    }

    private static From lateral(String alias, Query query) {
        return new From.Derived(query, true, new From.Alias(alias, query.names()));
    }
}
