package dev.blindfold.sql.rel;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites expressions for the finishing query. Columns come from their fetches. A part that needs the database, such
 * as a subquery or a user's function, is computed there, as one more column of a fetch.
 */
class Localizer extends TreeMapper {
    private final Splitter splitter;
    private final List<Fetch> hosts;
    private final boolean rowForRow;

    /** How many conditional expressions enclose the one in hand. */
    private int conditionals;

    /** The hosts are the fetches whose rows, where the expression stands, are not padded by an outer join or grouped. */
    Localizer(Splitter splitter, List<Fetch> hosts) {
        this(splitter, hosts, false);
    }

    /** Row for row means that the expression is evaluated once for each row of the one host, or just once with none. */
    Localizer(Splitter splitter, List<Fetch> hosts, boolean rowForRow) {
        this.splitter = splitter;
        this.hosts = hosts;
        this.rowForRow = rowForRow;
    }

    @Override
    public Expr expr(Expr expr) {
        if (expr instanceof Expr.Column column) {
            Fetch home = splitter.homeOf(column.alias());
            return home == null ? column : home.column(column);
        }
        if (expr instanceof Expr.Star star) {
            return wholeRow(star);
        }
        Effects effects = splitter.analysis().effects();
        if (expr instanceof Expr.Call call
                && splitter.analysis().secrets().reason(call) != null
                && effects.needsDatabase(call)) {
            throw splitter.refusal("Function " + call.function()
                    + " may draw a random value, which the database would then know. Use gen_random_uuid().");
        }
        Expr hoisted = isWorthHoisting(expr) ? hoist(expr) : null;
        if (hoisted != null) {
            if (mayBeSkipped() && Trees.inventory(expr).expressions().stream().anyMatch(this::mayFail)) {
                splitter.noteEager();
            }
            // As a column it would no longer overrule the collations that it meets.
            return expr instanceof Expr.Collate it ? new Expr.Collate(hoisted, it.collation()) : hoisted;
        }
        if (effects.needsDatabase(expr)) {
            String what = expr instanceof Expr.Call call
                    ? "Function " + call.function()
                    : "A type or an operator of the statement";
            String why = expr instanceof Expr.Call call
                    ? effects.catalog()
                            .whyNotPortable(Name.of(call.name()))
                            .map(it -> " The " + it + ".")
                            .orElse("")
                    : "";
            throw splitter.refusal(what + " works only in the database, where this use of it cannot run." + why);
        }
        Expr spread = expr instanceof Expr.Subquery subquery ? spread(subquery) : null;
        if (spread != null) {
            return expr(spread);
        }
        int step = expr instanceof Expr.Form form
                        && (form.syntax().shape() == Syntax.Shape.CASE
                                || Set.of(Syntax.COALESCE, Syntax.AND, Syntax.OR)
                                        .contains(form.syntax()))
                ? 1
                : 0;
        conditionals += step;
        Expr local = super.expr(expr);
        conditionals -= step;
        return local;
    }

    private boolean mayBeSkipped() {
        return !rowForRow || conditionals > 0;
    }

    private boolean mayFail(Expr expr) {
        return expr instanceof Expr.Subquery
                || (splitter.analysis().effects().needsDatabase(expr)
                        && !Trees.children(expr).isEmpty());
    }

    @Override
    public Query query(Query query) {
        return splitter.branch(query);
    }

    private boolean isWorthHoisting(Expr expr) {
        Effects effects = splitter.analysis().effects();
        boolean keepsItsMeaning = !(expr instanceof Expr.Named)
                && !(expr instanceof Expr.Form form
                        && (form.syntax() == Syntax.ROW || form.syntax().isGroupingSet()));
        boolean readsUserType = Trees.children(expr).stream()
                .anyMatch(it -> it instanceof Expr.Column column
                        && splitter.analysis()
                                .bound()
                                .column(column)
                                .filter(found -> !effects.catalog().isPortable(found.type()))
                                .isPresent());
        return keepsItsMeaning
                && (readsUserType
                        || Trees.contains(
                                expr,
                                it -> it instanceof Expr.Subquery
                                        || effects.needsDatabase(it)
                                        || (it instanceof Expr.Call call
                                                && call.function().equals(Effects.HAS_WORDS))))
                && !Trees.contains(expr, effects::spansRows);
    }

