package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.tree.Lists;
import java.util.List;

/** A deferrable trigger that the database fires, on a table that the transaction has written. It may have calls waiting. */
public record WaitingTrigger(String name, int function, boolean initiallyDeferred) {
    /** The CASE spares the look at the locks where there is no such trigger. Printing a trigger would lock its table. */
    private static final String ALL = """
            SELECT tgname, tgfoid, tginitdeferred FROM pg_catalog.pg_trigger
            WHERE CASE WHEN tgdeferrable AND NOT tgisinternal AND tgenabled OPERATOR(pg_catalog.<>) 'D'
                        AND (tgqual IS NULL OR pg_catalog.strpos(tgqual::pg_catalog.text, pg_catalog.format(
                            ':funcid %s ', 'blindfold.fired_by_proxy'::pg_catalog.regproc::pg_catalog.oid)) OPERATOR(pg_catalog.=) 0)
                       THEN tgrelid OPERATOR(pg_catalog.=) ANY (ARRAY(
                           SELECT relation FROM pg_catalog.pg_locks
                           WHERE pid OPERATOR(pg_catalog.=) pg_catalog.pg_backend_pid() AND mode OPERATOR(pg_catalog.=) 'RowExclusiveLock')) END""";

    public static List<WaitingTrigger> all(SqlChannel database) {
        return Lists.map(
                database.queryRepeated(ALL), row -> new WaitingTrigger(row.text(0), row.integer(1), row.flag(2)));
    }
}
