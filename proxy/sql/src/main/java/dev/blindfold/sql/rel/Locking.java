package dev.blindfold.sql.rel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Query;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Gives a block's FOR UPDATE and its kin to the fetches that have the tables. They lock every candidate. */
final class Locking {
    private Locking() {}

    static void apply(Splitter splitter, Rel block, Map<String, Fetch> fetches) {
        Rel.Lock locks = block.first(Rel.Lock.class);
        if (locks == null) {
            return;
        }
        Rel rows = Blocks.rows(block);
        List<Rel.Fetched> nodes = block.all(Rel.Fetched.class);
        List<Rel> leaves = Stream.concat(Stream.of(rows), nodes.stream().map(Rel.Fetched::rows))
                .flatMap(side -> side.nodes().stream())
                .toList();
        Set<Rel> inOuterJoins = block.all(Rel.Join.class).stream()
                .flatMap(join -> join.nodes().stream())
                .collect(Collectors.toSet());
        for (Query.Lock lock : locks.locks()) {
            if (block.has(Rel.Aggregate.class)
                    || leaves.stream().anyMatch(Rel.Aggregate.class::isInstance)
                    || block.has(Rel.Distinct.class)
                    || (block.has(Rel.Limit.class) && !lock.waiting().isEmpty())) {
                throw splitter.refusal("The rows to lock would be known only after finishing.");
            }
            for (String alias : lock.aliases().isEmpty() ? lockable(leaves) : lock.aliases()) {
                Rel.Fetched node = nodes.stream()
                        .filter(it -> it.aliases().contains(alias))
                        .findFirst()
                        .orElseThrow(() ->
                                splitter.refusal("A subquery that is finished outside the database cannot be locked."));
                // PostgreSQL tests a concurrently changed row again with the partners of its earlier version.
                if (inOuterJoins.contains(node)) {
                    throw splitter.refusal("An outer join that is finished outside the database cannot be locked.");
                }
                requireNonNull(fetches.get(node.name()))
                        .lock(new Query.Lock(lock.strength(), List.of(alias), lock.waiting()));
            }
        }
    }

    private static List<String> lockable(List<Rel> nodes) {
        return nodes.stream()
                .filter(it -> it instanceof Rel.Derived || (it instanceof Rel.Scan(From.Table table) && !table.isCte()))
                .flatMap(it -> it.aliases().stream())
                .toList();
    }
}
