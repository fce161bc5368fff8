package dev.blindfold.server.trigger;

import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.RowHooks;
import dev.blindfold.server.lookup.CatalogEditor;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.ddl.Truncate;
import dev.blindfold.sql.tree.Lists;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Fires the triggers of every table that a TRUNCATE empties. */
public final class Truncation {
    /** The tables one step on from these: their children, or those with a foreign key to them. */
    private static final String NEXT = """
            SELECT inhrelid FROM pg_catalog.pg_inherits WHERE $2 AND inhparent OPERATOR(pg_catalog.=) ANY ($1::pg_catalog.oid[])
            UNION
            SELECT conrelid FROM pg_catalog.pg_constraint WHERE NOT $2 AND confrelid OPERATOR(pg_catalog.=) ANY ($1::pg_catalog.oid[])
            ORDER BY 1""";

    private Truncation() {}

    /** The action has the database run the statement, and returns the tag. */
    public static String run(Context context, Truncate statement, Supplier<String> action) {
        if (!context.catalog().bodies().areNeeded()) {
            return action.get();
        }
        CatalogEditor editor = context.catalog().edit();
        List<RowHooks> hooks = tables(context, statement).stream()
                .flatMap(oid -> editor.relation(oid).stream())
                .filter(table -> table.fires(Trigger.Event.TRUNCATE))
                .map(context::hooks)
                .toList();
        hooks.forEach(it -> it.start(Set.of(Trigger.Event.TRUNCATE), Set.of()));
        String tag = hooks.isEmpty() ? action.get() : Marks.writing(context, action);
        hooks.forEach(RowHooks::end);
        return tag;
    }

    static Set<Integer> tables(Context context, Truncate statement) {
        Set<Integer> tables = new LinkedHashSet<>();
        for (Truncate.Table table : statement.tables()) {
            context.catalog().relation(table.name()).ifPresent(found -> {
                Set<Integer> tree = new LinkedHashSet<>(List.of(found.oid()));
                tables.addAll(table.only() ? tree : spread(context, tree, true));
            });
        }
        return statement.cascades() ? spread(context, tables, false) : tables;
    }

    /** Adds the tables' children, or those that reference them, at any depth. */
    static Set<Integer> spread(Context context, Set<Integer> tables, boolean toChildren) {
        for (boolean grew = true; grew; ) {
            grew = tables.addAll(Lists.map(
                    context.database().query(NEXT, SqlArrays.oids(tables), toChildren), row -> row.integer(0)));
        }
        return tables;
    }
}
