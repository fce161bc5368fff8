package dev.blindfold.sql.rel;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.rel.rule.Rule;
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

/** Splits one query, block by block: collects the fetches, and returns the query that finishes them. */
public final class Splitter {
    private final Analysis analysis;
    private final Obstacle reason;
    private final Consumer<Plan.Direct> validator;
    private final List<Fetch> fetches = new ArrayList<>();
    private final Map<String, Fetch> homes = new HashMap<>();
    private final Map<String, Rel.Fetched> sources = new HashMap<>();
    private final PlacedPlan placed = new PlacedPlan();
    private final RecordColumns records;
    private With remoteCtes = With.NONE;
    private @Nullable Fetch draws;
    private int counter;
    private boolean eager;

    /** The validator has the database parse a statement, and throws its error. */
    Splitter(Analysis analysis, Obstacle reason, Consumer<Plan.Direct> validator) {
        this.validator = validator;
        this.analysis = analysis;
        this.reason = reason;
        records = new RecordColumns(analysis);
    }

    Query split(Query query) {
        return split(placed.add("", lift(query)));
    }

    /** A subquery, which is fetched whole if it can be. */
    Query branch(Query query) {
        return branch(placed.add("Subquery", lift(query)));
    }

    /** A block inside another, which is fetched whole if it can be. */
    Query branch(Rel block) {
        Query query = Lowering.query(block);
        List<String> names = query.names();
        From.Alias alias =
                new From.Alias(Facet.HIDDEN_PREFIX + "whole" + counter, Lists.generate(names.size(), i -> "c" + i));
        Rel whole = new Rel.Derived(block, alias, false);
        // Inside a derived table an untyped literal would become text, where a set operation would have typed it.
        boolean untyped = query.body() instanceof Query.Select select
                && Target.values(select.targets()).stream().anyMatch(analysis.constants()::isOpen);
        if (untyped || !needsDatabase(Trees.inventory(query)) || !canRun(whole)) {
            return split(block);
        }
        analysis.lineage().define(new From.Derived(query, false, alias));
        List<Target> targets = Lists.generate(
                names.size(),
                i -> new Target(Expr.Column.of(alias.name(), alias.columns().get(i)), names.get(i)));
        return finish(block, new Rel.Project(fetched(whole), targets));
    }

    private Query split(Rel block) {
        Rel plan = apply(Rule.OVER_WITH, block);
        With with = With.NONE;
        if (plan instanceof Rel.Let let) {
            with = place(let.with());
            plan = let.input();
        }
        plan = Placement.place(apply(Rule.BEFORE_PLACEMENT, plan), this);
        return finish(block, apply(Rule.AFTER_PLACEMENT, plan)).withWith(with);
    }

    private Query finish(Rel block, Rel plan) {
        placed.put(block, plan);
        return new TrustedQuery(this, plan).build();
    }

    private Rel apply(List<Rule> rules, Rel block) {
        Rel plan = block;
        for (Rule rule : rules) {
            plan = rule.apply(plan, this);
        }
        return plan;
    }

    /** Moves to the database the WITH queries that it can run, and returns the others, split. */
    private With place(With with) {
        List<With.Cte> trusted = new ArrayList<>();
        for (With.Cte cte : with.ctes()) {
            With alone = new With(with.recursive(), List.of(cte));
            if (needsDatabase(Trees.inventory(cte.body())) && canRun(new Rel.Let(Rel.product(List.of()), alone))) {
                remoteCtes = remoteCtes.and(alone);
            } else if (cte.body() instanceof Query body) {
                Query split = split(placed.add("With " + cte.name(), lift(body)));
                trusted.add(new With.Cte(cte.name(), cte.columns(), cte.materialized(), split));
            } else {
                throw refusal("A write inside WITH cannot be finished outside the database.");
            }
        }
        return new With(with.recursive(), trusted);
    }

    /** Whether the block that is being planned is the query itself, and has no WITH query on the trusted side. */
    public boolean isOutermost() {
        return placed.isAtStart();
    }

    public Rel lift(Query query) {
        return new Lifting(analysis.effects()).query(query);
    }

    Rel.Fetched fetched(Rel rows) {
        return new Rel.Fetched(Facet.HIDDEN_PREFIX + "fetch" + counter++, rows, List.of());
    }

    /** Starts the fetch of a node, whose columns are still to come. */
    Fetch open(Rel.Fetched node) {
        Fetch fetch = new Fetch(node.name(), Lowering.query(node.rows()));
        node.computed().forEach(fetch::column);
        fetches.add(fetch);
        placed.put(fetch);
        for (String alias : node.aliases()) {
            homes.put(alias, fetch);
            sources.put(alias, node);
        }
        return fetch;
    }

    /** A fetch of one row, for values that belong to no table's. */
    Fetch fetchOnce() {
        return open((Rel.Fetched) placed.add("Once", fetched(Rel.product(List.of()))));
    }

    /** The same, for all the values of sequences. Columns are computed in order, and fetches are not. */
    Fetch fetchOfDraws() {
        if (draws == null) {
            draws = fetchOnce();
        }
        return draws;
    }

    /** The fetch that has an alias's rows, if it is not local. */
    @Nullable
    Fetch homeOf(String alias) {
        return homes.get(alias);
    }

    /** The node that fetches an alias's rows, if it is in a block that has been planned. */
    public Rel.@Nullable Fetched sourceOf(String alias) {
        return sources.get(alias);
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

    public boolean canRun(Rel rel) {
        return canRun(Lowering.query(rel));
    }

    /** Whether the database can run a query by itself, given the CTEs that have moved there. */
    public boolean canRun(Query query) {
        return readsOnlyDatabase(query)
                && !records.mayLeave(query)
                && Rewriter.canPlan(analysis, query.withWith(remoteCtes.and(query.with())));
    }

    /** Whether a query reads no outer query's row, and no WITH query of the trusted side. */
    boolean readsOnlyDatabase(Query query) {
        Trees.Inventory parts = Trees.inventory(query);
        Set<String> ctes = parts.ctes().stream().map(With.Cte::name).collect(Collectors.toSet());
        return parts.freeAliases().stream().allMatch(StagedTable::isCurrent)
                && parts.leaves().stream()
                        .noneMatch(leaf -> leaf instanceof From.Table it
                                && it.isCte()
                                && !isRemote(it)
                                && !ctes.contains(it.relation().name()));
    }

    /** Whether a tree has a table, or anything else that only the client's database knows. */
    boolean needsDatabase(Trees.Inventory parts) {
        return parts.leaves().stream().anyMatch(leaf -> leaf instanceof From.Table it && (!it.isCte() || isRemote(it)))
                || parts.leaves().stream()
                        .anyMatch(leaf -> leaf instanceof From.Functions it
                                && it.definitions().stream()
                                        .map(From.Definition::type)
                                        .anyMatch(analysis.effects()::needsDatabase))
                || parts.expressions().stream().anyMatch(analysis.effects()::needsDatabase);
    }

    boolean isRemote(From.Table cte) {
        return StagedTable.is(cte)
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

    SqlException refusal(String why) {
        return reason.refusal(why);
    }

    public Analysis analysis() {
        return analysis;
    }

    public Facts facts() {
        return new Facts(analysis);
    }

    List<Fetch> fetches() {
        return fetches;
    }

    With remoteCtes() {
        return remoteCtes;
    }

    PlacedPlan placed() {
        return placed;
    }
}
