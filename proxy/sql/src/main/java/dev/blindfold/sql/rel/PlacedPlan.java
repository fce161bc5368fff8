package dev.blindfold.sql.rel;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/** The blocks of one query as they were placed, kept to explain them. */
final class PlacedPlan {
    /** A block that no node has as its input: the query itself, a WITH query or a subquery. */
    record Root(String title, Rel block) {}

    private final List<Root> roots = new ArrayList<>();
    private final IdentityHashMap<Rel, Rel> plans = new IdentityHashMap<>();
    private final Map<String, Fetch> fetches = new HashMap<>();

    Rel add(String title, Rel block) {
        roots.add(new Root(title, block));
        return block;
    }

    void put(Rel block, Rel plan) {
        plans.put(block, plan);
    }

    void put(Fetch fetch) {
        fetches.put(fetch.name(), fetch);
    }

    boolean isAtStart() {
        return roots.size() == 1 && plans.isEmpty();
    }

    /** The query itself comes first. */
    List<Root> roots() {
        return roots;
    }

    Rel planOf(Rel block) {
        return plans.getOrDefault(block, block);
    }

    /** Every fetch, of whatever block. */
    List<Rel.Fetched> fetched() {
        return plans.values().stream()
                .flatMap(plan -> plan.all(Rel.Fetched.class).stream())
                .toList();
    }

    Fetch fetch(Rel.Fetched node) {
        return requireNonNull(fetches.get(node.name()));
    }
}
