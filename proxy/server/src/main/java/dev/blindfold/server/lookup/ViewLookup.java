package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.Described;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.sql.bind.ViewWindow;
import dev.blindfold.sql.catalog.StoredView;
import dev.blindfold.sql.tree.Lists;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Asks the session's connection about a view's options, and about what its role may do with the view. */
final class ViewLookup {
    private static final String QUERY =
            "SELECT * FROM blindfold.describe_view($1, $2, pg_catalog.current_schemas(true))";

    private ViewLookup() {}

    /** A view that leads the role, with its own rights, to one of the policies that the proxy applies is expanded too. */
    static StoredView read(SqlChannel database, Described view, ViewDefinition definition, Set<String> applied) {
        Row row = database.query(QUERY, Integer.toUnsignedString(view.oid()), definition.expanded())
                .getFirst();
        return new StoredView(
                definition.query(),
                definition.expanded()
                        || (accesses(row, 4).contains(StoredView.Access.SELECT) && leadsTo(database, view, applied)),
                row.flag(0),
                StoredView.CheckOption.valueOf(row.text(1)),
                view.has(ViewWindow.NUMBER),
                accesses(row, 2),
                accesses(row, 3),
                accesses(row, 4),
                accesses(row, 5));
    }

    /** Why a materialized view's content is not to be believed, if it is not. */
    static Optional<String> emptied(SqlChannel database, Described view) {
        String sql = "SELECT FROM blindfold.emptied WHERE snapshot::pg_catalog.oid OPERATOR(pg_catalog.=) $1";
        return database.query(sql, Integer.toUnsignedString(view.oid())).stream()
                .findFirst()
                .map(_ -> "it was restored without its rows; run REFRESH MATERIALIZED VIEW");
    }

    private static boolean leadsTo(SqlChannel database, Described view, Set<String> policies) {
        String sql = "SELECT id FROM blindfold.policies_reached($1, '', false, $2)";
        return !policies.isEmpty()
                && database.query(sql, SqlArrays.oids(List.of(view.oid())), SqlArrays.texts(policies)).stream()
                        .anyMatch(row -> policies.contains(row.text(0)));
    }

    private static Set<StoredView.Access> accesses(Row row, int column) {
        return Set.copyOf(Lists.map(SqlArrays.names(row.text(column)), StoredView.Access::valueOf));
    }
}
