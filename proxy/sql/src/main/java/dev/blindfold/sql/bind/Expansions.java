package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.StoredView;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Puts the queries of views in their place, with the rights that the database would have applied. */
final class Expansions {
    /** A stub through which the tables of its view, and of all views below, are reached. */
    private record Stub(Relation view, List<ViewWindow> windows) {}

    /** A window, and its stub as a relation. */
    record Opening(ViewWindow window, Relation stub, boolean isOnlyOne) {}

    private final Catalog catalog;
    private @Nullable Stub stub;
    private int reader;

    Expansions(Catalog catalog) {
        this.catalog = catalog;
    }

    Query queryOf(Relation view) {
        WrittenQuery definition = WrittenQuery.parse(requireNonNull(view.view()).query());
        definition.references(catalog);
        return (Query) definition.tree();
    }

    /** The query to read in a view's place. No outer condition is moved past an OFFSET, which makes the barrier. */
    Query forReading(Relation view) {
        Query query = queryOf(view);
        Query.Limit limit = query.limit();
        return requireNonNull(view.view()).barrier() && limit.offset() == null
                ? new Query(
                        query.with(),
                        query.body(),
                        query.order(),
                        new Query.Limit(limit.count(), Expr.Literal.number(0), limit.withTies()),
                        query.locks())
                : query;
    }

    /** Runs steps that bind a view's query, for a statement that needs these rights on the view. */
    <T> T inside(Relation view, Set<StoredView.Access> needed, Supplier<T> steps) {
        Stub outerStub = stub;
        int outerReader = reader;
        if (stub == null) {
            stub = stubFor(view, needed);
        }
        reader = view.oid();
        T result = steps.get();
        stub = outerStub;
        reader = outerReader;
        return result;
    }

    boolean areThroughStub() {
        return stub != null;
    }

    /** How to reach a table that the query in hand names, if not by its name. */
    @Nullable
    Opening opening(Relation table, boolean only) {
        Stub through = stub;
        if (through == null) {
            return null;
        }
        ViewWindow window = through.windows().stream()
                .filter(it -> it.shows(reader, table.name(), only))
                .findFirst()
                .orElseThrow(() -> ownersRights(through.view()));
        return new Opening(window, window.in(through.view()), through.windows().size() == 1);
    }

    static SqlException ownersRights(Relation view) {
        return SqlException.refusal(
                "view " + view.name().name()
                        + " computes on encrypted columns, and cannot lend its owner's rights for this",
                "Give the role the same rights on the view's tables, or use the view as its owner.");
    }

    private @Nullable Stub stubFor(Relation view, Set<StoredView.Access> needed) {
        StoredView stored = requireNonNull(view.view());
        if (!stored.partlyGranted().containsAll(needed)) {
            throw new SqlException(
                    SqlState.INSUFFICIENT_PRIVILEGE,
                    "permission denied for view " + view.name().name());
        }
        if (!stored.granted().containsAll(needed)) {
            throw SqlException.refusal(
                    "view " + view.name().name()
                            + " computes on encrypted columns, and cannot be used with rights on only some of its own",
                    "Grant the right on the whole view, or make a view of those columns.");
        }
        if (stored.direct().contains(StoredView.Access.SELECT)
                && stored.direct().containsAll(needed)) {
            return null;
        }
        List<ViewWindow> windows = ViewWindow.of(view, catalog);
        if (windows.isEmpty()) {
            throw ownersRights(view);
        }
        return new Stub(view, windows);
    }
}
