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
 * @param defaults those of plain columns, as the database prints them. They are only ever sent back to it.
 * @param constraints the columns of each primary key and unique constraint
 */
public record WriteFacts(
        List<Set<String>> keys,
        Map<String, Set<String>> sequences,
        Set<String> ungranted,
        Set<Trait> traits,
        Map<String, String> defaults,
        Map<String, List<String>> constraints,
        Map<Mark, Set<String>> marks) {
    /** What may hold for a column. */
    public enum Mark {
        /** By the database. */
        GENERATED,
        IDENTITY,
        ALWAYS_IDENTITY,
        /** The role may not update it. */
        FROZEN,
        /** It is never NULL, and the role may read it. */
        IDENTIFYING,
        /** It is in an index that has NULLS NOT DISTINCT. */
        NULLS_CONFLICT
    }

    public enum Trait {
        /** Tables inherit from it, and its keys do not cover their rows. */
        CHILDREN,
        RULES,
        /** The role may write rows, and not read their addresses. */
        ADDRESS_DENIED,
        /** The role may read it whole, and each partition and child, and so follow a row to its latest version. */
        FOLLOWABLE,
        /** The role may delete rows, and not lock them. */
        LOCK_DENIED,
        ROW_SECURITY,
        /** The policies in force for DELETE are not those for UPDATE. */
        DELETE_POLICIES,
        /** The policies in force for SELECT are not those for UPDATE. */
        SELECT_POLICIES
    }

    public Set<String> columns(Mark mark) {
        return marks.getOrDefault(mark, Set.of());
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }
}
