package dev.blindfold.server.view;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.view.NameMapper.Kind;
import dev.blindfold.server.view.NameMapper.Use;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Keeps views' definitions true when a function, operator, type or collation that they name is renamed or moved. */
public final class RenamedNames {
    private static final String VIEWS = """
            SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE c.relkind = 'v' AND (n.oid = pg_my_temp_schema() OR (n.nspname::text, c.relname::text) IN (
                SELECT schema_name COLLATE "C", relation_name COLLATE "C" FROM blindfold.views))""";

    private static final String TYPE_OR_COLLATION = """
            SELECT o.oid FROM (
                SELECT 'TYPE', oid, typnamespace, typname FROM pg_type
                UNION ALL SELECT 'COLLATION', oid, collnamespace, collname FROM pg_collation) o (kind, oid, namespace, name)
            JOIN pg_namespace n ON n.oid = o.namespace WHERE o.kind = $1 AND n.nspname = $2 AND o.name = $3""";

    /** Whether a view uses a type, or a column or function of it, however deep in arrays, domains and rows. */
    private static final String USES_TYPE = """
            WITH RECURSIVE holder (class, oid, part) AS (
                SELECT 'pg_type'::regclass::oid, $2::oid, 0
                UNION
                SELECT next.* FROM holder h, LATERAL (
                    SELECT classid, objid, objsubid FROM pg_depend
                    WHERE refclassid = h.class AND refobjid = h.oid AND refobjsubid = h.part
                    UNION ALL
                    SELECT 'pg_type'::regclass::oid, reltype, 0 FROM pg_class WHERE tableoid = h.class AND oid = h.oid) next)
            SELECT FROM holder h JOIN pg_rewrite r ON r.tableoid = h.class AND r.oid = h.oid WHERE r.ev_class = $1""";

    /** What a name in a view stood for. Overloads make it several objects. */
    private record Meaning(int view, Use use, Kind kind, List<Integer> oids) {}

    private final SchemaWork work;
    private final List<Meaning> meanings = new ArrayList<>();

    /** Notes what the names mean before the statement. */
    public RenamedNames(SchemaWork work) {
        this.work = work;
        views(work)
                .forEach((view, query) -> ViewNames.usesIn(query).stream()
                        .filter(use ->
                                use.name().size() == 2 && !use.name().getFirst().equals("pg_catalog"))
                        .forEach(use -> meanings.add(meaning(view, use))));
    }

    /** After the statement, and after the definitions have their relations' new names. */
    public void follow() {
        views(work)
                .forEach((view, query) -> ViewStrings.lostIn(work, query).ifPresent(name -> {
                    throw inTheWay(work, view, name);
                }));
        Map<Integer, Map<Use, List<String>>> changes = new HashMap<>();
        for (Meaning meaning : meanings) {
            List<List<String>> names = meaning.oids().stream()
                    .map(oid -> ViewNames.nameOf(work, meaning.kind(), oid))
                    .distinct()
                    .toList();
            if (names.size() > 1) {
                throw inTheWay(
                        work,
                        meaning.view(),
                        "one of the overloads of "
                                + String.join(".", meaning.use().name()));
            }
            if (!names.isEmpty() && !names.getFirst().equals(meaning.use().name())) {
                changes.computeIfAbsent(meaning.view(), _ -> new HashMap<>()).put(meaning.use(), names.getFirst());
            }
        }
        changes.forEach((view, names) -> {
            ViewDefinition old = work.editor().view(view).orElseThrow();
            Query renamed = new NameMapper(use -> names.getOrDefault(use, use.name())).query(parsed(old));
            String text = StoredQuery.with(
                    work, old, _ -> StoredQuery.bind(work, renamed).text());
            work.editor().defineView(view, new ViewDefinition(text, old.searchPath(), old.expanded()));
        });
    }

    /** A definition does not say which of its strings are of the enum, so they cannot be rewritten. */
    public static void refuseValue(SchemaWork work, int type, String label) {
        Pattern element = Pattern.compile("(^|[{(\\[,]\\s*\"?)" + Pattern.quote(label) + "($|\"?\\s*[})\\],])");
        refuse(
                work,
                type,
                "an enum's value",
                expr -> expr instanceof Expr.Literal it
                        && element.matcher(it.text()).find());
    }

    /** Nor does it say of which type a selected field is. */
    public static void refuseField(SchemaWork work, int relation, String field) {
        int type = work.query("SELECT reltype FROM pg_class WHERE oid = $1", SchemaWork.oid(relation))
                .getFirst()
                .integer(0);
        refuse(
                work,
                type,
                "field " + field,
                expr -> expr instanceof Expr.Path it
                        && it.steps().stream().anyMatch(step -> field.equals(step.field())));
    }

    private static void refuse(SchemaWork work, int type, String what, Predicate<Expr> spellsIt) {
        views(work).forEach((view, query) -> {
            if (Trees.inventory(query).expressions().stream().anyMatch(spellsIt)
                    && !work.query(USES_TYPE, SchemaWork.oid(view), SchemaWork.oid(type))
                            .isEmpty()) {
                throw inTheWay(work, view, what);
            }
        });
    }

    private Meaning meaning(int view, Use use) {
        List<Integer> called = ViewNames.calledBy(work, view).stream()
                .filter(it -> it.use().equals(use))
                .map(ViewNames.Called::oid)
                .toList();
        if (!called.isEmpty()) {
            return new Meaning(view, use, use.kind(), called);
        }
        // A call of no function is a cast.
        Kind kind = use.kind() == Kind.FUNCTION ? Kind.TYPE : use.kind();
        List<Row> rows = work.query(
                TYPE_OR_COLLATION,
                kind.name(),
                use.name().getFirst(),
                use.name().getLast());
        return new Meaning(
                view, use, kind, rows.stream().map(row -> row.integer(0)).toList());
    }

    private static Map<Integer, Query> views(SchemaWork work) {
        Map<Integer, Query> views = new LinkedHashMap<>();
        for (Row row : work.query(VIEWS)) {
            work.editor().view(row.integer(0)).ifPresent(definition -> views.put(row.integer(0), parsed(definition)));
        }
        return views;
    }

    private static Query parsed(ViewDefinition definition) {
        return (Query) WrittenQuery.parse(definition.query()).tree();
    }

    private static SqlException inTheWay(SchemaWork work, int view, String what) {
        return SqlException.refusal(
                "cannot rename " + what + ": view " + work.nameOf(view) + " uses it, and reads encrypted columns",
                "Drop the view, and make it again afterwards.");
    }
}
