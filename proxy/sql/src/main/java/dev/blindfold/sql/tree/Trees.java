package dev.blindfold.sql.tree;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Questions about a tree that need no catalog. */
public final class Trees {
    private Trees() {}

    /** The expressions directly inside this one, leaving out a subquery's query. */
    public static List<Expr> children(Expr parent) {
        List<Expr> children = new ArrayList<>();
        new TreeMapper() {
            private boolean entered;

            @Override
            public Expr expr(Expr expr) {
                if (!entered) {
                    entered = true;
                    return super.expr(expr);
                }
                children.add(expr);
                return expr;
            }

            @Override
            public Query query(Query query) {
                return query;
            }
        }.expr(parent);
        return children;
    }

    /** Whether the test holds for the expression or one inside it, not looking into subqueries. */
    public static boolean contains(Expr expr, Predicate<Expr> test) {
        if (test.test(expr)) {
            return true;
        }
        for (Expr child : children(expr)) {
            if (contains(child, test)) {
                return true;
            }
        }
        return false;
    }

    /** Every expression and FROM item of a tree, at any depth, in one pass. */
    public static final class Inventory extends TreeMapper {
        private final List<Expr> exprs = new ArrayList<>();
        private final List<From.Leaf> leaves = new ArrayList<>();
        private final List<From.Join> outerJoins = new ArrayList<>();
        private final List<With.Cte> ctes = new ArrayList<>();
        private final List<Query> queries = new ArrayList<>();
        private final List<Write> writes = new ArrayList<>();

        private Inventory() {}

        @Override
        public Expr expr(Expr expr) {
            exprs.add(expr);
            return super.expr(expr);
        }

        @Override
        public From from(From from) {
            if (from instanceof From.Leaf leaf) {
                leaves.add(leaf);
            } else if (from instanceof From.Join join && join.kind() != From.Join.Kind.INNER) {
                outerJoins.add(join);
            }
            return super.from(from);
        }

        @Override
        public With with(With with) {
            ctes.addAll(with.ctes());
            return super.with(with);
        }

        @Override
        public Query query(Query query) {
            queries.add(query);
            return super.query(query);
        }

        @Override
        public Write write(Write write) {
            writes.add(write);
            return super.write(write);
        }

        public List<Expr> expressions() {
            return exprs;
        }

        public List<From.Leaf> leaves() {
            return leaves;
        }

        public List<With.Cte> ctes() {
            return ctes;
        }

        public List<Query> queries() {
            return queries;
        }

        public List<Write> writes() {
            return writes;
        }

        /** The aliases of a bound tree that an outer join may fill with NULLs. */
        public Set<String> padded() {
            Set<String> padded = new HashSet<>();
            for (From.Join join : outerJoins) {
                From side = switch (join.kind()) {
                    case LEFT -> join.right();
                    case RIGHT -> join.left();
                    case FULL, INNER -> join;
                };
                side.leaves().forEach(leaf -> padded.add(leaf.name()));
            }
            return padded;
        }

        /** The indexes of the parameters that it uses. */
        public Set<Integer> parameters() {
            return exprs.stream()
                    .flatMap(it -> it instanceof Expr.Param param ? Stream.of(param.index()) : Stream.empty())
                    .collect(Collectors.toSet());
        }

        /** The aliases that a bound tree uses and does not define. */
        public Set<String> freeAliases() {
            Set<String> free = new HashSet<>();
            for (Expr expr : exprs) {
                if (expr instanceof Expr.Column column) {
                    free.add(column.alias());
                } else if (expr instanceof Expr.Star star) {
                    free.addAll(star.qualifier());
                }
            }
            leaves.forEach(leaf -> free.remove(leaf.name()));
            for (Write write : writes) {
                if (write instanceof Write.Insert insert && insert.onConflict() != null) {
                    free.remove(insert.onConflict().excluded());
                }
            }
            return free;
        }
    }

    public static Inventory inventory(Statement statement) {
        Inventory inventory = new Inventory();
        inventory.statement(statement);
        return inventory;
    }

    public static Inventory inventory(Expr expr) {
        Inventory inventory = new Inventory();
        inventory.expr(expr);
        return inventory;
    }

    public static Inventory inventory(From from) {
        Inventory inventory = new Inventory();
        inventory.from(from);
        return inventory;
    }
}
