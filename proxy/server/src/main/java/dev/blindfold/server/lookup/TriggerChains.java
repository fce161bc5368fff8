package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.StoredTrigger;
import dev.blindfold.sql.tree.Lists;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the triggers that may set another off, going by the names of the tables that they write. */
final class TriggerChains {
    private TriggerChains() {}

    static List<StoredTrigger> leadingTo(SqlChannel database, StoredTrigger target) {
        List<StoredTrigger> all = StoredTrigger.all(database);
        Set<String> tables =
                new HashSet<>(List.of(target.table().name(), target.root().name()));
        List<Set<String>> written = Lists.map(all, it -> usesOf(database, it).written());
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

    /** Those whose function or WHEN may call a routine of this name. */
    static List<StoredTrigger> calling(SqlChannel database, String routine) {
        return StoredTrigger.all(database).stream()
                .filter(it -> usesOf(database, it).routines().contains(routine))
                .toList();
    }

    private static RoutineUses usesOf(SqlChannel database, StoredTrigger trigger) {
        return RoutineUses.of(
                database,
                Stream.concat(
                                Stream.of(Verdicts.footprint(trigger)),
                                Stream.ofNullable(trigger.declared().condition())
                                        .map(it -> Verdicts.footprint(Verdicts.testing(it))))
                        .toList());
    }
}
