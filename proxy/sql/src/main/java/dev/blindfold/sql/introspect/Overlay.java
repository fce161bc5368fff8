package dev.blindfold.sql.introspect;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How one system catalog is to look. In the SQL here, {@code x} is the catalog's row and {@code y} the proxy's. It runs
 * under the client's search path, so it qualifies its operators.
 *
 * @param filter the rows to keep
 * @param changed expressions in place of columns
 * @param added a function that gives further rows
 * @param addedValues their columns; the others are NULL
 */
record Overlay(
        String filter,
        Map<String, String> changed,
        @Nullable String added,
        Map<String, String> addedValues) {
    /** A column of a system catalog in this version of PostgreSQL. */
    record Column(String name, String type) {}

    private static final String EQUALS = " OPERATOR(pg_catalog.=) ";
    private static final String SCHEMA = "'blindfold'::pg_catalog.regnamespace::pg_catalog.oid";
    private static final String IS_USERS = " OPERATOR(pg_catalog.>=) 16384::pg_catalog.oid";
    private static final String NO_OID = "0::pg_catalog.oid";
    private static final String BLANK = "' '::pg_catalog.\"char\"";

    /** Only PostgreSQL can make the tree of an expression, and any one says that there is an expression. */
    private static final String SOME_TREE = "blindfold.some_tree()";

    /** By the catalog's name. */
    static final Map<String, Overlay> ALL = Map.ofEntries(
            Map.entry("pg_namespace", keeping(outside("oid"))),
            Map.entry("pg_type", keeping(outside("typnamespace"))),
            Map.entry("pg_proc", routines()),
            Map.entry("pg_trigger", triggers()),
            Map.entry("pg_operator", keeping(outside("oprnamespace"))),
            Map.entry("pg_extension", keeping(outside("extnamespace"))),
            Map.entry("pg_index", indexes(false)),
            Map.entry("pg_inherits", keeping(shown("inhrelid"))),
            Map.entry("pg_rewrite", keeping(shown("ev_class"))),
            Map.entry("pg_sequence", keeping(shown("seqrelid"))),
            Map.entry("pg_aggregate", keeping(notIn("aggfnoid::pg_catalog.oid", "pg_proc", "pronamespace"))),
            Map.entry("pg_statistic_ext", keeping("NOT pg_catalog.starts_with(x.stxname, 'bf$')")),
            Map.entry("pg_depend", dependencies()),
            Map.entry("pg_class", relations()),
            Map.entry("pg_attribute", attributes()),
            Map.entry("pg_attrdef", defaults(false)),
            Map.entry("pg_constraint", constraints(false)),
            Map.entry("pg_description", comments()),
            Map.entry("pg_stats", statistics()),
            Map.entry("pg_publication_tables", published()),
            Map.entry("pg_seclabel", labels()),
            Map.entry("pg_seclabels", labels()));

    /** For a statement that calls pg_get_expr. In these, text that the proxy's function can print stands for the trees. */
    static final Map<String, Overlay> PRINTABLE =
            Map.of("pg_index", indexes(true), "pg_attrdef", defaults(true), "pg_constraint", constraints(true));

    /** A subquery with the catalog's columns, and those of its system columns that the statement mentions. */
    String sql(String catalog, List<Column> columns) {
        // In this form the planner expects nearly every row to pass, as they do.
        String keeps = "CASE WHEN " + filter + " THEN true END IS NOT NULL";
        String sql = columns.stream()
                .map(column -> changed.getOrDefault(column.name(), "x." + Name.quote(column.name())) + " AS "
                        + Name.quote(column.name()))
                .collect(Collectors.joining(", ", "SELECT ", " FROM pg_catalog." + catalog + " x WHERE " + keeps));
        if (added == null) {
            return sql;
        }
        return columns.stream()
                .map(column -> column.name().equals("tableoid")
                        ? classOid(catalog)
                        : addedValues.getOrDefault(column.name(), "NULL") + "::" + typeOf(column))
                .collect(Collectors.joining(", ", sql + " UNION ALL SELECT ", " FROM blindfold." + added + "() y"));
    }

    private String typeOf(Column column) {
        return changed.containsKey(column.name()) ? "pg_catalog.text" : column.type();
    }

    private static Overlay keeping(String filter) {
        return new Overlay(filter, Map.of(), null, Map.of());
    }

    /** pg_dump complains of the members of an extension that it was not shown. */
    private static Overlay dependencies() {
        return new Overlay(
                "x.refclassid OPERATOR(pg_catalog.<>) " + classOid("pg_extension") + " OR "
                        + notIn("refobjid", "pg_extension", "extnamespace"),
                Map.of(),
                "added_dependencies",
                given(
                        Map.of("objsubid", "0", "refclassid", classOid("pg_class")),
                        "classid",
                        "objid",
                        "refobjid",
                        "refobjsubid",
                        "deptype"));
    }

    private static Overlay routines() {
        String isUsers = "x.oid" + IS_USERS;
        return new Overlay(
                outside("pronamespace"),
                Map.of(
                        "prosrc", ifAny(isUsers, "blindfold.declared_source(x.prosrc)", "prosrc"),
                        "prolang", ifAny(isUsers, "blindfold.declared_prolang(x.prosrc)", "prolang")),
                null,
                Map.of());
    }

    private static Overlay triggers() {
        return new Overlay(
                shown("tgrelid") + " AND NOT pg_catalog.starts_with(x.tgname, 'bf$')",
                Map.of(
                        "tgqual",
                        "CASE WHEN x.tgqual IS NULL THEN NULL WHEN blindfold.has_condition(x.oid) THEN x.tgqual END"),
                null,
                Map.of());
    }

    private static Overlay comments() {
        return new Overlay(
                "true",
                Map.of(),
                "added_comments",
                given(Map.of("classoid", classOid("pg_constraint"), "objsubid", "0"), "objoid", "description"));
    }

    /** Those of ciphertext say nothing of the values, so an encrypted column looks as if it had not been analysed. */
    private static Overlay statistics() {
        return keeping(
                "x.schemaname OPERATOR(pg_catalog.<>) 'blindfold' AND NOT pg_catalog.starts_with(x.attname, 'bf$')"
                        + " AND NOT EXISTS (SELECT FROM blindfold.placements p WHERE x.schemaname" + EQUALS
                        + "p.schema_name AND x.tablename"
                        + EQUALS + "p.relation_name AND x.attname" + EQUALS + "p.column_name)");
    }

    private static Overlay published() {
        return new Overlay(
                "x.schemaname OPERATOR(pg_catalog.<>) 'blindfold'",
                Map.of(
                        "attnames",
                        "ARRAY(SELECT a FROM pg_catalog.unnest(x.attnames) a WHERE NOT pg_catalog.starts_with(a, 'bf$'))"),
                null,
                Map.of());
    }

    private static Overlay indexes(boolean printable) {
        String isUsers = "x.indexrelid" + IS_USERS;
        String keys = "(blindfold.declared_keys(x.indexrelid)).";
        Map<String, String> changed = new HashMap<>();
        Stream.of("indkey", "indcollation", "indclass")
                .forEach(column -> changed.put(column, ifAny(isUsers, keys + column, column)));
        changed.put(
                "indexprs",
                printable
                        ? "CASE WHEN x.indexprs IS NOT NULL OR " + keys
                                + "folds THEN pg_catalog.concat('<', x.indexrelid, '>') END"
                        : "CASE WHEN %1$sfolds THEN COALESCE(x.indexprs, %2$s) WHEN %1$stranslated THEN NULL ELSE x.indexprs END"
                                .formatted(keys, SOME_TREE));
        changed.put("indpred", "CASE WHEN x.indpred IS NULL OR " + keys + "whole THEN NULL ELSE x.indpred END");
        return new Overlay(shown("indexrelid"), changed, null, Map.of());
    }

    private static Overlay relations() {
        String isUsers = "x.oid" + IS_USERS + " AND x.relkind" + EQUALS + "ANY ('{r,p,f,v,m}')";
        String isTable = "x.oid" + IS_USERS + " AND x.relkind" + EQUALS + "ANY ('{r,p,f}')";
        return new Overlay(
                outside("relnamespace") + " AND NOT (pg_catalog.starts_with(x.relname, 'bf$') AND x.relkind" + EQUALS
                        + "ANY ('{i,I}'))",
                Map.of(
                        "reloptions",
                                "NULLIF(pg_catalog.array_remove(x.reloptions, '" + Facet.NARROW_ROWS + "'), '{}')",
                        "relnatts", ifAny(isUsers, "blindfold.last_column(x.oid)", "relnatts"),
                        "relchecks",
                                ifAny(
                                        isTable,
                                        "x.relchecks OPERATOR(pg_catalog.+) blindfold.count_checks(x.oid)",
                                        "relchecks")),
                null,
                Map.of());
    }

    /**
     * Companions count as dropped, since pg_dump allows no gap in the numbers. Those after the last column are left out,
     * and so are the dropped columns among them.
     */
    private static Overlay attributes() {
        String mayBeCell = "x.atttypid" + IS_USERS;
        String isCompanion = "pg_catalog.starts_with(x.attname, 'bf$')";
        Map<String, String> changed = new HashMap<>();
        for (String column : List.of("atttypid", "atttypmod", "attlen", "attbyval", "attalign")) {
            changed.put(column, ifAny(mayBeCell, "(blindfold.declared_type(x.atttypid))." + column, column));
        }
        changed.put(
                "attstorage", ifAny(mayBeCell, "blindfold.swapped_storage(x.atttypid, x.attstorage)", "attstorage"));
        changed.put("attcollation", ifAny(mayBeCell, "blindfold.declared_collation(x.atttypid)", "attcollation"));
        String isGenerated = "(x.attrelid, x.attnum)" + EQUALS
                + "ANY (SELECT g.relation, g.number FROM blindfold.generated_columns() g)";
        changed.put(
                "atthasdef",
                isGenerated + " OR " + ifAny(mayBeCell, "blindfold.has_default(x.atttypid, x.attrelid)", "atthasdef"));
        changed.put("attgenerated", ifAny(isGenerated, "'s'::pg_catalog.\"char\"", "attgenerated"));
        Map.of(
                        "attname", "pg_catalog.concat('........pg.dropped.', x.attnum, '........')::pg_catalog.name",
                        "atttypid", NO_OID,
                        "attisdropped", "true",
                        "atthasdef", "false",
                        "attacl", "NULL")
                .forEach((column, value) -> changed.put(
                        column,
                        "CASE WHEN %s THEN %s ELSE %s END"
                                .formatted(isCompanion, value, changed.getOrDefault(column, "x." + column))));
        // An index has attributes too, named and typed after its keys.
        String key = " FROM blindfold.companion_keys(x.attrelid) k WHERE k.place" + EQUALS + "x.attnum)";
        String isKey = isCompanion + " AND EXISTS (SELECT" + key;
        String isTrigrams = "(SELECT CASE WHEN k.facet" + EQUALS + "'grams' THEN ";
        Map.of(
                        "attname", isTrigrams + "k.attname ELSE k.facet::pg_catalog.name END" + key,
                        "atttypid", isTrigrams + "23 ELSE 25 END::pg_catalog.oid" + key,
                        "attisdropped", "false")
                .forEach((column, value) -> changed.put(
                        column, "CASE WHEN %s THEN %s ELSE %s END".formatted(isKey, value, changed.get(column))));
        String precedes = "x.attnum OPERATOR(pg_catalog.<) blindfold.last_column(x.attrelid)";
        return new Overlay(
                "%1$s AND CASE WHEN %2$s THEN %3$s OR %4$s WHEN x.attisdropped THEN (%3$s) IS NOT FALSE ELSE true END"
                        .formatted(shown("attrelid"), isCompanion, precedes, isKey),
                changed,
                null,
                Map.of());
    }

    /** The value, where the cheap test passes and it is not null, and otherwise the column. */
    private static String ifAny(String test, String value, String column) {
        return "COALESCE(CASE WHEN " + test + " THEN " + value + " END, x." + column + ")";
    }

    /** A mirror's expression is hidden with its column. */
    private static Overlay defaults(boolean printable) {
        String isHidden = "EXISTS (SELECT FROM pg_catalog.pg_attribute a WHERE a.attrelid" + EQUALS
                + "x.adrelid AND a.attnum" + EQUALS + "x.adnum AND pg_catalog.starts_with(a.attname, 'bf$'))";
        return new Overlay(
                shown("adrelid") + " AND NOT " + isHidden,
                printable ? Map.of("adbin", "x.adbin::pg_catalog.text") : Map.of(),
                "added_defaults",
                given(
                        Map.of(
                                "adbin",
                                printable ? "blindfold.declared_default(y.adbin, y.adrelid, y.adnum)" : SOME_TREE),
                        "oid",
                        "adrelid",
                        "adnum"));
    }

    private static Overlay constraints(boolean printable) {
        Map<String, String> fixed =
                new HashMap<>(Map.of("contype", "'c'", "conbin", printable ? "y.conbin" : SOME_TREE));
        Stream.of("condeferrable", "condeferred", "connoinherit", "conperiod")
                .forEach(column -> fixed.put(column, "false"));
        Stream.of("contypid", "conindid", "conparentid", "confrelid").forEach(column -> fixed.put(column, NO_OID));
        Stream.of("confupdtype", "confdeltype", "confmatchtype").forEach(column -> fixed.put(column, BLANK));
        return new Overlay(
                outside("connamespace")
                        // From version 18 on, the NOT NULL of a companion is a constraint.
                        + " AND (x.contype OPERATOR(pg_catalog.<>) 'n' OR pg_catalog.strpos(x.conname, 'bf$') OPERATOR(pg_catalog.=) 0)",
                printable ? Map.of("conbin", "x.conbin::pg_catalog.text") : Map.of(),
                "declared_checks",
                given(
                        fixed,
                        "oid",
                        "conname",
                        "connamespace",
                        "conrelid",
                        "conislocal",
                        "coninhcount",
                        "conkey",
                        "convalidated",
                        "conenforced"));
    }

    private static Overlay labels() {
        Map<String, String> fixed = Map.of(
                "classoid",
                classOid("pg_class"),
                "provider",
                "'blindfold'",
                "objtype",
                "'column'",
                "objname",
                "pg_catalog.concat(y.objoid::pg_catalog.regclass, '.', y.attname)");
        return new Overlay("true", Map.of(), "all_labels", given(fixed, "objoid", "objsubid", "objnamespace", "label"));
    }

    private static Map<String, String> given(Map<String, String> fixed, String... columns) {
        Map<String, String> values = new HashMap<>(fixed);
        Stream.of(columns).forEach(column -> values.put(column, "y." + column));
        return values;
    }

    private static String outside(String namespace) {
        return "x." + namespace + " OPERATOR(pg_catalog.<>) " + SCHEMA;
    }

    /** That a column does not refer to one of the proxy's objects in another catalog. */
    private static String notIn(String column, String catalog, String namespace) {
        return "NOT (x." + column + EQUALS + "ANY (SELECT o.oid FROM pg_catalog." + catalog + " o WHERE o." + namespace
                + EQUALS + SCHEMA + "))";
    }

    private static String shown(String relation) {
        return "NOT (x." + relation + EQUALS + "ANY (SELECT blindfold.hidden_relations()))";
    }

    private static String classOid(String catalog) {
        return "'pg_catalog." + catalog + "'::pg_catalog.regclass::pg_catalog.oid";
    }
}
