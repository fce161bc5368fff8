package dev.blindfold.sql.introspect;

import dev.blindfold.sql.catalog.Name;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The system catalogs' columns and the system views' definitions, as this database has them. Read when first needed. */
public final class SystemRelations {
    /** Runs a query, and gives its rows as text. */
    public interface Reader {
        List<List<String>> query(String sql, String... values);
    }

    /** The views in pg_catalog that describe relations, and read nothing that needs a privilege. */
    private static final Set<String> CATALOG_VIEWS = Set.of(
            "pg_tables",
            "pg_views",
            "pg_matviews",
            "pg_indexes",
            "pg_rules",
            "pg_policies",
            "pg_sequences",
            "pg_stat_all_tables",
            "pg_stat_user_tables",
            "pg_stat_all_indexes",
            "pg_stat_user_indexes",
            "pg_stat_xact_all_tables",
            "pg_stat_xact_user_tables",
            "pg_statio_all_tables",
            "pg_statio_user_tables",
            "pg_statio_all_indexes",
            "pg_statio_user_indexes");

    /** The views in information_schema that do need one. None of them can show an object of the proxy's. */
    private static final Pattern PRIVILEGED = Pattern.compile("_pg_.*|foreign_.*|user_mapping.*|column_options");

    private static final String COLUMNS = """
            SELECT attname, 'pg_catalog.' || quote_ident(typname), attnum < 0
            FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
            WHERE attrelid = $1::regclass AND NOT attisdropped ORDER BY attnum < 0, attnum""";

    private static final String DEFINITIONS = """
            SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relkind = 'v' AND nspname IN ('pg_catalog', 'information_schema')""";

    private final Reader database;
    private final Map<String, List<List<String>>> columns = new ConcurrentHashMap<>();
    private volatile @Nullable Set<Name> views;

    SystemRelations(Reader database) {
        this.database = database;
    }

    /** The ordinary columns, and then the system columns that have one of these names. */
    List<Overlay.Column> columns(String catalog, Set<String> mentioned) {
        List<List<String>> rows = columns.get(catalog);
        if (rows == null) {
            rows = database.query(COLUMNS, "pg_catalog." + catalog);
            columns.put(catalog, rows);
        }
        return rows.stream()
                .filter(row -> row.get(2).equals("f") || mentioned.contains(row.get(0)))
                .map(row -> new Overlay.Column(row.get(0), row.get(1)))
                .toList();
    }

    /** Whether a view's definition can take its place. */
    boolean isExpandable(Name view) {
        boolean wanted = "information_schema".equals(view.schema())
                ? !PRIVILEGED.matcher(view.name()).matches()
                : "pg_catalog".equals(view.schema()) && CATALOG_VIEWS.contains(view.name());
        if (!wanted) {
            return false;
        }
        Set<Name> known = views;
        if (known == null) {
            known = database.query(DEFINITIONS).stream()
                    .map(row -> new Name(row.get(0), row.get(1)))
                    .collect(Collectors.toUnmodifiableSet());
            views = known;
        }
        return known.contains(view);
    }

    /** Two helpers are written out. They take whole rows, so each use would work out every column of an overlay. */
    String definition(Name view) {
        return database.query("SELECT rtrim(pg_get_viewdef($1::regclass), ';')", view.sql())
                .getFirst()
                .get(0)
                .replace(
                        "information_schema._pg_truetypid(a.*, t.*)",
                        "CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE a.atttypid END")
                .replace(
                        "information_schema._pg_truetypmod(a.*, t.*)",
                        "CASE t.typtype WHEN 'd' THEN t.typtypmod ELSE a.atttypmod END");
    }
}
