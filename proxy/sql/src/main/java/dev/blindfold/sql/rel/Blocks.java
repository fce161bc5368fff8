package dev.blindfold.sql.rel;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Questions about one block of a plan. */
public final class Blocks {
    private Blocks() {}

    /** The joins and filters under a block's grouping and outputs. */
    public static Rel rows(Rel block) {
        Rel.Aggregate aggregate = block.first(Rel.Aggregate.class);
        Rel.Project project = block.first(Rel.Project.class);
        return aggregate != null ? aggregate.input() : project != null ? project.input() : below(block);
    }

    /** The joins alone, without the filter above them. */
    public static Rel joins(Rel rel) {
        return rel instanceof Rel.Unary it ? joins(it.input()) : rel;
    }

    /** Whether the node's rows are groups. */
    public static boolean isGrouped(Rel node) {
        return node instanceof Rel.Aggregate || (node instanceof Rel.Filter it && isGrouped(it.input()));
    }

    /** What is evaluated for each row of the result: outputs, and keys to sort and tell rows apart by. */
    public static List<Expr> outputs(Rel block) {
        return block.nodes().stream()
                .filter(it -> it instanceof Rel.Project || it instanceof Rel.Sort || it instanceof Rel.Distinct)
                .flatMap(it -> it.exprs().stream())
                .toList();
    }

    /** A key with outputs in the place of its ordinals. */
    public static Expr resolve(Rel block, Expr key) {
        if (key instanceof Expr.Form form && form.syntax().isGroupingSet()) {
            return new Expr.Form(form.syntax(), Lists.map(form.operands(), part -> resolve(block, part)));
        }
        Rel.Project project = block.first(Rel.Project.class);
        return key instanceof Expr.Ordinal(int index) && project != null
                ? project.targets().get(index).value()
                : key;
    }

    /** The keys of ORDER BY, resolved. */
    public static List<SortKey> order(Rel block) {
        Rel.Sort sort = block.first(Rel.Sort.class);
        return sort == null ? List.of() : Lists.map(sort.keys(), key -> key.with(resolve(block, key.value())));
    }

    /** The items of GROUP BY, resolved. */
    public static List<Expr> groupBy(Rel block) {
        Rel.Aggregate aggregate = block.first(Rel.Aggregate.class);
        return aggregate == null ? List.of() : Lists.map(aggregate.groupBy(), key -> resolve(block, key));
    }

    /** The keys of all its grouping sets. */
    public static List<Expr> keys(Rel block) {
        return outermost(groupBy(block), it -> !isGroupingSet(it));
    }

    public static boolean isGroupingSet(Expr expr) {
        return expr instanceof Expr.Form form && form.syntax().isGroupingSet();
    }

    /** The outermost expressions that pass the test, not looking into subqueries. */
    public static List<Expr> outermost(List<Expr> exprs, Predicate<Expr> test) {
        List<Expr> found = new ArrayList<>();
        exprs.forEach(expr -> found.addAll(test.test(expr) ? List.of(expr) : outermost(Trees.children(expr), test)));
        return found;
    }

    /** Every expression of a plan, at any depth, in other blocks too. */
    public static List<Expr> expressions(Rel plan) {
        List<Expr> all = new ArrayList<>();
        plan.exprs().forEach(expr -> all.addAll(Trees.inventory(expr).expressions()));
        plan.inputs().forEach(input -> all.addAll(expressions(input)));
        return all;
    }

    /** Maps the expressions of every node, in other blocks too. */
    public static Rel mapAll(Rel plan, TreeMapper mapper) {
        return plan.mapInputs(input -> mapAll(input, mapper)).mapExprs(mapper);
    }

    public static TreeMapper substituting(Map<Expr, Expr> substitutes) {
        return new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                return substitutes.containsKey(expr) ? substitutes.get(expr) : super.expr(expr);
            }
        };
    }

    /** Whether the node itself names the alias's whole row. */
    public static boolean isRowOf(Expr expr, String alias) {
        return expr instanceof Expr.Star star && star.qualifier().contains(alias);
    }

    private static Rel below(Rel node) {
        return node instanceof Rel.Unary it && !(it instanceof Rel.Filter) ? below(it.input()) : node;
    }
}
