package dev.blindfold.server.lookup;

import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.StoredRoutine;
import dev.blindfold.server.catalog.Vouchers;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Overload;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.largeobject.ObjectFunction;
import dev.blindfold.sql.largeobject.ObjectPlanner;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Finds all the overloads that a call could mean, and the code of those that run on the trusted side. */
final class RoutineLookup {
    private RoutineLookup() {}

    static Optional<Routine> find(CatalogView session, Name name) {
        boolean shareable = "pg_catalog".equals(name.schema())
                && Verdicts.bypass(name.name()).isEmpty()
                && !ObjectFunction.handlesContent(name.name());
        Routine known = shareable ? session.shared().builtinRoutines().getIfPresent(name.name()) : null;
        if (known != null) {
            return Optional.of(known);
        }
        Map<Integer, Overload> overloads = OverloadLookup.routines(session.database(), name);
        if (overloads.isEmpty()) {
            return Optional.empty();
        }
        // The proxy's own plans call it.
        String hazard = name.equals(ObjectPlanner.NEW_OBJECT)
                ? null
                : new ObjectHazards(session)
                        .ofName(name.name())
                        .or(() -> judge(session, name, overloads))
                        .orElse(null);
        Routine routine = new Routine(List.copyOf(overloads.values()), hazard);
        if (shareable && routine.builtin()) {
            session.shared().builtinRoutines().put(name.name(), routine);
        }
        return Optional.of(routine);
    }

    /** For a statement that gives a secret to a function which is in the database, and is not pure. */
    static Optional<Routine> interpreted(CatalogView session, Name name) {
        Map<Integer, Overload> overloads = OverloadLookup.routines(session.database(), name);
        String hazard = judge(session, name, overloads).orElse(null);
        Vouchers vouchers = session.vouchers(session.snapshot());
        for (StoredRoutine routine : StoredRoutine.withOids(session.database(), List.copyOf(overloads.keySet()))) {
            Code code = routine.code();
            if (code.kind() == 'f'
                    && code.language().matches("sql|plpgsql")
                    && !code.passed().isEmpty()
                    && (vouchers.cover(routine)
                            || session.definitions().refresh().vouchFor(code))) {
                overloads.computeIfPresent(routine.oid(), (_, overload) -> overload.running(code));
            }
        }
        return Optional.of(new Routine(List.copyOf(overloads.values()), hazard)).filter(_ -> !overloads.isEmpty());
    }

    static String altered(Object code) {
        return Vouchers.alteration(code) + "; review it, and run `blindfold catalog accept`";
    }

    /** Gives the overloads that have moved their code. Returns why none may be called, if so. */
    private static Optional<String> judge(CatalogView session, Name name, Map<Integer, Overload> overloads) {
        List<Integer> suspects = overloads.entrySet().stream()
                .filter(it -> !it.getValue().signature().builtin()
                        || Verdicts.bypass(name.name()).isPresent())
                .map(Map.Entry::getKey)
                .toList();
        if (suspects.isEmpty()) {
            return Optional.empty();
        }
        new OldSnapshot(session).checkCode(suspects, "");
        Snapshot snapshot = session.snapshot();
        Verdicts verdicts = new Verdicts(session, snapshot, false);
        Vouchers vouchers = session.vouchers(snapshot);
        if (!verdicts.areNeeded() && vouchers.entries().isEmpty()) {
            return Optional.empty();
        }
        for (StoredRoutine routine : StoredRoutine.withOids(session.database(), suspects)) {
            if (vouchers.isAltered(routine)) {
                return Optional.of(altered(routine));
            }
            if (routine.moved()) {
                session.witnesses().consult(List.of(routine.name()));
                overloads.computeIfPresent(routine.oid(), (_, overload) -> overload.running(routine.code()));
            } else if (!routine.code().isTrigger()) {
                Optional<Verdicts.Need> need = verdicts.of(routine);
                if (need.isPresent()) {
                    return need.map(it -> it.reason()
                            + (it.kind() == Verdicts.Need.Kind.UNMET
                                    ? ""
                                    : "; `blindfold catalog accept` moves it to the trusted side"));
                }
            }
        }
        return Optional.empty();
    }
}
