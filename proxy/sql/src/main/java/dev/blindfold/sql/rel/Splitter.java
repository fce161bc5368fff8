package dev.blindfold.sql.rel;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.rewrite.Rewriter;
import dev.blindfold.sql.rewrite.StagedTable;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Splits one query: collects the fetches, and returns the query that finishes them. */
final class Splitter {
    private final Analysis analysis;
    private final Obstacle reason;
    private final Consumer<Plan.Direct> validator;
    private final List<Fetch> fetches = new ArrayList<>();
    private final Map<String, Fetch> homes = new HashMap<>();
    private With remoteCtes = With.NONE;

    private int counter;
    private boolean eager;

    /** The validator has the database parse a statement, and throws its error. */
    Splitter(Analysis analysis, Obstacle reason, Consumer<Plan.Direct> validator) {
        this.validator = validator;
        this.analysis = analysis;
        this.reason = reason;
    }

    Query split(Query query) {
        List<With.Cte> local = new ArrayList<>();
        for (With.Cte cte : query.with().ctes()) {
            if (!moveToDatabase(cte, query.with().recursive())) {
                if (!(cte.body() instanceof Query body)) {
                    throw refusal("A write inside WITH cannot be finished outside the database.");
                }
                local.add(new With.Cte(cte.name(), cte.columns(), cte.materialized(), split(body)));
            }
        }
        With with = new With(query.with().recursive(), local);
        if (query.body() instanceof Query.Select select) {
            return new SelectSplitter(this, query, select).split().withWith(with);
        }
        Localizer exprs = new Localizer(this, List.of());
        Query.Body body = query.body() instanceof Query.SetOperation it
                ? new Query.SetOperation(it.operator(), it.all(), branch(it.left()), branch(it.right()))
                : new Query.Rows(Lists.map(((Query.Rows) query.body()).rows(), exprs::exprs));
        return new Query(with, body, query.order(), exprs.limit(query.limit()), List.of());
    }

    /** A query inside another, which is fetched whole if it can be. */
    Query branch(Query query) {
        Trees.Inventory parts = Trees.inventory(query);
        List<String> names = query.names();
        From.Alias alias = new From.Alias(
                Facet.HIDDEN_PREFIX + "whole" + fetches.size(), Lists.generate(names.size(), i -> "c" + i));
        List<From> from = List.of(new From.Derived(query, false, alias));
        // Inside a derived table an untyped literal would become text, where a set operation would have typed it.
        boolean untyped = query.body() instanceof Query.Select select
                && Target.values(select.targets()).stream().anyMatch(analysis.constants()::isOpen);
        if (untyped || !needsDatabase(parts) || !canRun(Query.of(Query.Select.of(List.of(), from, null)))) {
            return split(query);
        }
        Fetch fetch = fetch(from, List.of());
        List<Target> targets = Lists.generate(
                names.size(),
                i -> new Target(
                        fetch.column(
                                Expr.Column.of(alias.name(), alias.columns().get(i))),
                        names.get(i)));
        return Query.of(Query.Select.of(targets, List.of(fetch.table()), null));
    }

    Fetch fetch(List<From> from, List<Expr> conditions) {
        Fetch fetch = new Fetch(Facet.HIDDEN_PREFIX + "fetch" + fetches.size(), from, conditions);
        fetches.add(fetch);
        fetch.aliases().forEach(alias -> homes.put(alias, fetch));
        return fetch;
    }

    /** The fetch that has an alias's rows, if it is not local. */
    @Nullable
    Fetch homeOf(String alias) {
        return homes.get(alias);
    }

    /** A value that is NULL only where an outer join has left out the alias's whole row. Null if none can. */
    @Nullable
    Expr witness(String alias) {
        if (!analysis.inventory().padded().contains(alias)) {
            return null;
        }
        Relation relation = analysis.bound().tables().get(alias);
        // Only a column can stand in a query that is grouped by the table's key.
        if (relation != null && relation.isTable()) {
            return Expr.Column.of(alias, "tableoid");
        }
        Expr row = new Expr.Star(List.of(alias), Position.NONE);
        return Expr.Form.of(
                Syntax.CASE,
                Expr.Form.of(Syntax.IS_DISTINCT_FROM, row, Expr.Literal.NULL),
                Expr.Literal.TRUE,
                Expr.Literal.NULL);
    }

    /** Whether the database can run a query by itself, given the CTEs that have moved there. */
    boolean canRun(Query query) {
        Query whole = query.withWith(remoteCtes.and(query.with()));
        Trees.Inventory parts = Trees.inventory(whole);
        Set<String> ctes = parts.ctes().stream().map(With.Cte::name).collect(Collectors.toSet());
        if (!parts.freeAliases().isEmpty()
                || parts.leaves().stream()
                        .anyMatch(leaf -> leaf instanceof From.Table it
                                && it.isCte()
                                && !isRemote(it)
                                && !ctes.contains(it.relation().name()))) {
            return false;
        }
        return Rewriter.canPlan(analysis, whole);
    }

    /** Whether a tree has a table, or anything else that only the client's database knows. */
    boolean needsDatabase(Trees.Inventory parts) {
        return parts.leaves().stream().anyMatch(leaf -> leaf instanceof From.Table it && (!it.isCte() || isRemote(it)))
                || parts.leaves().stream()
                        .anyMatch(leaf -> leaf instanceof From.Functions it
                                && it.types().stream().anyMatch(analysis.effects()::needsDatabase))
                || parts.expressions().stream().anyMatch(analysis.effects()::needsDatabase);
    }

    boolean isRemote(From.Table cte) {
        return cte.equals(StagedTable.table())
                || remoteCtes.ctes().stream()
                        .anyMatch(it -> it.name().equals(cte.relation().name()));
    }

    void requireValid(Query query) {
        validator.accept(new Rewriter(analysis).plan(query));
    }

    /** A fetch now computes something that can fail, for rows that the finishing query may skip. */
    void noteEager() {
        eager = true;
    }

    boolean isEager() {
        return eager;
    }

    int newNumber() {
        return ++counter;
    }

    SqlException refusal(String why) {
        return reason.refusal(why);
    }

    Analysis analysis() {
        return analysis;
    }

    List<Fetch> fetches() {
        return fetches;
    }

    With remoteCtes() {
        return remoteCtes;
    }

    private boolean moveToDatabase(With.Cte cte, boolean recursive) {
        With with = new With(recursive, List.of(cte));
        boolean moves = needsDatabase(Trees.inventory(cte.body()))
                && canRun(Query.of(Query.Select.of(List.of(), List.of(), null)).withWith(with));
        remoteCtes = moves ? remoteCtes.and(with) : remoteCtes;
        return moves;
    }
}
