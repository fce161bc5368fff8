package dev.blindfold.server.lookup;

import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.sql.largeobject.ObjectFunction;
import java.util.Collection;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds where the database itself would handle a large object's content, and so take ciphertext for it or store it plain. */
final class ObjectHazards {
    private static final String TABLE = "pg_largeobject";
    private static final int TABLE_OID = 2613;

    /** Matches a stored tree that calls such a function or reads the table. */
    private static final String IN_TREE = ObjectFunction.oidsHandlingContent()
            .mapToObj(Integer::toString)
            .collect(Collectors.joining("|", ":relid " + TABLE_OID + " |:funcid (", ") "));

    private final CatalogView session;

    ObjectHazards(CatalogView session) {
        this.session = session;
    }

    /** For a built-in function or a system table. */
    Optional<String> ofName(String name) {
        return (ObjectFunction.handlesContent(name) || name.equals(TABLE)) && new ObjectKeys(session).areInUse()
                ? Optional.of(
                        "the content of large objects is encrypted, so it can be read and written only by a driver's"
                                + " large-object calls, or in a statement's outermost select list")
                : Optional.empty();
    }

    Optional<String> ofRules(Collection<Integer> relations, Set<String> names) {
        return session
                .database()
                .query(
                        "SELECT * FROM blindfold.rules_matching($1, $2::pg_catalog.name[], $3)",
                        SqlArrays.oids(relations),
                        SqlArrays.texts(names),
                        IN_TREE)
                .stream()
                .findFirst()
                .map(row -> row.text(0) + " handles the content of large objects, which is encrypted");
    }
}
