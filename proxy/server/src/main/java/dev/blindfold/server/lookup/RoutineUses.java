package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.StoredRoutine;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.routine.Footprint;
import dev.blindfold.sql.tree.Lists;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** What the routines of a name use, themselves or through others: users' settings, and whether any table. */
public record RoutineUses(Set<String> settings, boolean tables) {
    public static RoutineUses of(SqlChannel database, String routine) {
        Set<String> settings = new TreeSet<>();
        boolean tables = false;
        Set<String> seen = new HashSet<>(Set.of(routine));
        for (Set<String> names = Set.of(routine); !names.isEmpty(); ) {
            List<Footprint> footprints =
                    Lists.map(StoredRoutine.named(database, names), it -> Verdicts.footprint(it.code()));
            footprints.stream()
                    .flatMap(it -> it.settings().stream())
                    .filter(name -> name.contains("."))
                    .forEach(settings::add);
            tables |= footprints.stream().anyMatch(it -> !it.relations().isEmpty());
            names = footprints.stream()
                    .flatMap(it -> it.routines().stream())
                    .map(Name::name)
                    .filter(seen::add)
                    .collect(Collectors.toSet());
        }
        return new RoutineUses(settings, tables);
    }

    /** As {@code auth.uid()} does. */
    public boolean onlySettings() {
        return !settings.isEmpty() && !tables;
    }
}
