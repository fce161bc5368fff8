package dev.blindfold.server.view;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Destination;
import dev.blindfold.sql.secrecy.PlainTarget;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Supplier;

/**
 * Materialized views over encrypted columns. The database has a real one, whose query reads a temporary table: the feed.
 * The proxy fills that and then has the database refresh, so indexes, locks and CONCURRENTLY are PostgreSQL's own.
 */
final class MaterializedViews {
    private static final Destination FEED = new Destination(new Name(null, "bf$feed"), "TEMPORARY", List.of(), "");
    private static final String FEED_NAME = "pg_temp." + FEED.name().sql();

    private static final String TYPES = """
            SELECT format_type(atttypid, atttypmod) || coalesce(' COLLATE ' || nullif(attcollation, 0)::regcollation, '')
            FROM pg_attribute WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped AND attname = $2""";

    /** The lock keeps two refreshes from finishing in another order than they read. */
    private static final String OWNER = """
            SELECT pg_get_userbyid(relowner), pg_get_userbyid(relowner) = CURRENT_USER,
                   pg_advisory_xact_lock(tableoid::integer, oid::integer)
            FROM pg_class WHERE oid = $1 AND pg_has_role(relowner, 'USAGE')""";

    private MaterializedViews() {}

    /** Makes one that has no rows yet. To be called under the search path that is given, with the columns of its unique indexes. */
    static Relation create(
            SchemaWork work, Destination destination, StoredQuery named, String searchPath, Set<String> unique) {
        named.requireLasting("materialized views");
        if (named.readsTemporary()) {
            throw new SqlException(
                    SqlState.FEATURE_NOT_SUPPORTED, "materialized views must not use temporary tables or views");
        }
        Relation feed = new ResultTable(work, named.reread()).create(FEED, unique);
        StringJoiner columns = new StringJoiner(", ");
        namesInView(feed)
                .forEach((inFeed, inView) -> columns.add(Name.quote(inView) + " "
                        + work.texts(TYPES, SchemaWork.oid(feed.oid()), inFeed).getFirst()));
        // The outline is never run. It makes the view depend on what its query uses.
        work.runEdited(destination.head("MATERIALIZED VIEW")
                + "SELECT * FROM blindfold.fed_rows() AS fed (%s) WHERE true OR EXISTS (%s) WITH NO DATA"
                        .formatted(columns, named.outline(work)));
        work.execute("DROP TABLE " + FEED_NAME);
        int view = Destinations.made(work, destination).oid();
        work.editor().defineView(view, named.definition(work, view, searchPath, false));
        Audit.settle(work, view);
        return work.relation(view);
    }

    /** Runs its query with its owner's rights. Returns the command tag of the query. */
    static String refresh(SchemaWork work, Relation view, ViewDefinition definition, boolean concurrently) {
        Row owner = work.query(OWNER, SchemaWork.oid(view.oid())).stream()
                .findFirst()
                .orElseThrow(() -> new SqlException(
                        SqlState.INSUFFICIENT_PRIVILEGE,
                        "must be owner of materialized view " + view.name().name()));
        WrittenQuery query = WrittenQuery.parse(definition.query());
        Supplier<String> steps = () -> work.underPath(definition.searchPath(), () -> {
            query.references(work.context().catalog());
            return feed(work, view, (Query) query.tree(), concurrently);
        });
        return owner.flag(1) ? steps.get() : work.asRole(owner.text(0), steps);
    }

    /** Gives it the rows of a query, for a role that owns it. */
    static String feed(SchemaWork work, Relation view, Query query, boolean concurrently) {
        Relation feed = copy(work, view, FEED, false);
        String tag;
        try {
            tag = new ResultTable(work, query).fill(feed);
        } catch (SqlException e) {
            if (PlainTarget.behind(e).isPresent()) {
                drop(work, feed);
            }
            throw e;
        }
        work.runEdited("REFRESH MATERIALIZED VIEW " + (concurrently ? "CONCURRENTLY " : "")
                + view.name().sql());
        drop(work, feed);
        return tag;
    }

    /** A temporary table with the view's columns and their entries. */
    static Relation copy(SchemaWork work, Relation view, Destination table, boolean withData) {
        List<String> columns = new ArrayList<>(Lists.map(view.columns(), column -> Name.quote(column.name())));
        for (TableColumn column : TableColumn.encryptedIn(view)) {
            column.column()
                    .companions()
                    .forEach((facet, name) -> columns.add(Name.quote(name) + " AS "
                            + Name.quote(column.entry().companion(facet))));
        }
        work.execute(table.head("TABLE")
                + "SELECT %s FROM %s WITH %s DATA"
                        .formatted(String.join(", ", columns), view.name().sql(), withData ? "" : "NO"));
        return Destinations.made(work, table);
    }

    static void drop(SchemaWork work, Relation copy) {
        work.execute("DROP TABLE " + copy.name().sql());
        work.changed();
    }

    /** A view's companions follow its columns, and go by their positions. */
    private static SequencedMap<String, String> namesInView(Relation feed) {
        SequencedMap<String, String> names = new LinkedHashMap<>();
        feed.columns().forEach(column -> names.put(column.name(), column.name()));
        for (int i = 0; i < feed.columns().size(); i++) {
            String owner = "v" + (i + 1);
            feed.columns().get(i).companions().forEach((facet, name) -> names.put(name, facet.columnName(owner)));
        }
        return names;
    }
}
