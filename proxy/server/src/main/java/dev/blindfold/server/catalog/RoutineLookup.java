package dev.blindfold.server.catalog;

import dev.blindfold.server.backend.Row;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.largeobject.ObjectFunction;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds all the overloads that a call could mean. */
final class RoutineLookup {
    private static final String VOLATILITIES = "isv";

    private RoutineLookup() {}

    static Optional<Routine> find(SessionState session, Name name) {
        boolean shareable = "pg_catalog".equals(name.schema())
                && !BodyAnalysis.runsSqlText(name.name())
                && !ObjectFunction.handlesContent(name.name());
        Routine known = shareable ? session.shared().builtinRoutines().getIfPresent(name.name()) : null;
        if (known != null) {
            return Optional.of(known);
        }
        List<Row> overloads = name.schema() == null
                ? session.database()
                        .query(
                                "SELECT * FROM blindfold.describe_routine($1, pg_catalog.current_schemas(true))",
                                name.name())
                : session.database()
                        .query(
                                "SELECT * FROM blindfold.describe_routine($1, ARRAY[$2::pg_catalog.name])",
                                name.name(),
                                name.schema());
        if (overloads.isEmpty()) {
            return Optional.empty();
        }
        Routine routine = merge(overloads, hazard(session, name, overloads));
        if (shareable && routine.builtin()) {
            session.shared().builtinRoutines().put(name.name(), routine);
        }
        return Optional.of(routine);
    }

    private static @Nullable String hazard(SessionState session, Name name, List<Row> overloads) {
        List<Integer> suspects = overloads.stream()
                .filter(row -> !row.flag(1) || BodyAnalysis.runsSqlText(name.name()))
                .map(row -> row.integer(0))
                .toList();
        return new ObjectHazards(session)
                .ofName(name.name())
                .or(() -> suspects.isEmpty()
                        ? Optional.empty()
                        : new BodyAnalysis(session, session.snapshot()).ofRoutines(suspects))
                .orElse(null);
    }

    private static Routine merge(List<Row> overloads, @Nullable String hazard) {
        String columns = overloads.getFirst().optionalText(5);
        boolean agree = overloads.stream().allMatch(row -> Objects.equals(row.optionalText(5), columns));
        return new Routine(
                overloads.stream().allMatch(row -> row.flag(1)),
                overloads.stream().anyMatch(row -> "aw".contains(row.text(2))),
                VOLATILITIES.charAt(overloads.stream()
                        .mapToInt(row -> VOLATILITIES.indexOf(row.text(3)))
                        .max()
                        .orElseThrow()),
                overloads.stream().anyMatch(row -> row.flag(4)),
                agree && columns != null ? SqlArrays.names(columns) : null,
                hazard);
    }
}
