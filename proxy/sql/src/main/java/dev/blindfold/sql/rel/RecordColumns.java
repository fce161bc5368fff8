package dev.blindfold.sql.rel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The derived columns that hold records of the binder's making, such as those of SEARCH and CYCLE. The trusted side cannot
 * read such a value from a fetch, so the database may make one only if it also runs all that reads it.
 */
final class RecordColumns {
    private final List<Expr> read;

    RecordColumns(Analysis analysis) {
        read = makesRecord(analysis.inventory())
                ? analysis.inventory().expressions().stream()
                        .filter(it -> it instanceof Expr.Column && isRecord(it, analysis.lineage(), new HashSet<>()))
                        .toList()
                : List.of();
    }

    boolean mayLeave(Query query) {
        if (read.isEmpty()) {
            return false;
        }
        Trees.Inventory parts = Trees.inventory(query);
        return makesRecord(parts) && !parts.expressions().containsAll(read);
    }

    private static boolean makesRecord(Trees.Inventory parts) {
        return parts.leaves().stream().anyMatch(RecordColumns::isRecord);
    }

    private static boolean isRecord(From item) {
        return item instanceof From.Derived it && requireNonNull(it.alias()).isRecord();
    }

    /** Or an array of them. */
    private static boolean isRecord(Expr value, Lineage lineage, Set<Expr> seen) {
        return switch (value) {
            case Expr.Column it ->
                seen.add(it) && lineage.of(it).stream().anyMatch(each -> isRecord(each, lineage, seen));
            case Expr.Form it
            when it.syntax() == Syntax.ARRAY -> it.operands().stream().anyMatch(each -> isRecord(each, lineage, seen));
            case Expr.Subquery it ->
                it.query().body() instanceof Query.Select select
                        && select.from().stream().anyMatch(RecordColumns::isRecord);
            default -> false;
        };
    }
}
