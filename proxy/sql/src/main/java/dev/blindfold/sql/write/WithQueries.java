package dev.blindfold.sql.write;

import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.rewrite.StagedTable;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Hands the WITH queries of a statement to the parts that it is run in. */
final class WithQueries {
    private WithQueries() {}

    /** The part, with those of the queries that it reads, directly or through others. */
    static Statement attach(With with, Statement part) {
        return replace(part, readBy(with, part).and(part.with()));
    }

    /** The same for a part that runs after another, which may be null, has read some of the queries already. */
    static Statement forSecondReader(
            With with, Statement part, @Nullable Statement first, Analysis analysis, Obstacle reason) {
        requireRepeatable(with, part, first, analysis, reason);
        return attach(with, part);
    }

    static void requireRepeatable(
            With with, Statement part, @Nullable Statement first, Analysis analysis, Obstacle reason) {
        Set<String> earlier =
                first == null ? Set.of() : names(readBy(with, replace(first, without(first.with(), names(with)))));
        for (With.Cte cte : readBy(with, part).ctes()) {
            Trees.Inventory parts = Trees.inventory(cte.body());
            boolean repeatable = !analysis.effects().isVolatile(parts)
                    && parts.queries().stream().allMatch(query -> query.locks().isEmpty());
            if (earlier.contains(cte.name()) && !repeatable) {
                throw reason.refusal("A WITH query that is volatile or locks rows would have to run twice.");
            }
        }
    }

    static With readBy(With with, Statement part) {
        Set<String> read = new HashSet<>();
        for (Deque<Statement> pending = new ArrayDeque<>(List.of(part)); !pending.isEmpty(); ) {
            for (From.Leaf leaf : Trees.inventory(pending.pop()).leaves()) {
                if (leaf instanceof From.Table table
                        && table.isCte()
                        && read.add(table.relation().name())) {
                    with.ctes().stream()
                            .filter(cte -> cte.name().equals(table.relation().name()))
                            .forEach(cte -> pending.add(cte.body()));
                }
            }
        }
        return new With(
                with.recursive(),
                with.ctes().stream().filter(cte -> read.contains(cte.name())).toList());
    }

    /** Whether a tree defines all the WITH queries that it reads. */
    static boolean hasAll(Trees.Inventory parts) {
        Set<String> defined = names(new With(false, parts.ctes()));
        return parts.leaves().stream()
                .noneMatch(leaf -> leaf instanceof From.Table it
                        && it.isCte()
                        && !StagedTable.is(it)
                        && !defined.contains(it.relation().name()));
    }

    static Statement replace(Statement statement, With with) {
        return switch (statement) {
            case Query it -> it.withWith(with);
            case Write it -> it.withReturning(with, it.returning());
        };
    }

    static With without(With with, Set<String> names) {
        return new With(
                with.recursive(),
                with.ctes().stream().filter(cte -> !names.contains(cte.name())).toList());
    }

    static Set<String> names(With with) {
        return with.ctes().stream().map(With.Cte::name).collect(Collectors.toSet());
    }
}
