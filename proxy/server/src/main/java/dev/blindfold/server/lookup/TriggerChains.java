package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.StoredRoutine;
import dev.blindfold.server.catalog.StoredTrigger;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.routine.Footprint;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Finds the triggers that may set another off, going by the names of the tables that they write. */
final class TriggerChains {
    private TriggerChains() {}

    static List<StoredTrigger> leadingTo(SqlChannel database, StoredTrigger target) {
        List<StoredTrigger> all = StoredTrigger.all(database);
        Set<String> tables =
                new HashSet<>(List.of(target.table().name(), target.root().name()));
        List<Set<String>> written = Lists.map(all, it -> writtenBy(database, it));
        Set<StoredTrigger> found = new HashSet<>();
        for (int before = -1; before < found.size(); ) {
            before = found.size();
            for (int i = 0; i < all.size(); i++) {
                if (written.get(i).stream().anyMatch(tables::contains)) {
                    found.add(all.get(i));
                    tables.add(all.get(i).root().name());
                }
            }
        }
        return all.stream().filter(found::contains).toList();
    }

    private static Set<String> writtenBy(SqlChannel database, StoredTrigger trigger) {
        Set<String> tables = new HashSet<>();
        Set<String> called = new HashSet<>();
        Deque<Footprint> bodies = new ArrayDeque<>(List.of(Verdicts.footprint(trigger)));
        while (!bodies.isEmpty()) {
            Footprint body = bodies.pop();
            body.written().forEach(it -> tables.add(it.name()));
            List<String> names =
                    body.routines().stream().map(Name::name).filter(called::add).toList();
            StoredRoutine.named(database, names).forEach(it -> bodies.add(Verdicts.footprint(it.code())));
        }
        return tables;
    }
}
