package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Optional;

/** Finds a type and its modifier from their spelling, and the other way round. */
final class TypeLookup {
    private static final String QUERY = """
            SELECT oid, typmodin::pg_catalog.oid OPERATOR(pg_catalog.<>) 0::pg_catalog.oid
            FROM pg_catalog.pg_type WHERE oid OPERATOR(pg_catalog.=) pg_catalog.to_regtype($1)::pg_catalog.oid""";

    private TypeLookup() {}

    static String spelling(CatalogView session, SqlType type) {
        if (BuiltinTypes.isBuiltin(type)) {
            return BuiltinTypes.spelling(type);
        }
        String sql =
                "SELECT (pg_catalog.pg_identify_object('pg_catalog.pg_type'::pg_catalog.regclass, $1, 0)).identity";
        return session.database()
                .query(sql, Integer.toUnsignedString(type.oid()))
                .getFirst()
                .text(0);
    }

    static Optional<SqlType> find(CatalogView session, String spelling) {
        boolean shareable = spelling.startsWith("pg_catalog.") || spelling.startsWith("\"pg_catalog\".");
        SqlType known = shareable ? session.shared().builtinTypes().getIfPresent(spelling) : null;
        if (known != null) {
            return Optional.of(known);
        }
        List<Row> rows = session.database().query(QUERY, spelling);
        if (rows.isEmpty()) {
            return Optional.empty();
        }
        Row row = rows.getFirst();
        // Before version 17 no function gives the modifier. The database has just read the text as one type's name.
        SqlType type = row.flag(1)
                ? session.database()
                        .describe("SELECT CAST(NULL AS " + spelling + "\n)", List.of())
                        .fields()
                        .getFirst()
                        .type()
                : SqlType.of(row.integer(0));
        if (shareable) {
            session.shared().builtinTypes().put(spelling, type);
        }
        return Optional.of(type);
    }
}
