package dev.blindfold.server.table;

import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Set;

/**
 * PostgreSQL prints some comparisons without their operator's schema. Where that operator is a user's or an extension's, the
 * text means something else when it is read again: values of citext would be compared as text.
 */
final class UnnamedOperators {
    private static final Set<Syntax> FORMS =
            Set.of(Syntax.IS_DISTINCT_FROM, Syntax.IS_NOT_DISTINCT_FROM, Syntax.NULLIF, Syntax.SIMPLE_CASE, Syntax.ROW);

    /** The same in a stored expression. */
    private static final String USES = "(?:DISTINCTEXPR|NULLIFEXPR) :opno (\\d+)"
            + "|OPEXPR :opno (\\d+) [^{]*(?:[{](?:RELABELTYPE|FUNCEXPR|COERCEVIAIO) [^{]*)*[{]CASETESTEXPR"
            + "|:opnos [(]o ([\\d ]+)";

    /** The objects that have one, among those that depend on the relation {@code used}. */
    private static final String OBJECTS = """
            SELECT DISTINCT pg_describe_object(classid, objid, 0) FROM used, regexp_matches(CASE classid
                WHEN 'pg_constraint'::regclass THEN (SELECT conbin::text FROM pg_constraint WHERE oid = objid)
                WHEN 'pg_class'::regclass THEN (SELECT concat(indexprs, indpred) FROM pg_index WHERE indexrelid = objid)
                WHEN 'pg_attrdef'::regclass THEN (SELECT adbin::text FROM pg_attrdef WHERE oid = objid)
                WHEN 'pg_policy'::regclass THEN (SELECT concat(polqual, polwithcheck) FROM pg_policy WHERE oid = objid)
                END, $uses$""" + USES + """
            $uses$, 'g') found
            JOIN pg_operator o ON o.oid = ANY (string_to_array(array_to_string(found, ''), ' ')::oid[])
            WHERE oprnamespace <> 'pg_catalog'::regnamespace""";

    private static final String OF_COLUMN = """
            , used AS (
                SELECT classid, objid FROM attribute
                JOIN pg_depend ON refclassid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum)
            """;

    private static final String OF_TABLE = """
            WITH used AS (SELECT classid, objid FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = $1)
            """;

    private UnnamedOperators() {}

    /** For the checks, indexes, defaults, generated columns and policies that a change of this column's label would make again. */
    static List<SqlException> refusals(SchemaWork work, TableColumn column) {
        // The catalog has the conditions of an encrypted column's policies, so those are not printed again.
        String spared = column.encrypted() == null ? "" : " AND classid <> 'pg_policy'::regclass";
        return column.query(work, OF_COLUMN + OBJECTS + spared).stream()
                .map(row -> refusal(row.text(0), "encrypted column " + column))
                .toList();
    }

    /** Whether it has one of those comparisons, with any operator. */
    static boolean mayBeIn(Clause clause) {
        return Lists.any(
                Trees.inventory(clause.tree()).expressions(),
                part -> part instanceof Expr.Form form && FORMS.contains(form.syntax()));
    }

    /** For what a client has just declared on a {@link Scratch} table. */
    static void refuseOn(SchemaWork work, String scratch) {
        if (!work.query(OF_TABLE + OBJECTS, scratch).isEmpty()) {
            throw refusal("this expression", "an encrypted column");
        }
    }

    private static SqlException refusal(String object, String column) {
        return SqlException.refusal(
                object + " reads " + column + ", and uses an operator that is not PostgreSQL's own without naming it",
                "Write IS DISTINCT FROM, NULLIF, CASE x WHEN and comparisons of rows out, with = or <.");
    }
}
