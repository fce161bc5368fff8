package dev.blindfold.sql.catalog;

import java.util.List;
import java.util.Set;

/**
 * A view over encrypted columns, and what the session's role may do with it.
 *
 * @param query from the authenticated catalog
 * @param expanded whether the database holds only a stub, so that the query has to stand in for it
 * @param hasWindows whether the stub passes on the rows of the view's tables, for a role that may not read those
 * @param granted what the role may do to all of its columns
 * @param partlyGranted what it may do to some of them
 * @param direct what comes to the same when the role does it to the view's tables with its own rights
 * @param intercepted the writes that a trigger, a rule or a default of the view has a part in
 */
public record StoredView(
        String query,
        boolean expanded,
        boolean barrier,
        CheckOption check,
        boolean hasWindows,
        Set<Access> granted,
        Set<Access> partlyGranted,
        Set<Access> direct,
        Set<Access> intercepted) {
    public enum Access {
        SELECT,
        INSERT,
        UPDATE,
        DELETE
    }

    public enum CheckOption {
        NONE,
        LOCAL,
        CASCADED
    }

    /** Whether writing to its table in its place is as good as leaving the view to the database. */
    public boolean isTransparentTo(Access write) {
        List<Access> needed = List.of(Access.SELECT, write);
        return granted.containsAll(needed) && direct.containsAll(needed) && !intercepted.contains(write);
    }

    /** The query may hold secrets. */
    @Override
    public String toString() {
        return "StoredView";
    }
}
