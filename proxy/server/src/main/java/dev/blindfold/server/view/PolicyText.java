package dev.blindfold.server.view;

import dev.blindfold.server.catalog.Temporaries;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.bind.SettingCall;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Trees;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** The text that catalogs show for a condition of a policy over encrypted columns. */
final class PolicyText {
    private PolicyText() {}

    /**
     * PostgreSQL's own, from a plain twin of the table, where the database may see the condition and the twin is all that
     * it reads. Otherwise the proxy's.
     */
    static String of(SchemaWork work, StoredQuery stored, Relation table, String printed) {
        Trees.Inventory parts = Trees.inventory(stored.query());
        if (hasValues(stored.query())
                || parts.queries().size() > 1
                || Temporaries.includes(table.name())
                || parts.expressions().stream()
                        .anyMatch(it ->
                                it instanceof Expr.Call call && call.function().startsWith("blindfold."))
                || work.context()
                        .catalog()
                        .relation(new Name("pg_temp", table.name().name()))
                        .isPresent()) {
            return printed;
        }
        return work.internally(() -> {
            String twin = new Name("pg_temp", table.name().name()).sql();
            work.execute("CREATE TABLE %s (%s)"
                    .formatted(
                            twin,
                            String.join(
                                    ", ",
                                    Lists.map(
                                            table.columns(),
                                            it -> Name.quote(it.name()) + " " + work.spelling(it.type())))));
            work.execute("CREATE POLICY twin ON " + twin + " USING (" + printed + ")");
            String text = work.texts(
                            "SELECT pg_get_expr(polqual, polrelid) FROM pg_policy WHERE polrelid = $1::regclass", twin)
                    .getFirst();
            work.execute("DROP TABLE " + twin);
            return text;
        });
    }

    /** Whether it has a constant that could be a secret: any but NULL, the empty string and the arguments of current_setting. */
    static boolean hasValues(Query query) {
        Set<Expr> harmless = Collections.newSetFromMap(new IdentityHashMap<>());
        List<Expr> parts = Trees.inventory(query).expressions();
        parts.stream()
                .flatMap(part -> SettingCall.of(part).filter(call -> !call.sets()).stream())
                .forEach(it -> it.call().arguments().forEach(argument -> harmless.add(SettingCall.bare(argument))));
        return parts.stream()
                .anyMatch(part -> part instanceof Expr.Literal it && !it.text().isEmpty() && !harmless.contains(it));
    }
}
