package dev.blindfold.server.view;

import dev.blindfold.server.catalog.Vouchers;
import dev.blindfold.server.table.SchemaWork;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Follows routines that move between the database and the trusted side with the views and policies that call them. */
public final class TrustedCallers {
    /** Each view that calls a user's routine: whether one of those has moved, and whether the view is a stub. */
    private static final String VIEWS = """
            SELECT c.oid, bool_or(blindfold.declared_body(prosrc) IS NOT NULL), bool_or(p.oid = 'blindfold.attended'::regproc)
            FROM pg_proc p JOIN pg_depend d ON d.refclassid = p.tableoid AND d.refobjid = p.oid
            JOIN pg_rewrite r ON d.classid = r.tableoid AND d.objid = r.oid AND ev_type = '1'
            JOIN pg_class c ON c.oid = ev_class AND relkind = 'v' AND pg_has_role(relowner, 'USAGE') AND NOT pg_is_other_temp_schema(relnamespace)
            WHERE p.oid >= 16384 GROUP BY 1 HAVING bool_or(pronamespace <> 'blindfold'::regnamespace) ORDER BY 1""";

    private final SchemaWork work;
    private final Policies policies;
    private final Set<String> moved;

    /** Make it before anything changes. */
    public TrustedCallers(SchemaWork work) {
        this.work = work;
        policies = new Policies(work);
        moved = moved();
    }

    /** Only an admin's statement gives the trusted side text that was in the database. */
    public void settle() {
        if (moved.equals(moved()) || !work.context().identity().isAdmin()) {
            return;
        }
        List<Integer> views = work.query(VIEWS).stream()
                .filter(row -> row.flag(1) ? !row.flag(2) : row.flag(2) && hasBecomePlain(row.integer(0)))
                .map(row -> row.integer(0))
                .toList();
        if (!views.isEmpty()) {
            SavedView.remake(work, views);
        }
        policies.settle();
    }

    private boolean hasBecomePlain(int view) {
        return work.editor()
                .view(view)
                .filter(definition -> StoredQuery.with(work, definition, query -> StoredQuery.ofView(work, query))
                        .isEmpty())
                .isPresent();
    }

    private Set<String> moved() {
        return work.context().catalog().vouchers().entries().entrySet().stream()
                .filter(entry -> entry.getValue().equals(Vouchers.MOVED))
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }
}
