package dev.blindfold.sql.bind;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Under RECURSIVE, a WITH query may read a later one. So each is put after those that it reads. */
final class CteOrder {
    private CteOrder() {}

    /** In PostgreSQL's own order, in which it also runs the writes. */
    static List<With.Cte> of(With with) {
        Set<String> names = new HashSet<>();
        for (With.Cte cte : with.ctes()) {
            if (!names.add(cte.name())) {
                throw new SqlException(
                        SqlState.DUPLICATE_ALIAS, "WITH query name \"" + cte.name() + "\" specified more than once");
            }
        }
        List<With.Cte> ctes = new ArrayList<>(with.ctes());
        for (int i = 0; with.recursive() && i < ctes.size(); i++) {
            int ready = IntStream.range(i, ctes.size())
                    .filter(each -> waitsForNone(ctes.get(each), names))
                    .findFirst()
                    .orElseThrow(() -> new SqlException(
                            SqlState.FEATURE_NOT_SUPPORTED, "mutual recursion between WITH items is not implemented"));
            Collections.swap(ctes, i, ready);
            names.remove(ctes.get(i).name());
        }
        return ctes;
    }

    /** For a statement as written. An inner WITH query of that name counts too. */
    static boolean reads(Statement statement, String cte) {
        Trees.Inventory parts = Trees.inventory(statement);
        List<From.Leaf> leaves = new ArrayList<>(parts.leaves());
        parts.writes().forEach(write -> leaves.remove(write.table()));
        return leaves.stream()
                .anyMatch(leaf -> leaf instanceof From.Table it && it.relation().equals(new Name(null, cte)));
    }

    private static boolean waitsForNone(With.Cte cte, Set<String> pending) {
        return pending.stream().noneMatch(name -> !name.equals(cte.name()) && reads(cte.body(), name));
    }
}
