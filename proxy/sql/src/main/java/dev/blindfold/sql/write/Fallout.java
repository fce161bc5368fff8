package dev.blindfold.sql.write;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.catalog.RowChange;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Write;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What a write sets off. In PostgreSQL the rest of its statement sees none of that, and comes before the AFTER triggers
 * and the actions of foreign keys.
 */
final class Fallout {
    private final Analysis analysis;
    private final int table;
    private final Set<Integer> changed = new HashSet<>();
    private final Set<Integer> usedAtEnd = new HashSet<>();
    private final Set<Integer> changedAtEnd = new HashSet<>();

    Fallout(Analysis analysis, Write write) {
        this.analysis = analysis;
        table = analysis.bound().table(write.table()).oid();
        List<Write.Assignment> assignments = write instanceof Write.Insert it
                ? it.onConflict() == null ? List.of() : it.onConflict().assignments()
                : Writes.stored(write);
        Set<String> columns = assignments.stream().map(Write.Assignment::column).collect(Collectors.toSet());
        List<Trigger.Event> events = switch (write) {
            case Write.Insert _ ->
                columns.isEmpty() ? List.of(Trigger.Event.INSERT) : List.of(Trigger.Event.INSERT, Trigger.Event.UPDATE);
            case Write.Update _ -> List.of(Trigger.Event.UPDATE);
            case Write.Delete _ -> List.of(Trigger.Event.DELETE);
            case Write.Merge _ -> List.of(Trigger.Event.INSERT, Trigger.Event.UPDATE, Trigger.Event.DELETE);
        };
        for (Trigger.Event event : events) {
            RowChange change =
                    new RowChange(analysis.bound().table(write.table()).name().name(), event, columns);
            Describer.Tables after = analysis.tables(new Describer.AfterTriggers(change));
            usedAtEnd.addAll(after.used());
            changedAtEnd.addAll(after.written());
            changedAtEnd.addAll(analysis.tables(new Describer.Actions(change)).written());
            changed.addAll(analysis.tables(new Describer.BeforeTriggers(change)).written());
        }
        changed.addAll(changedAtEnd);
    }

    boolean changes(int other) {
        return changed.contains(other);
    }

    /** Whether it matters that another write comes too late. An action has no use for new rows. */
    boolean meets(Write later) {
        int other = analysis.bound().table(later.table()).oid();
        boolean onlyAdds = later instanceof Write.Insert it && it.onConflict() == null;
        return usedAtEnd.contains(other) || (!onlyAdds && changedAtEnd.contains(other));
    }

    /** The same for a call. */
    boolean isSeenBy(Expr.Call call) {
        Routine routine =
                analysis.effects().catalog().routine(Name.of(call.name())).orElse(null);
        if (routine == null || routine.builtin()) {
            return false;
        }
        Describer.Tables own = analysis.tables(new Describer.Call(call.name().getLast()));
        return routine.volatility() == 'v'
                ? !Collections.disjoint(own.used(), changedAtEnd) || !Collections.disjoint(own.written(), usedAtEnd)
                : own.used().contains(table) || !Collections.disjoint(own.used(), changed);
    }
}
