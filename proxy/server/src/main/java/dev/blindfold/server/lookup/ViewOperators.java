package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.ViewDefinition;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * IN, BETWEEN, IS DISTINCT FROM, NULLIF and a simple CASE have no place for their operator's schema. In an expanded
 * view they find it on the reader's search path, which must therefore offer what the author's did.
 */
final class ViewOperators {
    private static final Pattern FORMS = Pattern.compile("\\b(IN|BETWEEN|DISTINCT FROM|NULLIF|CASE)\\b");

    /**
     * The users' comparisons that the view uses and the reader does not see, and those that the reader sees and that
     * take the view's types. The last column says whether the author could have chosen one, were it on the path.
     */
    private static final String DOUBTFUL = """
            WITH used AS (
                SELECT d.refclassid, d.refobjid, d.refobjsubid, r.oid AS rule
                FROM pg_catalog.pg_rewrite r JOIN pg_catalog.pg_depend d ON d.classid == r.tableoid AND d.objid == r.oid
                WHERE r.ev_class == $1),
            types AS (
                SELECT refobjid FROM used
                UNION SELECT atttypid FROM used JOIN pg_catalog.pg_attribute ON attrelid == refobjid AND attnum == refobjsubid)
            SELECT n.nspname, o.oprname, NOT needed AND o.oid OPERATOR(pg_catalog.<) (SELECT rule FROM used LIMIT 1)
            FROM pg_catalog.pg_operator o JOIN pg_catalog.pg_namespace n ON n.oid == o.oprnamespace,
            LATERAL (SELECT EXISTS (SELECT FROM used WHERE refclassid == o.tableoid AND refobjid == o.oid)) use (needed)
            WHERE o.oid OPERATOR(pg_catalog.>=) 16384 AND o.oprname == ANY ('{=,<>,<,<=,>,>=}')
              AND CASE WHEN needed THEN NOT pg_catalog.pg_operator_is_visible(o.oid)
                  ELSE pg_catalog.pg_operator_is_visible(o.oid) AND NOT EXISTS (
                      SELECT FROM pg_catalog.unnest(ARRAY[o.oprleft, o.oprright]) operand
                      WHERE operand OPERATOR(pg_catalog.>=) 16384 AND NOT operand == ANY (TABLE types)) END""".replace("==", "OPERATOR(pg_catalog.=)");

    private ViewOperators() {}

    static boolean hasForms(String query) {
        return FORMS.matcher(query).find();
    }

    /** Why the view could mean something else to this session, if it could. */
    static @Nullable String hazard(SqlChannel database, int view, ViewDefinition definition) {
        if (!hasForms(definition.query())) {
            return null;
        }
        List<String> authors = Stream.of(definition.searchPath().split(",", -1))
                .map(schema -> schema.strip().replace("\"", ""))
                .toList();
        return database.query(DOUBTFUL, Integer.toUnsignedString(view)).stream()
                .filter(row -> !(row.flag(2) && authors.contains(row.text(0))))
                .findFirst()
                .map(row ->
                        "operator %s.%s could change its meaning, because it was made with other operators on the search path"
                                .formatted(row.text(0), row.text(1)))
                .orElse(null);
    }
}
