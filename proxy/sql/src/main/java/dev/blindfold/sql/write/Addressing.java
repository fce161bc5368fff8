package dev.blindfold.sql.write;

import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.sql.plan.WriteFacts.Trait;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Write;
import java.util.Optional;

/**
 * Locking rows with a SELECT and then writing them by their addresses is subject to other privileges and policies than
 * the write alone. This finds where the session's role could tell.
 */
final class Addressing {
    private Addressing() {}

    static Optional<String> hindrance(Write write, WriteFacts facts) {
        boolean deletes = write instanceof Write.Delete || does(write, Write.When.Action.DELETE);
        boolean mergeLocks = does(write, Write.When.Action.UPDATE) || does(write, Write.When.Action.DELETE);
        if (facts.has(Trait.ADDRESS_DENIED)) {
            return Optional.of("That takes the SELECT privilege on the whole table.");
        }
        if (deletes && facts.has(Trait.LOCK_DENIED)) {
            return Optional.of("Locking the rows first takes the UPDATE privilege on some column.");
        }
        if (deletes && facts.has(Trait.DELETE_POLICIES)) {
            return Optional.of("Locking the rows first applies the UPDATE policies, which are not those of DELETE.");
        }
        if (mergeLocks && facts.has(Trait.SELECT_POLICIES)) {
            return Optional.of("Locking the matches first applies the UPDATE policies, which are not those of SELECT.");
        }
        if (facts.has(Trait.ROW_SECURITY) && !(write instanceof Write.Insert) && !Writes.readsTarget(write)) {
            return Optional.of("Finding the rows first applies the SELECT policies, which this write is not under.");
        }
        return Optional.empty();
    }

    private static boolean does(Write write, Write.When.Action action) {
        return write instanceof Write.Merge merge && merge.clauses().stream().anyMatch(when -> when.action() == action);
    }
}
