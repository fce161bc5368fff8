package dev.blindfold.server.routine;

import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Doings;
import dev.blindfold.server.lookup.RoutineUses;
import dev.blindfold.server.lookup.Touches;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.routine.Footprint;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A statement that calls routines of the trusted side runs as several, each with its own snapshot, and the
 * database fires its AFTER triggers after each. This holds back the proxy's, and refuses the statement where a part can tell. The catalog is asked only once a part follows one that may matter to it.
 */
final class StatementOrder {
    /** Something whose tables can be looked up. */
    private sealed interface Deed {}

    /** Statements with these names, and the code that they set off in the database. */
    private record Uses(RoutineUses names) implements Deed {}

    /** A change of these tables' rows, and no more. */
    private record Rows(Set<String> tables) implements Deed {}

    /** What the database does at the end of a write. */
    private record Ending(Footprint statement) implements Deed {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Ending it && it.text().equals(text());
        }

        @Override
        public int hashCode() {
            return text().hashCode();
        }

        private String text() {
            return statement.pieces().getFirst().statement().sql();
        }
    }

    /** The proxy's AFTER triggers for the write at this place among the endings. */
    private record Postponed(Runnable triggers, int place) {}

    private final Context context;
    private final Observers observers;
    private final Map<Deed, Touches> touches = new HashMap<>();

    /** What may have written. In PostgreSQL only a volatile routine would see that. */
    private final Set<Deed> writes = new LinkedHashSet<>();

    /** What PostgreSQL would do on the other side of the parts that are to come. */
    private final Set<Deed> outOfTurn = new LinkedHashSet<>();

    /** The routines that are out of turn wherever they are called, but not with each other. */
    private final Set<String> displaced = new HashSet<>();

    private final List<Ending> endings = new ArrayList<>();
    private final List<Postponed> postponed = new ArrayList<>();

    StatementOrder(Context context, Observers observers) {
        this.context = context;
        this.observers = observers;
    }

    /** The database makes the calls of these volatile routines on the wrong side of the trusted ones. */
    void displace(Set<Name> routines) {
        Uses calls = volatileCalls(routines);
        displaced.addAll(calls.names().routines());
        add(outOfTurn, calls);
    }

    Results call(Code code, Supplier<Results> call) {
        Doings doings = new Doings(false);
        Runnable check = () -> {
            String subject = "routine " + code.name().name();
            if (code.volatility() == 'v') {
                requireInTurn(subject, uses(doings), outOfTurn);
            } else {
                requireUnwritten(subject, uses(doings));
            }
        };
        Results results;
        try {
            results = observers.observed(doings, call);
        } catch (SqlException error) {
            // It may have failed only for what it has seen. The database cannot be asked after an error of its own.
            try {
                check.run();
            } catch (SqlException other) {
                throw other.state().equals(SqlState.FEATURE_NOT_SUPPORTED) ? other : error;
            }
            throw error;
        }
        check.run();
        note(doings);
        return results;
    }

    /** Runs a part that has no such call. */
    Table piece(Footprint piece, Supplier<Table> run) {
        String subject = "the rest of the statement";
        if (!writes.isEmpty()) {
            requireUnwritten(subject, new Uses(names(piece.read(), Set.of(), routines(piece.routines(), false))));
        }
        Uses volatiles = volatileCalls(piece.routines());
        Rows target = new Rows(bare(piece.written()));
        requireInTurn(subject, target, outOfTurn);
        if (!displaced.containsAll(volatiles.names().routines())) {
            requireInTurn(subject, volatiles, outOfTurn);
        }
        Doings triggers = new Doings(false);
        Table result = observers.observed(triggers, run);
        note(triggers);
        add(
                writes,
                new Uses(names(
                        piece.written(), piece.written(), volatiles.names().routines())));
        add(outOfTurn, uses(triggers));
        if (!piece.written().isEmpty()) {
            endings.add(new Ending(piece));
            writes.add(endings.getLast());
            outOfTurn.add(endings.getLast());
        }
        // PostgreSQL takes each row through the whole statement before the next.
        if (result.count() > 1) {
            displace(piece.routines());
            add(outOfTurn, target);
        }
        return result;
    }

    /** Runs code that takes the place of the statement's write. */
    <T extends @Nullable Object> T instead(Supplier<T> code) {
        Doings doings = new Doings(false);
        T result = observers.observed(doings, code);
        note(doings);
        return result;
    }

    /** Takes the AFTER triggers of the piece in hand. */
    void postpone(Runnable triggers) {
        postponed.add(new Postponed(triggers, endings.size()));
    }

    /** Comes after the last part. */
    void finish() {
        for (Postponed it : postponed) {
            Doings doings = new Doings(false);
            observers.observed(doings, () -> {
                it.triggers().run();
                return it;
            });
            requireInTurn(
                    "an AFTER trigger",
                    uses(doings),
                    endings.stream().skip(it.place() + 1L).toList());
        }
    }

    private void note(Doings doings) {
        RoutineUses all = uses(doings).names();
        add(writes, new Uses(new RoutineUses(Set.of(), all.written(), all.written(), all.routines())));
        doings.writes().forEach(write -> writes.add(new Ending(write)));
    }

    private void requireUnwritten(String subject, Uses reading) {
        if (!isEmpty(reading)
                && writes.stream()
                        .anyMatch(it -> !touchesOf(it).written().isEmpty()
                                && !Collections.disjoint(
                                        touchesOf(it).written(),
                                        touchesOf(reading).used()))) {
            throw refusal(subject + " would see what the statement has written");
        }
    }

    private void requireInTurn(String subject, Deed deed, Collection<? extends Deed> others) {
        if (!isEmpty(deed) && others.stream().anyMatch(it -> touchesOf(it).meets(touchesOf(deed)))) {
            throw refusal(
                    subject
                            + " would come in another order with a trigger, a call or a row of the statement that uses the same table");
        }
    }

    private static SqlException refusal(String fault) {
        return SqlException.refusal(
                "this statement calls a routine that runs on the trusted side, so " + fault + ", unlike in PostgreSQL",
                "Use two statements.");
    }

    private Touches touchesOf(Deed deed) {
        return touches.computeIfAbsent(deed, _ -> switch (deed) {
            case Uses it -> Touches.ofStatements(context.database(), it.names());
            case Rows it -> Touches.ofRows(context.database(), it.tables());
            case Ending it ->
                Touches.ofEnding(context.database(), it.statement().changes());
        });
    }

    private Uses uses(Doings doings) {
        RoutineUses all = doings.uses();
        return new Uses(new RoutineUses(
                Set.of(),
                all.relations(),
                all.written(),
                all.routines().stream().filter(this::mayTouch).collect(Collectors.toSet())));
    }

    private Uses volatileCalls(Set<Name> routines) {
        return new Uses(names(Set.of(), Set.of(), routines(routines, true)));
    }

    private Set<String> routines(Set<Name> routines, boolean areVolatile) {
        return bare(routines.stream()
                .filter(name -> mayTouch(name.name())
                        && context.catalog()
                                .routine(name)
                                .filter(it -> (it.volatility() == 'v') == areVolatile)
                                .isPresent())
                .toList());
    }

    private boolean mayTouch(String routine) {
        return Touches.SEQUENCE_FUNCTIONS.contains(routine)
                || context.catalog()
                        .routine(new Name(null, routine))
                        .filter(Routine::builtin)
                        .isEmpty();
    }

    private static RoutineUses names(Set<Name> relations, Set<Name> written, Set<String> routines) {
        return new RoutineUses(Set.of(), bare(relations), bare(written), routines);
    }

    private static Set<String> bare(Collection<Name> names) {
        return names.stream().map(Name::name).collect(Collectors.toCollection(HashSet::new));
    }

    private static void add(Set<Deed> deeds, Deed deed) {
        if (!isEmpty(deed)) {
            deeds.add(deed);
        }
    }

    private static boolean isEmpty(Deed deed) {
        return switch (deed) {
            case Uses(RoutineUses names) -> !names.tables() && names.routines().isEmpty();
            case Rows it -> it.tables().isEmpty();
            case Ending _ -> false;
        };
    }
}
