package dev.blindfold.sql.bind;

import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.tree.Expr;
import org.jspecify.annotations.Nullable;

/**
 * A condition on each row that a write leaves in its target. Unless it is true, the write fails with this error.
 *
 * @param event the one kind of change that it is for, or null for any
 */
public record RowCheck(Expr condition, String sqlState, String message, Trigger.@Nullable Event event) {
    RowCheck(Expr condition, String sqlState, String message) {
        this(condition, sqlState, message, null);
    }

    public boolean isFor(Trigger.Event change) {
        return event == null || event == change;
    }
}
