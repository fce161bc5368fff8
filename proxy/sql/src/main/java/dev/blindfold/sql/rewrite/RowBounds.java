package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The most rows that a statement can return or write, as far as its lists and the tables' keys tell. */
final class RowBounds {
    static final long UNKNOWN = Integer.MAX_VALUE;

    private final Analysis analysis;

    RowBounds(Analysis analysis) {
        this.analysis = analysis;
    }

    long of(Statement statement) {
        return switch (statement) {
            case Query it -> ofQuery(it);
            case Write.Insert it -> it.source() == null ? 1 : ofQuery(it.source());
            case Write.Update it -> ofChanged(it.table(), it.from(), it.where());
            case Write.Delete it -> ofChanged(it.table(), it.using(), it.where());
            case Write.Merge it ->
                !Writes.has(it, Write.When.Match.NOT_MATCHED_BY_SOURCE)
                                && isPinned(it.table(), it.on(), List.of(it.source()))
                        ? ofItem(it.source())
                        : UNKNOWN;
        };
    }

    /** Whether the condition leaves at most one row of the table for each row of the other items. */
    boolean isPinned(From.Table table, @Nullable Expr condition, List<From> others) {
        if (Expr.Literal.FALSE.equals(condition)) {
            return true;
        }
        Set<String> given = new HashSet<>();
        others.forEach(item -> item.leaves().forEach(leaf -> given.add(leaf.name())));
        Set<String> pinned = new HashSet<>();
        for (Expr part : Expr.Form.parts(Syntax.AND, condition)) {
            for (List<Expr> sides : equated(part)) {
                if (sides.getFirst() instanceof Expr.Column column
                        && column.alias().equals(table.name())
                        && isGiven(sides.getLast(), given)) {
                    pinned.add(column.name());
                }
            }
        }
        Relation relation = analysis.bound().table(table);
        if (pinned.isEmpty() || !relation.isTable()) {
            return false;
        }
        if (pinned.containsAll(Set.of("tableoid", "ctid"))) {
            return true;
        }
        WriteFacts facts = analysis.writeFacts(relation);
        return (table.only() || !facts.has(WriteFacts.Trait.CHILDREN))
                && facts.keys().stream().anyMatch(pinned::containsAll);
    }

    boolean returnsSets(List<Expr> values) {
        Effects effects = analysis.effects();
        return values.stream()
                .anyMatch(value -> Trees.contains(
                        value,
                        it -> it instanceof Expr.Call call
                                && call.over() == null
                                && effects.spansRows(it)
                                && !effects.isAggregate(it)));
    }

    private static List<List<Expr>> equated(Expr test) {
        List<Expr> sides = switch (test) {
            case Expr.Operator it when it.symbol().equals("=") -> it.operands();
            case Expr.Form it when it.syntax() == Syntax.IN -> it.operands();
            default -> List.of();
        };
        return sides.size() == 2 ? List.of(sides, sides.reversed()) : List.of();
    }

    /** Another collation could take the key's distinct values for equal. */
    private boolean isGiven(Expr value, Set<String> aliases) {
        Trees.Inventory parts = Trees.inventory(value);
        return aliases.containsAll(parts.freeAliases())
                && !analysis.effects().isVolatile(parts)
                && parts.expressions().stream().noneMatch(Expr.Collate.class::isInstance);
    }

    private long ofChanged(From.Table table, List<From> others, @Nullable Expr where) {
        return isPinned(table, where, List.of()) ? 1 : isPinned(table, where, others) ? ofItems(others) : UNKNOWN;
    }

    private long ofQuery(Query query) {
        if (Expr.Literal.number(1).equals(query.limit().count())
                && !query.limit().withTies()) {
            return 1;
        }
        return switch (query.body()) {
            case Query.Rows it ->
                returnsSets(it.rows().getFirst()) ? UNKNOWN : it.rows().size();
            case Query.Select it
            when returnsSets(Target.values(it.targets()))
                    || returnsSets(
                            query.order().stream().map(key -> key.value()).toList())
                    || !it.groupBy().isEmpty() -> UNKNOWN;
            case Query.Select it
            when it.from().size() == 1 && it.from().getFirst() instanceof From.Table table && !table.isCte() ->
                ofChanged(table, List.of(), it.where());
            case Query.Select it -> ofItems(it.from());
            case Query.SetOperation _ -> UNKNOWN;
        };
    }

    private long ofItems(List<From> items) {
        return items.stream().mapToLong(this::ofItem).reduce(1, (a, b) -> Math.min(UNKNOWN, a * b));
    }

    private long ofItem(From item) {
        return switch (item) {
            case From.Derived it -> ofQuery(it.query());
            case From.Table it
            when it.isCte() ->
                analysis.inventory().ctes().stream()
                        .filter(cte -> cte.name().equals(it.relation().name()))
                        .mapToLong(cte -> of(cte.body()))
                        .findFirst()
                        .orElse(UNKNOWN);
            case From.Join it when it.kind() != From.Join.Kind.FULL -> ofItems(List.of(it.left(), it.right()));
            default -> UNKNOWN;
        };
    }
}
