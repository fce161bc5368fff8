package dev.blindfold.server.view;

import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.tree.Lists;
import java.util.List;

/** Gives the stubs that the first release made their windows, through which other roles read them. */
public final class ViewMigration {
    private static final String OLD_STUBS = """
            SELECT c.oid FROM blindfold.views v JOIN pg_namespace n ON nspname = v.schema_name
            JOIN pg_class c ON c.relnamespace = n.oid AND relname = v.relation_name
            WHERE v.expanded AND NOT pg_is_in_recovery() AND NOT EXISTS (
                SELECT FROM pg_rewrite r JOIN pg_depend d ON d.classid = r.tableoid AND d.objid = r.oid
                WHERE ev_class = c.oid AND refclassid = 'pg_proc'::regclass AND refobjid = 'blindfold.attended'::regproc)
            ORDER BY 1""";

    private ViewMigration() {}

    public static List<Integer> pending(SchemaWork work) {
        return Lists.map(work.query(OLD_STUBS), row -> row.integer(0));
    }

    /** Does nothing if the view has been made again meanwhile, along with one below it. */
    public static boolean run(SchemaWork work, int view) {
        if (!pending(work).contains(view) || work.editor().view(view).isEmpty()) {
            return false;
        }
        SavedView.remake(work, List.of(view));
        return true;
    }
}
