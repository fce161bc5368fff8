package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.catalog.StoredRoutine;
import dev.blindfold.server.catalog.StoredTrigger;
import dev.blindfold.sql.catalog.RowChange;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.routine.Footprint;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The tables and sequences that some work may use, also by way of routines, views, children and triggers in the database.
 *
 * @param used includes those that are written
 */
public record Touches(Set<Integer> used, Set<Integer> written) {
    /** Stands for whichever sequence a call names. */
    private static final int A_SEQUENCE = 0;

    public static final Set<String> SEQUENCE_FUNCTIONS = Set.of("nextval", "currval", "lastval", "setval");

    /** For a change of these tables' rows, with nothing that it sets off. */
    public static Touches ofTables(SqlChannel database, Collection<Integer> tables) {
        Set<Integer> all = Set.copyOf(Lists.map(
                database.query("SELECT relation FROM blindfold.touched($1, '{}', '{}')", SqlArrays.oids(tables)),
                row -> row.integer(0)));
        return new Touches(all, all);
    }

    /** The same for the tables of these names, and those behind them. */
    public static Touches ofRows(SqlChannel database, Set<String> tables) {
        Set<Integer> all = Set.copyOf(Lists.map(
                touched(database, new RoutineUses(Set.of(), tables, Set.of(), Set.of())), row -> row.integer(0)));
        return new Touches(all, all);
    }

    /** For the AFTER triggers that the database fires for some writes, and for their foreign keys' actions. */
    public static Touches ofEnding(SqlChannel database, Set<RowChange> writes) {
        Touches touches = new Touches(new HashSet<>(), new HashSet<>());
        writes.forEach(write -> touches.and(ofAfterTriggers(database, write)).and(ofActions(database, write)));
        return touches;
    }

    static Describer.Tables of(SqlChannel database, Describer.Work work) {
        Touches found = switch (work) {
            case Describer.BeforeTriggers(RowChange write) ->
                ofTriggers(database, write, it -> it.declared().timing() != Trigger.Timing.AFTER);
            case Describer.AfterTriggers(RowChange write) -> ofAfterTriggers(database, write);
            case Describer.Actions(RowChange write) -> ofActions(database, write);
            case Describer.Call(String routine) -> of(database, RoutineUses.of(database, routine));
        };
        return new Describer.Tables(Set.copyOf(found.used), Set.copyOf(found.written));
    }

    public static Touches ofFunctions(SqlChannel database, Collection<Integer> functions) {
        return of(database, usesOf(database, functions));
    }

    public static Touches ofCode(SqlChannel database, List<Footprint> code) {
        return of(database, RoutineUses.of(database, code));
    }

    /** For statements that use these names themselves. */
    public static Touches ofStatements(SqlChannel database, RoutineUses named) {
        return of(database, named).and(of(database, RoutineUses.named(database, named.routines())));
    }

    /** Whether it can matter which of the two comes first. */
    public boolean meets(Touches other) {
        return !Collections.disjoint(written, other.used) || !Collections.disjoint(used, other.written);
    }

    private static Touches ofAfterTriggers(SqlChannel database, RowChange write) {
        return ofTriggers(
                database,
                write,
                it -> !it.moved()
                        && it.declared().timing() == Trigger.Timing.AFTER
                        && it.declared().deferral() != Trigger.Deferral.INITIALLY_DEFERRED);
    }

    private static Touches ofTriggers(SqlChannel database, RowChange write, Predicate<StoredTrigger> test) {
        return ofCode(
                database,
                StoredTrigger.on(
                                database,
                                ofRows(database, Set.of(write.table())).written())
                        .stream()
                        .filter(it ->
                                it.fires() && it.declared().isFor(write.event(), write.columns()) && test.test(it))
                        .map(Verdicts::footprint)
                        .toList());
    }

    private static Touches ofActions(SqlChannel database, RowChange write) {
        Touches touches = new Touches(new HashSet<>(), new HashSet<>());
        if (write.event() == Trigger.Event.INSERT) {
            return touches;
        }
        for (int table : ofRows(database, Set.of(write.table())).written()) {
            for (DatabaseTrigger trigger : DatabaseTrigger.of(database, table)) {
                DatabaseTrigger.Key key = trigger.key();
                if (key != null
                        && trigger.events().contains(write.event())
                        && (write.event() == Trigger.Event.DELETE
                                || !Collections.disjoint(key.referenced(), write.columns()))) {
                    touches.and(ofTables(database, Lists.concat(List.of(key.table()), key.further())))
                            .and(ofFunctions(database, trigger.functions()));
                }
            }
        }
        return touches;
    }

    private Touches and(Touches other) {
        used.addAll(other.used);
        written.addAll(other.written);
        return this;
    }

    private static Touches of(SqlChannel database, RoutineUses first) {
        Touches touches = new Touches(new HashSet<>(), new HashSet<>());
        Set<Integer> seen = new HashSet<>();
        for (RoutineUses uses = first; ; ) {
            if (!Collections.disjoint(uses.routines(), SEQUENCE_FUNCTIONS)) {
                touches.used.add(A_SEQUENCE);
                touches.written.add(A_SEQUENCE);
            }
            List<Integer> fired = new ArrayList<>();
            for (Row row : uses.tables() ? touched(database, uses) : List.<Row>of()) {
                touches.used.add(row.integer(0));
                if (row.flag(1)) {
                    touches.written.add(row.integer(0));
                }
                SqlArrays.names(row.text(2)).stream()
                        .map(Integer::parseUnsignedInt)
                        .filter(seen::add)
                        .forEach(fired::add);
            }
            if (fired.isEmpty()) {
                return touches;
            }
            uses = usesOf(database, fired);
        }
    }

    private static List<Row> touched(SqlChannel database, RoutineUses uses) {
        return database.query(
                "SELECT * FROM blindfold.touched('{}', $1, $2)",
                SqlArrays.texts(uses.relations()),
                SqlArrays.texts(uses.written()));
    }

    private static RoutineUses usesOf(SqlChannel database, Collection<Integer> functions) {
        return RoutineUses.of(
                database, Lists.map(StoredRoutine.withOids(database, functions), it -> Verdicts.footprint(it.code())));
    }
}
