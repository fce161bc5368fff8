package dev.blindfold.server.catalog;

import dev.blindfold.sql.catalog.Name;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The temporary relations that a session has made. They end with it, so the catalog does not record them.
 *
 * @param names all of them, dropped ones too
 * @param encrypted the names of those that have had an encrypted column
 * @param views by OID
 */
public record Temporaries(
        Set<String> names, Set<String> encrypted, Map<Integer, ViewDefinition> views, Set<Vacancy> vacancies) {
    static final String SCHEMA = "pg_temp";

    public Temporaries() {
        this(new HashSet<>(), new HashSet<>(), new HashMap<>(), new HashSet<>());
    }

    public static boolean includes(Name relation) {
        return SCHEMA.equals(relation.schema());
    }

    public Optional<ViewDefinition> definition(int oid, Name view, Snapshot snapshot) {
        return Optional.ofNullable(
                includes(view) ? views.get(oid) : snapshot.contents().views().get(view));
    }
}
