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

/** What some code uses, itself or through the routines that it calls: users' settings, and all else by its bare name. */
public record RoutineUses(Set<String> settings, Set<String> relations, Set<String> written, Set<String> routines) {
    /** For the routines of a name. */
    public static RoutineUses of(SqlChannel database, String routine) {
        return named(database, Set.of(routine));
    }

    static RoutineUses named(SqlChannel database, Set<String> routines) {
        return of(database, bodies(database, routines));
    }

    static RoutineUses of(SqlChannel database, List<Footprint> code) {
        RoutineUses uses = new RoutineUses(new TreeSet<>(), new HashSet<>(), new HashSet<>(), new HashSet<>());
        for (List<Footprint> bodies = code; !bodies.isEmpty(); ) {
            Set<String> called = new HashSet<>();
            for (Footprint body : bodies) {
                body.settings().stream().filter(name -> name.contains(".")).forEach(uses.settings::add);
                body.relations().forEach(it -> uses.relations.add(it.name()));
                body.written().forEach(it -> uses.written.add(it.name()));
                body.routines().stream()
                        .map(Name::name)
                        .filter(uses.routines::add)
                        .forEach(called::add);
            }
            bodies = bodies(database, called);
        }
        return uses;
    }

    public boolean tables() {
        return !relations.isEmpty();
    }

    /** As {@code auth.uid()} does. */
    public boolean onlySettings() {
        return !settings.isEmpty() && !tables();
    }

    private static List<Footprint> bodies(SqlChannel database, Set<String> names) {
        return Lists.map(StoredRoutine.named(database, names), it -> Verdicts.footprint(it.code()));
    }
}
