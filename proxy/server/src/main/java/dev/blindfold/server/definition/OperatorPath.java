package dev.blindfold.server.definition;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.routine.Footprint;
import dev.blindfold.values.ArrayText;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The search path for text that PostgreSQL would have bound once and for all: a trigger's WHEN, an unquoted body, a rule or
 * a domain's check. Such text need not name its operators' schemas, and IS DISTINCT FROM cannot. Under a path that lacks
 * the operators of citext, it would compare such values as text.
 */
public final class OperatorPath {
    /** The users' equalities whose schema is off the path. */
    private static final String UNSEEN = """
             FROM pg_catalog.pg_operator o JOIN pg_catalog.pg_namespace n ON n.oid OPERATOR(pg_catalog.=) oprnamespace
            WHERE o.oid OPERATOR(pg_catalog.>=) 16384 AND oprname OPERATOR(pg_catalog.=) '='
              AND nspname OPERATOR(pg_catalog.!~) '^(pg_|blindfold$)' AND pg_catalog.has_schema_privilege(n.oid, 'USAGE')
              AND nspname OPERATOR(pg_catalog.<>) ALL (pg_catalog.current_schemas(true))
            """;

    private static final String WIDENED = """
            SELECT pg_catalog.current_setting('search_path'), pg_catalog.string_agg(DISTINCT pg_catalog.quote_ident(nspname), ', ')
            """ + UNSEEN;

    /** A dump is restored under an empty path, and means the operators that the text had. */
    private static final String BYPASSED = "SELECT nspname, oprleft::pg_catalog.regtype" + UNSEEN + """
            AND pg_catalog.current_schema() IS NOT NULL
            AND EXISTS (SELECT FROM pg_catalog.pg_cast WHERE castsource OPERATOR(pg_catalog.=) oprleft AND castcontext OPERATOR(pg_catalog.=) 'i')
            AND EXISTS (SELECT FROM pg_catalog.pg_type t WHERE t.oid OPERATOR(pg_catalog.=) ANY ($1::pg_catalog.oid[])
                        AND oprleft OPERATOR(pg_catalog.=) ANY (ARRAY[t.oid, typbasetype]) AND oprleft OPERATOR(pg_catalog.>=) 16384)""";

    private OperatorPath() {}

    /** The connection's path, followed by the schemas that it lacks. Nearly always it lacks none, and this is empty. */
    public static Optional<String> widened(SqlChannel database) {
        Row row = database.query(WIDENED).getFirst();
        String path = row.text(0);
        return Optional.ofNullable(row.optionalText(1)).map(more -> path.isBlank() ? more : path + ", " + more);
    }

    /** For new text that is kept as written. Its author's path must not give it another meaning than the widened one will. */
    public static void requireSameUnderIt(
            SqlChannel database, Catalog catalog, String object, Footprint text, List<SqlType> given) {
        List<Integer> types = Stream.concat(
                        given.stream(),
                        text.relations().stream()
                                .flatMap(name -> catalog.relation(name).stream())
                                .flatMap(relation -> relation.columns().stream().map(Relation.Column::type)))
                .map(SqlType::oid)
                .toList();
        for (Row row : database.query(BYPASSED, ArrayText.ofOids(types))) {
            throw SqlException.refusal(
                    "%s handles encrypted columns and values of %s, whose operators are not on the search path"
                            .formatted(object, row.text(1)),
                    "Add the schema " + row.text(0) + " to search_path while you make it.");
        }
    }
}
