package dev.blindfold.sql.routine;

import dev.blindfold.sql.bind.Callees;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds the calls that stay in the database, and that a plan makes on the wrong side of a trusted call in the same list of
 * values. PostgreSQL goes from left to right.
 */
record Displaced(Callees callees) {
    Set<Name> in(Statement statement, CallPlan.Ending ending) {
        Set<Name> found = new HashSet<>();
        switch (ending) {
            case CallPlan.RowByRow it -> {
                List<Expr> values = Target.values(
                        statement instanceof Write write
                                ? write.returning()
                                : ((Query.Select) ((Query) statement).body()).targets());
                for (int i = it.computed().getFirst(); i < values.size(); i++) {
                    if (!it.computed().contains(i)) {
                        collect(values.get(i), found, new HashSet<>());
                    }
                }
            }
            // Each half is planned anew.
            case CallPlan.Holding _ -> {}
            case CallPlan.Single _, CallPlan.Listing _, CallPlan.Rest _ -> {
                for (List<Expr> values : listsIn(Trees.inventory(statement))) {
                    Set<Name> earlier = new HashSet<>();
                    values.forEach(value -> collect(value, earlier, found));
                }
            }
        }
        return found;
    }

    /** Adds the database's calls in their order. Those so far have been passed by each trusted call, whose arguments go with it. */
    private void collect(Expr expr, Set<Name> calls, Set<Name> passed) {
        if (callees.of(expr) != null) {
            passed.addAll(calls);
            Set<Name> own = new HashSet<>();
            Trees.children(expr).forEach(it -> collect(it, own, passed));
            return;
        }
        Trees.children(expr).forEach(it -> collect(it, calls, passed));
        if (expr instanceof Expr.Call call) {
            calls.add(Name.of(call.name()));
        }
    }

    private static List<List<Expr>> listsIn(Trees.Inventory parts) {
        List<List<Expr>> lists = new ArrayList<>();
        for (Query query : parts.queries()) {
            switch (query.body()) {
                case Query.Select it -> lists.add(Target.values(it.targets()));
                case Query.Rows it ->
                    lists.add(it.rows().stream().flatMap(List::stream).toList());
                case Query.SetOperation _ -> {}
            }
        }
        for (Write write : parts.writes()) {
            if (write instanceof Write.Update it) {
                lists.add(Lists.map(it.assignments(), Write.Assignment::value));
            }
        }
        return lists;
    }
}
