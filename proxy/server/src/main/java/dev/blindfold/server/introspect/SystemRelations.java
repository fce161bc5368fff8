package dev.blindfold.server.introspect;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.catalog.Name;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The system catalogs' columns and the system views' definitions, as this database has them. Read when first needed. */
final class SystemRelations {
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

    private final Function<Request, List<Row>> database;
    private final Map<String, List<Row>> columns = new ConcurrentHashMap<>();
    private volatile @Nullable Set<Name> views;

    SystemRelations(Function<Request, List<Row>> database) {
        this.database = database;
    }

    /** The ordinary columns, and then the system columns that have one of these names. */
    List<Overlay.Column> columns(String catalog, Set<String> mentioned) {
        List<Row> rows = columns.get(catalog);
        if (rows == null) {
            rows = database.apply(Request.of(COLUMNS, "pg_catalog." + catalog));
            columns.put(catalog, rows);
        }
        return rows.stream()
                .filter(row -> !row.flag(2) || mentioned.contains(row.text(0)))
                .map(row -> new Overlay.Column(row.text(0), row.text(1)))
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
            known = database.apply(Request.of(DEFINITIONS)).stream()
                    .map(row -> new Name(row.text(0), row.text(1)))
                    .collect(Collectors.toUnmodifiableSet());
            views = known;
        }
        return known.contains(view);
    }

    /** Two helpers are written out. They take whole rows, so each use would work out every column of an overlay. */
    String definition(Name view) {
        return database.apply(Request.of("SELECT rtrim(pg_get_viewdef($1::regclass), ';')", view.sql()))
                .getFirst()
                .text(0)
                .replace(
                        "information_schema._pg_truetypid(a.*, t.*)",
                        "CASE t.typtype WHEN 'd' THEN t.typbasetype ELSE a.atttypid END")
                .replace(
                        "information_schema._pg_truetypmod(a.*, t.*)",
                        "CASE t.typtype WHEN 'd' THEN t.typtypmod ELSE a.atttypmod END");
    }
}
