package dev.blindfold.server.table;

import dev.blindfold.sql.catalog.Facet;

/**
 * Paillier and RSA ciphertexts are wide, and only totals read them. So when a row is too long, they are what TOAST moves out
 * of it, and queries that do not total stay as quick as without the label.
 */
public final class WideCompanions {
    /** With fewer, the rows of most tables are too short for TOAST to look at. */
    private static final int SEVERAL = 3;

    private static final String TO_CHANGE = SchemaWork.TREE + """
            SELECT 'ALTER TABLE ONLY ' || c.oid::regclass
                || CASE WHEN wide THEN ' SET (%1$s)' ELSE ' RESET (toast_tuple_target)' END
            FROM tree JOIN pg_class c USING (oid), LATERAL (
                SELECT count(*) >= %2$d FROM pg_attribute
                WHERE attrelid = c.oid AND attname ~ '^bf[$][0-9]+[$](sum|product|tally)$') companions (wide)
            WHERE c.relkind = 'r' AND CASE WHEN wide THEN strpos(concat(c.reloptions), 'toast_tuple_target=') = 0
                ELSE '%1$s' = ANY (c.reloptions) END""".formatted(Facet.NARROW_ROWS, SEVERAL);

    private WideCompanions() {}

    /** Sets or resets the option on a table and those below it, unless their owner has chosen a target. */
    public static void keepRowsNarrow(SchemaWork work, int table) {
        work.texts(TO_CHANGE, SchemaWork.oid(table)).forEach(work::execute);
    }
}
