package dev.blindfold.server.view;

import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.catalog.StoredPolicy;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.ddl.Reprinted;
import dev.blindfold.sql.tree.Lists;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One condition of an existing policy.
 *
 * @param clause USING or WITH CHECK
 * @param id under which the catalog has it, if it does
 * @param printed as the database has it
 * @param path supplies the operators that {@code printed} does not name
 * @param trustedCalls the routines that it calls and that have moved to the trusted side, as SQL names
 */
record PolicySite(
        int table,
        String policy,
        String clause,
        @Nullable String id,
        String printed,
        Set<String> trustedCalls,
        String path) {
    private static final String SITES = """
            SELECT polrelid, polname, clause, blindfold.policy_id(tree, polrelid), pg_get_expr(tree, polrelid), ARRAY(
                SELECT format('"%s"."%s"', replace(nspname, '"', '""'), replace(proname, '"', '""'))
                FROM pg_depend d JOIN pg_proc f ON d.refclassid = f.tableoid AND d.refobjid = f.oid
                JOIN pg_namespace n ON n.oid = pronamespace
                WHERE d.classid = p.tableoid AND d.objid = p.oid AND blindfold.declared_body(prosrc) IS NOT NULL
                  AND strpos(tree::text, 'funcid ' || f.oid || ' ') > 0), (
                SELECT concat_ws(', ', 'pg_catalog', string_agg(DISTINCT oprnamespace::regnamespace::text, ', '))
                FROM pg_depend d JOIN pg_operator o ON d.refclassid = o.tableoid AND d.refobjid = o.oid
                WHERE d.classid = p.tableoid AND d.objid = p.oid AND oprname = '=' AND tree::text ~ $$DISTINCTEXPR|NULLIFEXPR|CASETESTEXPR$$)
            FROM pg_policy p, LATERAL (VALUES ('USING', polqual), ('WITH CHECK', polwithcheck)) c (clause, tree)
            WHERE tree IS NOT NULL AND NOT pg_is_other_temp_schema((SELECT relnamespace FROM pg_class WHERE oid = polrelid)) AND\s""";

    /** The test is SQL over {@code pg_policy p} and the condition's {@code tree}. */
    static List<PolicySite> where(SchemaWork work, String test, Object... values) {
        return Lists.map(
                work.query(SITES + test + " ORDER BY p.oid, clause", values),
                row -> new PolicySite(
                        row.integer(0),
                        row.text(1),
                        row.text(2),
                        row.optionalText(3),
                        row.text(4),
                        Set.copyOf(SqlArrays.names(row.text(5))),
                        row.text(6)));
    }

    Optional<StoredPolicy> stored(SchemaWork work) {
        return Optional.ofNullable(id).flatMap(work.context().catalog().rowSecurity()::find);
    }

    /** As its author meant it. */
    ViewDefinition definition(SchemaWork work) {
        return stored(work)
                .map(StoredPolicy::definition)
                .orElseGet(() -> new ViewDefinition(
                        Reprinted.asWritten(
                                "SELECT FROM " + work.relation(table).name().sql() + " WHERE " + printed),
                        path,
                        false,
                        printed));
    }

    /** Runs under the search path of the moment. */
    void set(SchemaWork work, String condition) {
        work.runEdited("ALTER POLICY %s ON %s %s (%s)"
                .formatted(Name.quote(policy), work.relation(table).name().sql(), clause, condition));
    }
}