    private @Nullable Expr hoist(Expr expr) {
        Trees.Inventory parts = Trees.inventory(expr);
        Set<String> free = parts.freeAliases();
        boolean changes = splitter.analysis().effects().isVolatile(parts);
        if (changes && mayBeSkipped()) {
            return null;
        }
        if (free.isEmpty() && (!changes || hosts.isEmpty())) {
            if (!splitter.needsDatabase(parts)
                    || !splitter.canRun(
                            Query.of(Query.Select.of(List.of(new Target(expr, "value")), List.of(), null)))) {
                return null;
            }
            boolean draws = Trees.contains(expr, splitter.analysis().effects()::drawsInSequence);
            Fetch once = draws ? splitter.fetchOfDraws() : splitter.fetchOnce();
            return Expr.Subquery.of(
                    Expr.Subquery.Use.SCALAR,
                    Query.of(Query.Select.of(
                            List.of(new Target(draws ? once.freshColumn(expr) : once.column(expr), "value")),
                            List.of(once.table()),
                            null)));
        }
        for (Fetch host : hosts) {
            if (host.aliases().containsAll(free) && splitter.canRun(host.selecting(List.of(expr)))) {
                return changes ? host.freshColumn(expr) : host.column(expr);
            }
        }
        return null;
    }

    /**
     * Turns {@code (SELECT f(sum(x)) FROM ...)} into {@code f((SELECT sum(x) FROM ...))}, so that the database can
     * run a correlated subquery, with its indexes, although it cannot apply {@code f}.
     */
    private @Nullable Expr spread(Expr.Subquery subquery) {
        Effects effects = splitter.analysis().effects();
        Query query = subquery.query();
        if (subquery.kind() != Expr.Subquery.Use.SCALAR
                || !(query.body() instanceof Query.Select select)
                || select.targets().size() != 1
                || !query.equals(Query.of(Query.Select.of(select.targets(), select.from(), select.where())))) {
            return null;
        }
        Expr output = select.targets().getFirst().value();
        Trees.Inventory parts = Trees.inventory(subquery);
        Set<String> own = Fetch.aliases(select.from());
        boolean aggregatesOwnRows = Trees.contains(output, effects::isAggregate)
                && !Trees.contains(
                        output,
                        it -> effects.spansRows(it)
                                && !(effects.isAggregate(it)
                                        && own.containsAll(Trees.inventory(it).freeAliases())));
        if (effects.isAggregate(output)
                || !aggregatesOwnRows
                || effects.isVolatile(parts)
                || parts.freeAliases().isEmpty()) {
            return null;
        }
        List<Expr> scalars = new ArrayList<>();
        Expr spread = new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                if (!effects.isAggregate(expr)) {
                    return expr instanceof Expr.Subquery ? expr : super.expr(expr);
                }
                scalars.add(Expr.Subquery.of(
                        Expr.Subquery.Use.SCALAR,
                        query.withBody(select.withTargets(List.of(new Target(expr, "value"))))));
                return scalars.getLast();
            }
        }.expr(output);
        boolean hosted = hosts.stream()
                .anyMatch(host ->
                        host.aliases().containsAll(parts.freeAliases()) && splitter.canRun(host.selecting(scalars)));
        return hosted && parts.freeAliases().containsAll(Trees.inventory(spread).freeAliases()) ? spread : null;
    }

    /** A fetched row is rebuilt as a record with the same field names. */
    private Expr wholeRow(Expr.Star star) {
        String alias = star.qualifier().getFirst();
        Fetch home = splitter.homeOf(alias);
        if (home == null) {
            return star.asValue();
        }
        Expr witness = Lists.ifPresent(splitter.witness(alias), home::column);
        return new WholeRows(splitter.analysis())
                .rebuild(star, home::column, Lists.ifPresent(witness, it -> Expr.Form.of(Syntax.IS_NOT_NULL, it)));
    }
}
