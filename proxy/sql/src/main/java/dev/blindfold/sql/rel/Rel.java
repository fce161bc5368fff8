package dev.blindfold.sql.rel;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.With;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A node of a relational plan. Expressions are those of the bound tree: a column goes by its alias, and a grouping key
 * or an aggregate by being equal to the one in the {@link Aggregate} below.
 *
 * <p>A block is one query level. From the top it has Let, Lock, Limit, Sort, Distinct, Project, Filter, Aggregate and
 * then its joins, most of them optional. Once a block is placed, what is under a {@link Fetched} runs in the database,
 * and the rest on the trusted side.
 */
public sealed interface Rel {
    /** A node with one input, in the same block. */
    sealed interface Unary extends Rel {
        Rel input();
    }

    /** A table, a WITH query or a function. */
    record Scan(From.Leaf source) implements Rel {}

    record Values(List<List<Expr>> rows) implements Rel {}

    /** Another block, under an alias. */
    record Derived(Rel block, From.Alias alias, boolean lateral) implements Rel {}

    /** Combines two other blocks. */
    record SetOp(String operator, boolean all, Rel left, Rel right) implements Rel {}

    /** Every combination of the inputs' rows; with no input, one row. */
    record Product(List<Rel> factors) implements Rel {}

    record Join(From.Join.Kind kind, Rel left, Rel right, List<Expr> on) implements Rel {}

    record Filter(Rel input, List<Expr> conditions) implements Unary {}

    /** Rows that fail these conditions are of no use further up, where they are tested. So they need not be fetched. */
    record Narrow(Rel input, List<Expr> conditions) implements Unary {}

    /** An ordinal in {@code groupBy} is an output of the Project above. */
    record Aggregate(Rel input, List<Expr> groupBy, List<Expr> calls) implements Unary {}

    /** Window functions and functions that return sets are among its expressions. */
    record Project(Rel input, List<Target> targets) implements Unary {}

    /** With no keys, over all outputs. */
    record Distinct(Rel input, List<Expr> keys) implements Unary {}

    record Sort(Rel input, List<SortKey> keys) implements Unary {}

    record Limit(Rel input, Query.Limit limit) implements Unary {}

    record Lock(Rel input, List<Query.Lock> locks) implements Unary {}

    record Let(Rel input, With with) implements Unary {}

    /**
     * Where rows cross from the database to the trusted side. It takes along only the columns that are read above.
     *
     * @param computed what it returns in any case
     */
    record Fetched(String name, Rel rows, List<Expr> computed) implements Rel {
        public Fetched with(Rel changed) {
            return new Fetched(name, changed, computed);
        }

        /** What the trusted side calls a computed value. */
        public Expr column(Expr value) {
            return Fetch.column(name, computed.indexOf(value) + 1);
        }
    }

    static Rel filter(Rel input, List<Expr> conditions) {
        if (conditions.isEmpty()) {
            return input;
        }
        return input instanceof Filter it
                ? new Filter(it.input(), Lists.concat(it.conditions(), conditions))
                : new Filter(input, List.copyOf(conditions));
    }

    static Rel product(List<Rel> factors) {
        return factors.size() == 1 ? factors.getFirst() : new Product(List.copyOf(factors));
    }

    /** The same node over other inputs. Other blocks, and the database's part, count as inputs. */
    default Rel mapInputs(UnaryOperator<Rel> change) {
        return switch (this) {
            case Scan _, Values _ -> this;
            case Derived it -> new Derived(change.apply(it.block()), it.alias(), it.lateral());
            case SetOp it -> new SetOp(it.operator(), it.all(), change.apply(it.left()), change.apply(it.right()));
            case Product it -> new Product(Lists.map(it.factors(), change));
            case Join it -> new Join(it.kind(), change.apply(it.left()), change.apply(it.right()), it.on());
            case Filter it -> filter(change.apply(it.input()), it.conditions());
            case Narrow it -> new Narrow(change.apply(it.input()), it.conditions());
            case Aggregate it -> new Aggregate(change.apply(it.input()), it.groupBy(), it.calls());
            case Project it -> new Project(change.apply(it.input()), it.targets());
            case Distinct it -> new Distinct(change.apply(it.input()), it.keys());
            case Sort it -> new Sort(change.apply(it.input()), it.keys());
            case Limit it -> new Limit(change.apply(it.input()), it.limit());
            case Lock it -> new Lock(change.apply(it.input()), it.locks());
            case Let it -> new Let(change.apply(it.input()), it.with());
            case Fetched it -> it.with(change.apply(it.rows()));
        };
    }

    /** The same node with other expressions of its own. */
    default Rel mapExprs(TreeMapper mapper) {
        return switch (this) {
            case Derived _, SetOp _, Product _, Lock _, Fetched _ -> this;
            case Scan it -> new Scan((From.Leaf) mapper.from(it.source()));
            case Values it -> new Values(Lists.map(it.rows(), mapper::exprs));
            case Join it -> new Join(it.kind(), it.left(), it.right(), mapper.exprs(it.on()));
            case Filter it -> new Filter(it.input(), mapper.exprs(it.conditions()));
            case Narrow it -> new Narrow(it.input(), mapper.exprs(it.conditions()));
            case Aggregate it -> new Aggregate(it.input(), mapper.exprs(it.groupBy()), mapper.exprs(it.calls()));
            case Project it -> new Project(it.input(), mapper.targets(it.targets()));
            case Distinct it -> new Distinct(it.input(), mapper.exprs(it.keys()));
            case Sort it -> new Sort(it.input(), mapper.order(it.keys()));
            case Limit it -> new Limit(it.input(), mapper.limit(it.limit()));
            case Let it -> new Let(it.input(), mapper.with(it.with()));
        };
    }

    default List<Rel> inputs() {
        List<Rel> inputs = new ArrayList<>();
        mapInputs(input -> {
            inputs.add(input);
            return input;
        });
        return inputs;
    }

    /** The node's own expressions, whole. */
    default List<Expr> exprs() {
        List<Expr> exprs = new ArrayList<>();
        mapExprs(new TreeMapper() {
            @Override
            public Expr expr(Expr expr) {
                exprs.add(expr);
                return expr;
            }
        });
        return exprs;
    }

    /** This node and those below it in the same block, on the same side, from the top. */
    default List<Rel> nodes() {
        List<Rel> nodes = new ArrayList<>(List.of(this));
        if (this instanceof Unary || this instanceof Product || this instanceof Join) {
            inputs().forEach(input -> nodes.addAll(input.nodes()));
        }
        return nodes;
    }

    default <T extends Rel> List<T> all(Class<T> kind) {
        return nodes().stream().filter(kind::isInstance).map(kind::cast).toList();
    }

    default <T extends Rel> @Nullable T first(Class<T> kind) {
        return all(kind).stream().findFirst().orElse(null);
    }

    default boolean has(Class<? extends Rel> kind) {
        return !all(kind).isEmpty();
    }

    /** The plan with another node in the place of this very one. */
    @SuppressWarnings("ReferenceEquality")
    default Rel replace(Rel node, Rel replacement) {
        return this == node ? replacement : mapInputs(input -> input.replace(node, replacement));
    }

    /** The aliases that it gives the nodes above. */
    default Set<String> aliases() {
        Set<String> aliases = new LinkedHashSet<>();
        for (Rel node : nodes()) {
            switch (node) {
                case Scan it -> aliases.add(it.source().name());
                case Derived it -> aliases.add(it.alias().name());
                case Fetched it -> aliases.addAll(it.rows().aliases());
                default -> {}
            }
        }
        return aliases;
    }
}
