package dev.blindfold.sql.secrecy;

import dev.blindfold.sql.catalog.Additions;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Locale;

/** Finds where text search may use a user's configuration that the finishing database lacks. */
record TextSearch(Catalog catalog) {
    static final SqlType CONFIGURATION = SqlType.of(3734);

    boolean mayUseUsers(Expr.Call call) {
        if (!searches(call)) {
            return false;
        }
        Expr first = call.arguments().getFirst();
        boolean named = catalog.routine(Name.of(call.name())).stream()
                .flatMap(routine -> routine.meantBy(call.inputs().size()).overloads().stream())
                .allMatch(it -> it.signature().parameters().getFirst() == CONFIGURATION.oid());
        if (first instanceof Expr.Literal it && named) {
            return isUsers(it);
        }
        // A cast answers for itself.
        return catalog.additions().overridesSearch() && !(first instanceof Expr.Cast it && isConfiguration(it));
    }

    /** For a cast to {@code regconfig}. */
    boolean mayUseUsers(Expr.Cast cast) {
        return cast.value() instanceof Expr.Literal it
                ? it.kind() == Expr.Literal.Kind.NUMBER || isUsers(it)
                : !(cast.value() instanceof Expr.Param)
                        || catalog.additions().configurations().stream()
                                .anyMatch(it -> !catalog.isPortable(new Name(null, it)));
    }

    /** With text on its left, the match operator uses the default configuration. */
    boolean mayUseUsers(Expr.Operator operator) {
        return operator.symbol().equals("@@")
                && catalog.additions().overridesSearch()
                && !(operator.operands().getFirst() instanceof Expr.Call call && searches(call));
    }

    static boolean isConfiguration(Expr.Cast cast) {
        return cast.type().names().getLast().equals("regconfig") && !cast.type().array();
    }

    private boolean searches(Expr.Call call) {
        return !call.arguments().isEmpty()
                && catalog.routine(Name.of(call.name()))
                        .filter(it -> TrustedFunctions.takes(it, CONFIGURATION))
                        .isPresent();
    }

    private boolean isUsers(Expr.Literal name) {
        Additions additions = catalog.additions();
        List<String> parts = List.of(name.text().replace("\"", "").strip().split("\\s*\\.\\s*", -1));
        if (catalog.isPortable(Name.of(parts))) {
            return false;
        }
        return (parts.size() == 2 && !parts.getFirst().equalsIgnoreCase("pg_catalog"))
                || additions.configurations().contains(parts.getLast())
                || additions.configurations().contains(parts.getLast().toLowerCase(Locale.ROOT));
    }
}
