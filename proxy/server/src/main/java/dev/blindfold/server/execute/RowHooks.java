package dev.blindfold.server.execute;

import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.values.Datum;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The triggers that the proxy fires for one write. A row has the table's visible columns, in order. No method is called
 * inside a row sink, so each may use the database.
 */
public interface RowHooks {
    /**
     * What a write does to one row.
     *
     * @param number the row's place in the statement
     * @param source the OID of the table that has the old row, or 0 if that is not known
     * @param tuple the old row's ctid, if that is known
     */
    record Changed(
            long number,
            Trigger.Event event,
            int source,
            @Nullable Datum tuple,
            @Nullable List<@Nullable Datum> old,
            @Nullable List<@Nullable Datum> fresh) {}

    /** Comes first. The columns are those that an UPDATE assigns. */
    void start(Set<Trigger.Event> events, Set<String> assigned);

    /** Whether each row has to be written before the next is handed to {@link #before}. */
    boolean rowAtATime();

    /** Returns the row to write, which for a DELETE is the old one, or null to leave the row alone. */
    @Nullable
    List<@Nullable Datum> before(Changed row);

    /** Takes the place of the write. Returns the row for RETURNING, or null if it does not count. */
    @Nullable
    List<@Nullable Datum> instead(Changed row);

    /** Runs a statement that writes the table. */
    <T> T writing(Supplier<T> write);

    /** The statement has left some of its rows alone. */
    void passedOver();

    /** Gets each row that has been written, if an AFTER trigger fires for each row or has a transition table. */
    void after(Changed row);

    /** Comes once all rows are written. */
    void end();
}
