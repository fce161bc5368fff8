package dev.blindfold.sql.write;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.error.SqlException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads a table before a write inside WITH changes it, for the rest of the statement. */
final class EarlierRows {
    /** The query for the rows, and the statement that reads them in place of the table. */
    record Read(Query query, Statement rest) {}

    private final Analysis analysis;
    private final Obstacle reason;

    EarlierRows(Analysis analysis, Obstacle reason) {
        this.analysis = analysis;
        this.reason = reason;
    }

    /** A table in the rest of a statement that may show the write's changes. */
    Optional<From.Table> readBy(Statement rest, Write write) {
        Relation written = analysis.bound().table(write.table());
        Trees.Inventory parts = Trees.inventory(rest);
        Fallout fallout = new Fallout(analysis, write);
        for (Expr expr : parts.expressions()) {
            if (expr instanceof Expr.Call call && fallout.isSeenBy(call)) {
                throw reason.refusal(
                        "The write inside WITH would run first, and %s() would see its changes or meet its triggers."
                                .formatted(call.function()));
            }
        }
        for (From.Leaf leaf : parts.leaves()) {
            if (!(leaf instanceof From.Table table) || table.isCte()) {
                continue;
            }
            Relation other = analysis.bound().table(table);
            Optional<Write> later = parts.writes().stream()
                    .filter(it -> it.table().equals(table))
                    .findFirst();
            boolean sharesRows = mayShareRows(other, written);
            if (later.isEmpty()) {
                if (sharesRows || fallout.changes(other.oid())) {
                    return Optional.of(table);
                }
            } else if (sharesRows && (later.get() instanceof Write.Merge || !canSkipRowsOf(write, table))) {
                throw refusal(table);
            } else if (fallout.meets(later.get())) {
                throw reason.refusal(
                        "The write inside WITH would run first, and its triggers or foreign keys would come to %s before the rest."
                                .formatted(table.relation().name()));
            }
        }
        return Optional.empty();
    }

    Read hold(Statement statement, From.Table table, Staging rows) {
        Relation relation = analysis.bound().table(table);
        Trees.Inventory parts = Trees.inventory(statement);
        Map<String, Integer> columns = new LinkedHashMap<>();
        for (Expr expr : parts.expressions()) {
            if (expr instanceof Expr.Star it && it.qualifier().contains(table.name())) {
                throw refusal(table);
            }
            if (expr instanceof Expr.Column it && it.alias().equals(table.name())) {
                Relation.Column column = relation.column(it.name()).orElseThrow(() -> refusal(table));
                columns.computeIfAbsent(it.name(), _ -> rows.stored(it, column));
            }
        }
        Query query = Query.of(
                Query.Select.of(rows.outputs(), List.of(table), Expr.Form.join(Syntax.AND, filters(parts, table))));
        From image = rows.image(table.name(), relation, columns, List.of(Pipeline.ROW), -1);
        Statement rest = new TreeMapper() {
            @Override
            public From from(From item) {
                return item instanceof From.Table it && it.name().equals(table.name()) ? image : super.from(item);
            }
        }.statement(statement);
        return new Read(query, rest);
    }

    /** The conditions of the table's query that read nothing else. */
    private List<Expr> filters(Trees.Inventory parts, From.Table table) {
        for (Query query : parts.queries()) {
            if (query.body() instanceof Query.Select select
                    && select.from().stream().anyMatch(item -> item.leaves().contains(table))) {
                if (!query.locks().isEmpty()) {
                    throw refusal(table);
                }
                return parts.padded().contains(table.name())
                        ? List.of()
                        : Expr.Form.parts(Syntax.AND, select.where()).stream()
                                .filter(it -> readsOnly(Trees.inventory(it), table))
                                .toList();
            }
        }
        return List.of();
    }

    private boolean readsOnly(Trees.Inventory condition, From.Table table) {
        return condition.freeAliases().equals(Set.of(table.name()))
                && condition.queries().isEmpty()
                && !analysis.effects().isVolatile(condition);
    }

    /** Whether a later write's table may have the rows of this one, and can leave them out by their addresses. */
    boolean canSkipRowsOf(Write write, From.Table later) {
        Relation written = analysis.bound().table(write.table());
        Relation target = analysis.bound().table(later);
        boolean onlyAdds = write instanceof Write.Insert it
                && (it.onConflict() == null || it.onConflict().assignments().isEmpty());
        return target.oid() == written.oid()
                || (onlyAdds && target.isTable() && written.isTable() && mayShareRows(target, written));
    }

    private boolean mayShareRows(Relation one, Relation other) {
        return one.oid() == other.oid() || mayShow(one, other) || mayShow(other, one);
    }

    /** A partition, or a table that inherits, has all the columns of its parent. */
    private boolean mayShow(Relation outer, Relation inner) {
        return outer.kind() == 'v'
                || ((outer.kind() == 'p' || analysis.writeFacts(outer).has(WriteFacts.Trait.CHILDREN))
                        && outer.columns().stream()
                                .allMatch(it -> inner.column(it.name()).isPresent()));
    }

    private SqlException refusal(From.Table table) {
        return reason.refusal("The write inside WITH would run first, and the rest would see its changes to "
                + table.relation().name() + ".");
    }
}
