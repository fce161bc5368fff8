package dev.blindfold.server.trigger;

import dev.blindfold.server.execute.Value;
import dev.blindfold.server.lookup.Cascade;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.values.error.SqlException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The write that fires the triggers of one ON UPDATE action. The new key does not exist yet, so the rows keep the old
 * one until the database takes the action, and only their triggers are shown the new one.
 */
final class Rekeying {
    private final TableRows rows;
    private final Cascade key;
    private final NewKeys earlier;
    private final NewKeys own = new NewKeys();
    private final Map<String, Value> values = new HashMap<>();

    /** The referenced row is as it is going to be. */
    Rekeying(TableRows rows, Cascade key, Value.Row referenced, NewKeys earlier) {
        this.rows = rows;
        this.key = key;
        this.earlier = earlier;
        for (int i = 0; i < key.referencing().size(); i++) {
            Relation.Column column =
                    rows.table().column(key.referencing().get(i)).orElseThrow();
            Value value = key.clears()
                    ? rows.context().routines().valueOf(null, column.type())
                    : rows.context()
                            .routines()
                            .assign(TableRows.field(referenced, key.referenced().get(i)), column.type());
            values.put(column.name(), value.concealed(column.encrypted()));
        }
    }

    /** OLD, for a row as it is stored. */
    Value.Row old(Value.Row stored) {
        own.add(rows, stored, key.referencing(), values);
        return TableRows.with(stored, earlier.of(rows, stored));
    }

    /** NEW, likewise. */
    Value.Row fresh(Value.Row stored) {
        return TableRows.with(stored, pending(stored));
    }

    /** What to store for now of the row that the BEFORE triggers have returned. */
    Value.Row toStore(Value.Row stored, Value.@Nullable Row returned) {
        List<String> columns = List.copyOf(pending(stored).keySet());
        if (returned == null || !rows.key(returned, columns).equals(rows.key(fresh(stored), columns))) {
            throw refusal();
        }
        Map<String, Value> kept = new HashMap<>();
        columns.forEach(name -> kept.put(name, TableRows.field(stored, name)));
        return TableRows.with(returned, kept);
    }

    /** From here on other actions find the rows changed. */
    void end() {
        earlier.addAll(own);
    }

    SqlException refusal() {
        return SqlException.refusal(
                "foreign key %s fires a trigger of %s that uses encrypted columns, and that drops the row or changes a key"
                        .formatted(key.name(), rows.table().name().name()),
                "Insert the new key, update the referencing rows, and delete the old key.");
    }

    private Map<String, Value> pending(Value.Row stored) {
        Map<String, Value> all = earlier.of(rows, stored);
        all.putAll(values);
        return all;
    }
}
