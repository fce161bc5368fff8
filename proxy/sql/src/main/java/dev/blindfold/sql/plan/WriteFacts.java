package dev.blindfold.sql.plan;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What bears on how the session's role can write to a relation.
 *
 * @param keys the sets of columns that no two rows agree on, at any moment
 * @param sequences for each plain column whose default draws from sequences, their names
 * @param ungranted the columns that the role may not insert, if it may insert others
 */
public record WriteFacts(
        List<Set<String>> keys, Map<String, Set<String>> sequences, Set<String> ungranted, Set<Trait> traits) {
    public enum Trait {
        /** Tables inherit from it, and its keys do not cover their rows. */
        CHILDREN,
        RULES,
        /** The role may write rows, and not read their addresses. */
        ADDRESS_DENIED,
        /** The role may delete rows, and not lock them. */
        LOCK_DENIED,
        ROW_SECURITY,
        /** The policies in force for DELETE are not those for UPDATE. */
        DELETE_POLICIES,
        /** The policies in force for SELECT are not those for UPDATE. */
        SELECT_POLICIES
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }
}
