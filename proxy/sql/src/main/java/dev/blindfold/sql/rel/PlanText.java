package dev.blindfold.sql.rel;

import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** A placed plan as lines: each node, the side that it runs on, and under it the labels that would move it. */
final class PlanText {
    private static final String TRUSTED = "trusted   ";
    private static final String DATABASE = "database  ";
    private static final String NEITHER = " ".repeat(TRUSTED.length());
    private static final int MOST_CHARACTERS = 160;

    private final Splitter splitter;
    private final PlacedPlan placed;
    private final Hints hints;
    private final List<String> lines = new ArrayList<>();
    private final List<String> given = new ArrayList<>();

    PlanText(Splitter splitter, Hints hints) {
        this.splitter = splitter;
        this.placed = splitter.placed();
        this.hints = hints;
        for (PlacedPlan.Root root : placed.roots()) {
            if (!root.title().isEmpty()) {
                add(TRUSTED, 0, root.title());
            }
            Rel plan = placed.planOf(root.block());
            trusted(plan, plan, root.title().isEmpty() ? 0 : 1);
        }
        for (With.Cte cte : splitter.remoteCtes().ctes()) {
            add(DATABASE, 0, "With " + cte.name());
            if (cte.body() instanceof Query body) {
                inDatabase(splitter.lift(body), 1);
            }
        }
    }

    List<String> lines() {
        return lines;
    }

    Optional<String> firstHint() {
        return given.stream().findFirst();
    }

    private void trusted(Rel node, Rel block, int depth) {
        if (node instanceof Rel.Fetched it) {
            add(
                    DATABASE,
                    depth,
                    "Fetch " + it.name()
                            + list(Lists.rest(Target.values(placed.fetch(it).targets()))));
            inDatabase(it.rows(), depth + 1);
            return;
        }
        add(TRUSTED, depth, describe(node));
        for (String hint : hints(node, block)) {
            lines.add(NEITHER + "  ".repeat(depth + 1) + "Hint: " + hint);
            given.add(hint);
        }
        for (Rel input : node.inputs()) {
            boolean otherBlock = node instanceof Rel.Derived || node instanceof Rel.SetOp;
            Rel plan = otherBlock ? placed.planOf(input) : input;
            trusted(plan, otherBlock ? plan : block, depth + 1);
        }
    }

    private void inDatabase(Rel node, int depth) {
        add(DATABASE, depth, describe(node));
        node.inputs().forEach(input -> inDatabase(input, depth + 1));
    }

    /** Only a node whose inputs are in the database can move there. A sort alone would save no row. */
    private List<String> hints(Rel node, Rel block) {
        Rel rows = Blocks.rows(block);
        if (node instanceof Rel.Join || (node instanceof Rel.Filter && !Blocks.isGrouped(node))) {
            return node.exprs().stream()
                    .flatMap(it -> forCondition(it).stream())
                    .distinct()
                    .toList();
        }
        if (!(rows instanceof Rel.Fetched fetched)) {
            return List.of();
        }
        Query trial = switch (node) {
            case Rel.Aggregate it
            when !fetched.rows().has(Rel.Aggregate.class) ->
                Lowering.selecting(
                        new Rel.Aggregate(fetched.rows(), Blocks.groupBy(block), it.calls()),
                        Lists.concat(Blocks.keys(block), it.calls()));
            case Rel.Limit _
            when !block.has(Rel.Aggregate.class)
                    && !block.has(Rel.Distinct.class)
                    && Blocks.outputs(block).stream().noneMatch(splitter.facts()::readsOtherRows) ->
                Lowering.query(new Rel.Sort(fetched.rows(), Blocks.order(block)));
            default -> null;
        };
        return trial == null || !isSelfContained(trial)
                ? List.of()
                : hints.forQuery(trial.withWith(splitter.remoteCtes())).stream().toList();
    }

    private Optional<String> forCondition(Expr condition) {
        Set<String> read = Trees.inventory(condition).freeAliases();
        List<Rel> sources = placed.fetched().stream()
                .filter(it -> !Collections.disjoint(it.aliases(), read))
                .map(it -> Blocks.joins(it.rows()))
                .distinct()
                .toList();
        Query trial = Lowering.query(Rel.filter(new Rel.Product(sources), List.of(condition)));
        return isSelfContained(trial)
                ? hints.forCondition(trial.withWith(splitter.remoteCtes()), condition)
                : Optional.empty();
    }

    private boolean isSelfContained(Query trial) {
        return splitter.readsOnlyDatabase(trial)
                && !splitter.analysis().effects().isVolatile(Trees.inventory(trial));
    }

    private static String describe(Rel node) {
        return switch (node) {
            case Rel.Scan(From.Table it) ->
                "Scan " + it.relation().name() + (it.name().equals(it.relation().name()) ? "" : " " + it.name());
            case Rel.Scan it -> "Call " + it.source().name();
            case Rel.Values _ -> "Values";
            case Rel.Derived it ->
                (it.lateral() ? "Lateral " : "Derived ") + it.alias().name();
            case Rel.SetOp it -> it.operator() + (it.all() ? " ALL" : "");
            case Rel.Product it -> it.factors().isEmpty() ? "One row" : "Join";
            case Rel.Join it -> "Join " + it.kind().name().toLowerCase(Locale.ROOT) + list(it.on());
            case Rel.Filter _, Rel.Narrow _ -> "Filter" + list(node.exprs());
            case Rel.Aggregate it -> "Aggregate" + list(it.groupBy());
            case Rel.Project it ->
                "Project: " + it.targets().stream().map(Target::name).collect(Collectors.joining(", "));
            case Rel.Distinct it -> "Distinct" + list(it.keys());
            case Rel.Sort _ -> "Sort" + list(node.exprs());
            case Rel.Limit _ -> "Limit" + list(node.exprs());
            case Rel.Lock _ -> "Lock";
            case Rel.Let _ -> "With";
            case Rel.Fetched it -> "Fetch " + it.name();
        };
    }

    private static String list(List<Expr> exprs) {
        return exprs.isEmpty() ? "" : ": " + String.join(", ", Lists.map(exprs, Printer::print));
    }

    private void add(String side, int depth, String text) {
        String cut = text.codePointCount(0, text.length()) > MOST_CHARACTERS
                ? text.substring(0, text.offsetByCodePoints(0, MOST_CHARACTERS)) + "..."
                : text;
        lines.add(side + "  ".repeat(depth) + cut);
    }
}
