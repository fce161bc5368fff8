package dev.blindfold.server.lookup;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.largeobject.ObjectFunction;
import dev.blindfold.sql.largeobject.ObjectPlanner;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds all the overloads that a call could mean. */
final class RoutineLookup {
    private RoutineLookup() {}

    static Optional<Routine> find(CatalogView session, Name name) {
        boolean shareable = "pg_catalog".equals(name.schema())
                && !BodyAnalysis.runsSqlText(name.name())
                && !ObjectFunction.handlesContent(name.name());
        Routine known = shareable ? session.shared().builtinRoutines().getIfPresent(name.name()) : null;
        if (known != null) {
            return Optional.of(known);
        }
        Map<Integer, Overload> overloads = OverloadLookup.routines(session.database(), name);
        if (overloads.isEmpty()) {
            return Optional.empty();
        }
        Routine routine = new Routine(List.copyOf(overloads.values()), hazard(session, name, overloads));
        if (shareable && routine.builtin()) {
            session.shared().builtinRoutines().put(name.name(), routine);
        }
        return Optional.of(routine);
    }

    private static @Nullable String hazard(CatalogView session, Name name, Map<Integer, Overload> overloads) {
        // The proxy's own plans call it, whatever users' tables its variables are named like.
        if (name.equals(ObjectPlanner.NEW_OBJECT)) {
            return null;
        }
        List<Integer> suspects = overloads.entrySet().stream()
                .filter(it -> !it.getValue().signature().builtin() || BodyAnalysis.runsSqlText(name.name()))
                .map(Map.Entry::getKey)
                .toList();
        return new ObjectHazards(session)
                .ofName(name.name())
                .or(() -> suspects.isEmpty()
                        ? Optional.empty()
                        : new BodyAnalysis(session, session.snapshot()).ofRoutines(suspects))
                .orElse(null);
    }
}
