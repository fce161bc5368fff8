package dev.blindfold.sql.rel;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.scheme.Trigrams;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** What the rules need to know of an expression before they move, repeat or drop it. */
public record Facts(Analysis analysis) {
    private static final Set<String> COMPARISONS = Set.of("=", "<>", "<", "<=", ">", ">=");
    private static final String STORED_KINDS = "rpm";

    public static Trees.Inventory inventory(Rel rel) {
        return Trees.inventory(Lowering.query(rel));
    }

    public boolean isVolatile(Expr expr) {
        return analysis.effects().isVolatile(Trees.inventory(expr));
    }

    /** Whether it has a window function, or one that returns a set. */
    public boolean readsOtherRows(Expr expr) {
        Effects effects = analysis.effects();
        return Trees.contains(expr, it -> effects.spansRows(it) && !effects.isAggregate(it));
    }

    /** Whether evaluating it takes more than the row in hand: a subquery, or something that only the database has. */
    public boolean reachesOut(Expr expr) {
        return Trees.contains(
                expr,
                it -> it instanceof Expr.Subquery
                        || analysis.effects().needsDatabase(it)
                        || (it instanceof Expr.Call call && call.function().equals(Effects.HAS_WORDS)));
    }

    /** Whether the statement locks or writes rows, which may then be newer than its snapshot. */
    public boolean locksOrWrites() {
        return analysis.locksOrWrites();
    }

    /** Whether a second reading in the same statement must give the same. */
    public boolean isRepeatable(Trees.Inventory parts) {
        return !analysis.effects().isVolatile(parts)
                && (parts.queries().isEmpty() || !locksOrWrites())
                && parts.expressions().stream().noneMatch(analysis.effects()::spansRows)
                && parts.queries().stream()
                        .allMatch(query -> (query.limit().equals(Query.Limit.NONE)
                                        || (query.limit().withTies()
                                                && query.limit().offset() == null))
                                && query.body() instanceof Query.Select select
                                && select.distinctOn() == null
                                && select.groupBy().isEmpty())
                && parts.leaves().stream().allMatch(leaf -> leaf instanceof From.Derived || isStoredTable(leaf));
    }

    /** Whether no row can make a condition raise an error, or show itself to a user's function. */
    public boolean cannotFail(Expr expr) {
        return onlyCompares(expr, true);
    }

    /** Whether, besides, values that are equal all give the same outcome. */
    public boolean onlyCompares(Expr expr) {
        return onlyCompares(expr, false);
    }

    /** The table's column that an expression only renames, or several of one type and collation. */
    public Optional<Relation.Column> stored(Expr expr) {
        return stored(expr, new HashSet<>());
    }

    /** Whether any one of a column's equal values can stand for the others, as 1.5 cannot for 1.50. */
    public boolean hasOneSpelling(Expr expr) {
        return stored(expr)
                .filter(it -> Family.of(it.type()) != Family.OPAQUE
                        && !Family.hasManySpellings(it.type())
                        && (it.collation() == null
                                || "pg_catalog".equals(it.collation().schema())))
                .isPresent();
    }

    private boolean isStoredTable(From.Leaf leaf) {
        return leaf instanceof From.Table table
                && !table.isCte()
                && table.sample() == null
                && STORED_KINDS.indexOf(analysis.bound().table(table).kind()) >= 0;
    }

    private boolean onlyCompares(Expr expr, boolean orSpellings) {
        if (analysis.effects().isConstant(expr)) {
            return !isVolatile(expr) && !Trees.contains(expr, Expr.Collate.class::isInstance);
        }
        boolean harmless = switch (expr) {
            case Expr.Column _ -> true;
            case Expr.Form it -> it.syntax().isPredicate() || it.syntax() == Syntax.ROW;
            case Expr.Quantified it -> COMPARISONS.contains(Expr.Operator.symbolOf(it.operator()));
            case Expr.Operator it ->
                COMPARISONS.contains(it.symbol())
                        || (orSpellings
                                && Trigrams.isLike(it.symbol())
                                && analysis.effects().isConstant(it.operands().getLast()));
            case Expr.Call it ->
                orSpellings
                        && it.isSimple()
                        && Set.of("lower", "upper", Effects.HAS_WORDS).contains(it.function());
            case Expr.Cast it ->
                orSpellings && analysis.effects().type(it.type()).equals(SqlType.TEXT);
            default -> false;
        };
        return harmless && Trees.children(expr).stream().allMatch(child -> onlyCompares(child, orSpellings));
    }

    private Optional<Relation.Column> stored(Expr expr, Set<Expr> seen) {
        if (!(expr instanceof Expr.Column column) || !seen.add(column)) {
            return Optional.empty();
        }
        List<Optional<Relation.Column>> sources =
                Lists.map(analysis.lineage().of(column), source -> stored(source, seen));
        return analysis.bound()
                .column(column)
                .or(() -> sources.stream()
                        .reduce((one, other) -> one.filter(it -> other.isPresent()
                                && it.type().equals(other.get().type())
                                && Objects.equals(it.collation(), other.get().collation())))
                        .orElse(Optional.empty()));
    }
}
