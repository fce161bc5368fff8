package dev.blindfold.server.catalog;

import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A view as its author wrote it. The database holds only the rewritten form, which reads ciphertext.
 *
 * @param query the SELECT alone. Catalog queries and exports show it, so its relations are best qualified.
 * @param searchPath the setting under which it was written
 * @param expanded whether the database holds only a stub, and the proxy puts the query into each statement
 * @param original PostgreSQL's own text of a view that was once plain, until something in it is renamed. It has the
 *     aliases, USING and WINDOW clauses that the query has lost.
 */
public record ViewDefinition(
        String query,
        String searchPath,
        boolean expanded,
        @Nullable String original) {
    public ViewDefinition(String query, String searchPath, boolean expanded) {
        this(query, searchPath, expanded, null);
    }

    public ViewDefinition withOriginal(@Nullable String text) {
        return new ViewDefinition(query, searchPath, expanded, text);
    }

    ViewDefinition withTexts(UnaryOperator<String> change) {
        return new ViewDefinition(
                change.apply(query), searchPath, expanded, original == null ? null : change.apply(original));
    }
}
