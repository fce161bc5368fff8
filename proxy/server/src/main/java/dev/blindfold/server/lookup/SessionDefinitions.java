package dev.blindfold.server.lookup;

import dev.blindfold.server.definition.DefinitionSource;
import dev.blindfold.server.definition.Definitions;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.ArrayText;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The users' objects as one session sees them: the committed ones, unless its transaction has run DDL. */
final class SessionDefinitions implements DefinitionSource {
    private static final String MAY_CALL = """
            SELECT pg_catalog.bool_and(pg_catalog.has_function_privilege(routine, 'EXECUTE'))
            FROM pg_catalog.unnest($1::pg_catalog.oid[]) routine""";

    private final CatalogView session;
    private final CommittedDefinitions committed;
    private volatile @Nullable Definitions own;
    private long readAt;

    SessionDefinitions(CatalogView session, CommittedDefinitions committed) {
        this.session = session;
        this.committed = committed;
    }

    @Override
    public Definitions current() {
        Definitions known = own;
        return known != null ? known : committed.current();
    }

    @Override
    public void expire() {
        committed.expire();
    }

    /** Brings {@link #current} up to date with the transaction. This may use the session's connection. */
    Definitions refresh() {
        Definitions known = own;
        if (session.ranDdl() && (known == null || readAt != session.generation())) {
            readAt = session.generation();
            own = committed.read(session.database(), session.snapshot(), known == null ? Definitions.NONE : known);
        }
        return current();
    }

    /** A savepoint may have taken away what the transaction had made. */
    void refreshIfOwn() {
        if (own != null) {
            refresh();
        }
    }

    void transactionEnded() {
        own = null;
    }

    boolean has(SqlType type) {
        if (BuiltinTypes.isBuiltin(type) || type.isOpen()) {
            return BuiltinTypes.isPortable(type);
        }
        if (!refresh().isPortable(type) && committed.want(type)) {
            readAt = -1;
        }
        return refresh().isPortable(type);
    }

    /** The finishing database knows no roles, so what this one may not call is left for the database to deny. */
    boolean has(Name name) {
        Definitions definitions = refresh();
        if (!definitions.has(name)) {
            return false;
        }
        Set<Integer> restricted = definitions.restricted(name);
        return restricted.isEmpty()
                || "t"
                        .equals(session.database()
                                .query(MAY_CALL, ArrayText.ofOids(restricted))
                                .getFirst()
                                .optionalText(0));
    }
}
