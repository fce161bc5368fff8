package dev.blindfold.server.view;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.lookup.Verdicts;
import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.Dependents;
import dev.blindfold.server.table.Indexes;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Destination;
import dev.blindfold.sql.ddl.QueryDefinitionBuilder;
import dev.blindfold.sql.ddl.Reprinted;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.planner.Origins;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A view or a materialized view that has to make way for a change beneath it.
 *
 * @param extras the commands that restore its owner, grants, comments, triggers and defaults
 * @param content null unless it is materialized
 */
public record SavedView(
        Destination view,
        ViewDefinition definition,
        List<String> extras,
        List<String> rules,
        @Nullable SavedContent content) {

    /** A whole row has no dependency, so its mark is looked for. */
    private static final String READING = """
            SELECT DISTINCT r.ev_class FROM attribute a
            JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = a.attrelid
            JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid AND r.ev_type = '1'
            WHERE d.refobjsubid = a.attnum OR strpos(r.ev_action::text, ':varattno 0 ') > 0""";

    /** Some views and all that are built on them, each after those that it reads. */
    private static final String ABOVE = """
            WITH RECURSIVE above (oid, depth) AS (
                SELECT unnest($1::oid[]), 0
                UNION
                SELECT r.ev_class, depth + 1 FROM above
                JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = above.oid
                JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid
                WHERE r.ev_class <> above.oid AND depth < 100)
            SELECT oid FROM above GROUP BY oid ORDER BY max(depth), oid""";

    private static final String DESCRIBED = """
            SELECT pg_get_viewdef(c.oid),
                   concat(' WITH (' || array_to_string(reloptions, ', ') || ')',
                          (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = reltablespace)),
                   CASE WHEN relkind NOT IN ('v', 'm') THEN pg_describe_object(c.tableoid, c.oid, 0) ELSE (
                       SELECT min(pg_describe_object(classid, objid, 0)) FROM pg_depend d
                       JOIN (VALUES (c.tableoid, c.oid), ('pg_type'::regclass, reltype)) used (class, object)
                         ON refclassid = class AND refobjid = object
                       WHERE deptype <> 'i'
                         AND NOT (object = reltype AND classid = c.tableoid AND objid IN (SELECT ev_class FROM pg_rewrite WHERE ev_type = '1'))
                         AND classid NOT IN ('pg_policy'::regclass, 'pg_proc'::regclass)
                         AND NOT (deptype = 'a' AND classid IN ('pg_trigger'::regclass, 'pg_attrdef'::regclass, 'pg_class'::regclass))
                         AND NOT EXISTS (SELECT FROM pg_rewrite r
                                         WHERE classid = r.tableoid AND objid = r.oid AND (ev_type = '1' OR ev_class = c.oid))) END
            FROM pg_class c WHERE oid = $1""";

    private static final String FITTED = """
            SELECT command FROM pg_trigger, obj_description(oid, 'pg_trigger') note, unnest(ARRAY[
                pg_get_triggerdef(oid), format('COMMENT ON TRIGGER %I ON %s IS %L', tgname, tgrelid::regclass, note)]) command
            WHERE tgrelid = $1
            UNION ALL
            SELECT format('ALTER VIEW %s ALTER %I SET DEFAULT %s', adrelid::regclass, attname, pg_get_expr(adbin, adrelid))
            FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum WHERE adrelid = $1""";

    private static final String DEFAULTED_CELLS =
            "SELECT attname FROM pg_attribute, blindfold.entry_of(atttypid) WHERE attrelid = $1::regclass AND atthasdef";

    /** In an order in which they can be made again. */
    public static List<SavedView> affectedBy(SchemaWork work, List<TableColumn> columns) {
        return above(
                work,
                columns.stream()
                        .flatMap(column -> reading(work, column).stream())
                        .toList());
    }

    /** Makes some views again as things now stand, with all that depends on them. */
    static void remake(SchemaWork work, List<Integer> oids) {
        remake(work, oids, view -> view);
    }

    static void remake(SchemaWork work, List<Integer> oids, UnaryOperator<SavedView> change) {
        remake(work, oids, change, () -> {});
    }

    /** Runs a step while some views are gone. The rows of the materialized ones are in temporary tables meanwhile. */
    public static void without(SchemaWork work, List<Integer> oids, Runnable step) {
        if (oids.isEmpty()) {
            step.run();
        } else {
            remake(work, oids, view -> view, step);
        }
    }

    private static void remake(SchemaWork work, List<Integer> oids, UnaryOperator<SavedView> change, Runnable between) {
        List<SavedView> views = Lists.map(above(work, oids), change);
        work.internally(() -> {
            SavedPolicies policies = SavedPolicies.lift(work, List.of(), views);
            views.reversed().forEach(view -> view.drop(work));
            between.run();
            views.forEach(view -> view.create(work));
            policies.restore();
        });
    }

    /** The views that read a column or its companions. */
    public static List<Integer> reading(SchemaWork work, TableColumn column) {
        return Stream.concat(Stream.of(column.name()), column.column().hidden().stream())
                .flatMap(name ->
                        work
                                .query(
                                        TableColumn.ATTRIBUTES + READING,
                                        SchemaWork.oid(column.table().oid()),
                                        name)
                                .stream())
                .map(row -> row.integer(0))
                .toList();
    }

    static List<SavedView> above(SchemaWork work, List<Integer> views) {
        return work.internally(() -> Lists.map(oidsAbove(work, views), oid -> read(work, oid)));
    }

    public static List<Integer> oidsAbove(SchemaWork work, List<Integer> views) {
        String oids = views.stream().map(SchemaWork::oid).collect(Collectors.joining(",", "{", "}"));
        return Lists.map(work.query(ABOVE, oids), row -> row.integer(0));
    }

    /** Refuses one that could not be made again. */
    public static SavedView read(SchemaWork work, int oid) {
        Relation view = work.relation(oid);
        Row row = work.query(DESCRIBED, SchemaWork.oid(oid)).getFirst();
        Optional<ViewDefinition> stored = work.editor().view(oid);
        if (!row.isNull(2)
                || (stored.isEmpty() && view.hazard() != null && !view.hazard().contains(Verdicts.CALLS_TRUSTED))) {
            throw SqlException.refusal(
                    "view %s cannot be made again: %s"
                            .formatted(
                                    view.name().name(), row.isNull(2) ? view.hazard() : row.text(2) + " is in the way"),
                    "Drop it first.");
        }
        boolean materialized = view.kind() == 'm';
        return new SavedView(
                Destination.of(view.name(), Lists.map(view.columns(), Relation.Column::name), row.text(1)),
                stored.orElseGet(() -> plain(work, oid, row.text(0).strip().replaceFirst(";$", ""))),
                Lists.concat(
                        work.texts(FITTED, SchemaWork.oid(oid)),
                        Privileges.of(work, oid, materialized ? "MATERIALIZED VIEW" : "VIEW")),
                Rules.on(work, oid),
                materialized ? SavedContent.of(work, view) : null);
    }

    /** If it is that materialized view, the same with these columns about to be in a unique index. */
    SavedView comparing(Name materialized, List<String> columns) {
        return content == null || !view.name().equals(materialized)
                ? this
                : new SavedView(view, definition, extras, rules, content.comparing(columns));
    }

    /** As SQL for internal steps. */
    public String name() {
        return view.name().sql();
    }

    /** CASE, NULLIF and IS DISTINCT FROM print with no schema for their operator, so the path has to supply it. */
    private static ViewDefinition plain(SchemaWork work, int view, String printed) {
        String path = Stream.concat(
                        Stream.of("pg_catalog"),
                        ViewNames.calledBy(work, view).stream()
                                .map(ViewNames.Called::use)
                                .filter(use -> use.kind() == NameMapper.Kind.OPERATOR
                                        && use.name().getLast().equals("="))
                                .map(use -> Name.quote(use.name().getFirst())))
                .distinct()
                .collect(Collectors.joining(", "));
        return new ViewDefinition(Reprinted.asWritten(printed), path, false, printed);
    }

    public void drop(SchemaWork work) {
        if (content != null) {
            content.keep(work);
        }
        work.execute("DROP " + kind() + " " + name());
    }

    public void create(SchemaWork work) {
        try {
            work.changed();
            StoredQuery.with(work, definition, query -> define(work, query)).ifPresent(defined -> {
                work.changed();
                work.editor().defineView(work.oidOf(name()), defined.withOriginal(definition.original()));
            });
            if (content == null) {
                restoreExtras(work);
            } else {
                content.restore(work, work.oidOf(name()), () -> restoreExtras(work));
            }
        } catch (SqlException e) {
            throw cannotCreate(e);
        }
    }

    /** Refuses a query that {@link #create} could not bind, once the catalog supposes the labels. */
    public void rehearse(SchemaWork work) {
        try {
            StoredQuery.of(work, definition);
            for (EncryptedColumn source : uniqueSources(work)) {
                if (!source.key().format().isComparable()) {
                    throw Indexes.notComparable("its unique index", source);
                }
            }
        } catch (SqlException e) {
            throw cannotCreate(e);
        }
    }

    /** The encrypted columns whose copies are in a unique index of a materialized view. The copies have their labels. */
    public List<EncryptedColumn> uniqueSources(SchemaWork work) {
        if (content == null || content.unique().isEmpty()) {
            return List.of();
        }
        Catalog catalog = work.context().catalog();
        List<Optional<Origins.Origin>> origins = StoredQuery.with(
                work,
                definition,
                query -> Origins.of(
                        Binder.bind(query.tree(), List.of(), catalog, new Errors(ParsedStatement.EMPTY)), catalog));
        return content.unique().stream()
                .map(view.columns()::indexOf)
                .filter(place -> place >= 0)
                .flatMap(place -> origins.get(place).stream())
                .filter(Origins.Origin::copied)
                .map(Origins.Origin::column)
                .toList();
    }

    private SqlException cannotCreate(SqlException e) {
        return e.state().startsWith("42") || e.state().equals(SqlState.FEATURE_NOT_SUPPORTED)
                ? SqlException.refusal(
                        "view " + name() + " cannot be made again: " + e.text(),
                        e.fields().getOrDefault(SqlException.HINT, "Drop the view, and make it again afterwards."))
                : e;
    }

    void restoreExtras(SchemaWork work) {
        extras.forEach(work::execute);
        for (String rule : rules) {
            work.changed();
            ParsedStatement source = ParsedStatement.parse(rule);
            work.asBound(() -> new QueryDefinitions(work, source, () -> {})
                    .run(QueryDefinitionBuilder.of(source).orElseThrow()));
        }
        for (String column : work.texts(DEFAULTED_CELLS, name())) {
            throw Dependents.refusal("the default in view " + name(), column);
        }
        Audit.settle(work, work.oidOf(name()));
    }

    /** Returns the definition for the catalog, if the view reads encrypted columns. */
    private Optional<ViewDefinition> define(SchemaWork work, WrittenQuery query) {
        StoredQuery stored = (content == null ? StoredQuery.ofView(work, query) : StoredQuery.ifEncrypted(work, query))
                .map(it -> it.named(view.columns()))
                .orElse(null);
        if (stored == null) {
            String columns = view.columns().stream().map(Name::quote).collect(Collectors.joining(", ", "(", ")"));
            work.runEdited(
                    Destination.of(view.name(), List.of(), (view.columns().isEmpty() ? "" : columns) + view.clauses())
                                    .head(kind())
                            + plainQuery(work)
                            + (content == null ? "" : " WITH NO DATA"));
            return Optional.empty();
        }
        if (content != null) {
            return work.editor()
                    .view(MaterializedViews.create(work, view, stored, definition.searchPath(), content.unique())
                            .oid());
        }
        ViewBody body = ViewBody.of(work, stored, view.clauses().contains("check_option="));
        work.runEdited(view.head(kind()) + body.sql());
        return Optional.of(stored.definition(work, work.oidOf(name()), definition.searchPath(), body.expanded()));
    }

    private String kind() {
        return content == null ? "VIEW" : "MATERIALIZED VIEW";
    }

    /** The original, unless a column that was added since has made one of its names ambiguous. */
    private String plainQuery(SchemaWork work) {
        if (definition.original() == null) {
            return definition.query();
        }
        String original = Reprinted.asWritten(definition.original());
        try {
            if (!original.equals(definition.query())) {
                WrittenQuery.parse(original).bindUnexpanded(work.context().catalog());
            }
            return original;
        } catch (SqlException e) {
            if (!e.state().equals(SqlState.AMBIGUOUS_COLUMN)) {
                throw e;
            }
            return definition.query();
        }
    }
}
