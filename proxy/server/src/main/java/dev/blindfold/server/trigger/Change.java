package dev.blindfold.server.trigger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.values.Datum;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One row of a write, with all that has been done for it and all that is still to come. */
final class Change {
    final TableRows rows;
    final long number;

    /** The trigger of the foreign key whose action has made it; empty in the statement's own table. */
    final String origin;

    /** Its write, and the calls of BEFORE triggers that have been made. */
    final List<Turns.Deed> deeds = new ArrayList<>();

    /** The sending of those calls' notices. */
    final List<Runnable> notices = new ArrayList<>();

    /** The calls of BEFORE triggers that wait for the row's turn. */
    final List<DeferredTriggers.Call> postponed = new ArrayList<>();

    final List<DeferredTriggers.Call> after = new ArrayList<>();

    /** What each action that the proxy has taken for it has changed, by the key's trigger. */
    final Map<String, List<Change>> made = new HashMap<>();

    Trigger.Event event;
    Value.@Nullable Row was;
    Value.@Nullable Row now;

    /** Whether a trigger has dropped it. */
    boolean isDropped;

    /** Whether its turn has been found. */
    boolean isPlaced;

    Change(TableRows rows, long number, String origin, Trigger.Event event) {
        this.number = number;
        this.rows = rows;
        this.origin = origin;
        this.event = event;
    }

    int table() {
        return rows.table().oid();
    }

    /** Whether it does something to the rows that reference these columns. If the row is not known, it may. */
    boolean alters(List<String> columns) {
        return was == null || now == null || !rows.key(was, columns).equals(rows.key(now, columns));
    }

    /** Columns of the old row as text, which integers of different sizes have in common. Empty if one is NULL. */
    Optional<List<String>> oldKey(List<String> columns) {
        List<String> texts = new ArrayList<>();
        for (Datum value : was == null ? List.<@Nullable Datum>of() : rows.key(was, columns)) {
            if (value != null) {
                texts.add(new String(rows.context().values().print(value), UTF_8));
            }
        }
        return Optional.of(texts).filter(it -> it.size() == columns.size());
    }
}
