package dev.blindfold.server.view;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.view.NameMapper.Kind;
import dev.blindfold.server.view.NameMapper.Use;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.values.error.SqlException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Qualifies a new view's functions, operators, types and collations as the database has just resolved them. */
final class ViewNames {
    private static final String BUILTIN = "pg_catalog";

    /** PostgreSQL's own objects leave no dependency. The last column says whether one of them has the same name. */
    private static final String CALLED = """
            SELECT DISTINCT o.kind, o.oid, n.nspname, o.name, CASE o.kind
                WHEN 'FUNCTION' THEN EXISTS (SELECT FROM pg_proc WHERE proname = o.name AND oid < 16384)
                ELSE EXISTS (SELECT FROM pg_operator WHERE oprname = o.name AND oid < 16384) END
            FROM pg_rewrite r JOIN pg_depend d ON d.classid = r.tableoid AND d.objid = r.oid, LATERAL (
                SELECT 'FUNCTION', oid, pronamespace, proname FROM pg_proc WHERE tableoid = d.refclassid AND oid = d.refobjid
                UNION ALL
                SELECT 'OPERATOR', oid, oprnamespace, oprname FROM pg_operator WHERE tableoid = d.refclassid AND oid = d.refobjid
                ) o (kind, oid, namespace, name)
            JOIN pg_namespace n ON n.oid = o.namespace
            WHERE r.ev_class = $1 AND r.ev_type = '1' AND n.nspname NOT IN ('blindfold', 'pg_catalog')
            ORDER BY 2""";

    private static final String NAME = """
            SELECT n.nspname, o.name FROM (
                SELECT 'FUNCTION', oid, pronamespace, proname FROM pg_proc
                UNION ALL SELECT 'OPERATOR', oid, oprnamespace, oprname FROM pg_operator
                UNION ALL SELECT 'TYPE', oid, typnamespace, typname FROM pg_type
                UNION ALL SELECT 'COLLATION', oid, collnamespace, collname FROM pg_collation) o (kind, oid, namespace, name)
            JOIN pg_namespace n ON n.oid = o.namespace WHERE o.kind = $1 AND o.oid = $2""";

    /** A user's function or operator that a view depends on. */
    record Called(Use use, int oid, boolean overloadsBuiltin) {}

    private final SchemaWork work;
    private final List<Called> called;
    private final boolean expanded;
    private final Set<Use> written = new HashSet<>();

    private ViewNames(SchemaWork work, int view, boolean expanded) {
        this.work = work;
        this.expanded = expanded;
        called = calledBy(work, view);
    }

    /** To be called under the search path that the view was made with. */
    static StoredQuery qualified(SchemaWork work, StoredQuery stored, int view, boolean expanded) {

        ViewNames names = new ViewNames(work, view, expanded);
        names.written.addAll(usesIn(stored.query()));
        Map<Use, List<String>> resolved = new HashMap<>();
        StoredQuery qualified =
                stored.with(new NameMapper(use -> resolved.computeIfAbsent(use, names::resolve)).query(stored.query()));
        names.called.stream()
                .filter(names::hasNamesake)
                .findFirst()
                .ifPresent(doubtful -> names.requireSameMeaning(stored, qualified, doubtful.use()));
        return qualified;
    }

    static Set<Use> usesIn(Query query) {
        Set<Use> uses = new HashSet<>();
        new NameMapper(use -> {
                    uses.add(use);
                    return use.name();
                })
                .query(query);
        return uses;
    }

    static List<Called> calledBy(SchemaWork work, int view) {
        return work.query(CALLED, SchemaWork.oid(view)).stream()
                .map(row -> new Called(
                        new Use(Kind.valueOf(row.text(0)), List.of(row.text(2), row.text(3))),
                        row.integer(1),
                        row.flag(4)))
                .toList();
    }

    /** An object's schema and name. */
    static List<String> nameOf(SchemaWork work, Kind kind, int oid) {
        Row row = work.query(NAME, kind.name(), SchemaWork.oid(oid)).getFirst();
        return List.of(row.text(0), row.text(1));
    }

    private List<String> resolve(Use use) {
        String name = use.name().getLast();
        if (use.name().size() > 1) {
            // A dump may be restored into a database of another name.
            return use.name().subList(use.name().size() - 2, use.name().size());
        }
        Optional<List<String>> users = called.stream()
                .filter(it -> it.use().kind() == use.kind()
                        && it.use().name().getLast().equals(name))
                .filter(it -> !(hasNamesake(it) && written.contains(it.use())))
                .map(it -> it.use().name())
                .findFirst();
        return switch (use.kind()) {
            case TYPE, COLLATION -> visible(use.kind(), name);
            case FUNCTION ->
                users.orElseGet(() -> work.context()
                                .catalog()
                                .routine(new Name(BUILTIN, name))
                                .isPresent()
                        ? List.of(BUILTIN, name)
                        : visible(Kind.TYPE, name));
            // Only an expanded view is parsed under its readers' search paths.
            case OPERATOR -> users.orElse(expanded ? List.of(BUILTIN, name) : use.name());
        };
    }

    private List<String> visible(Kind kind, String name) {
        String finder = kind == Kind.TYPE ? "to_regtype" : "to_regcollation";
        Row found = work.context()
                .database()
                .query("SELECT pg_catalog." + finder + "($1)::pg_catalog.oid", Name.quote(name))
                .getFirst();
        return found.isNull(0) ? List.of(name) : nameOf(work, kind, found.integer(0));
    }

    private boolean hasNamesake(Called one) {
        return one.overloadsBuiltin()
                || called.stream()
                        .map(Called::use)
                        .anyMatch(other -> other.kind() == one.use().kind()
                                && !other.equals(one.use())
                                && other.name()
                                        .getLast()
                                        .equals(one.use().name().getLast()));
    }

    /** Dependencies do not say which use of a name means which schema, so the database compares the two readings. */
    private void requireSameMeaning(StoredQuery before, StoredQuery after, Use doubtful) {
        String meant = analysed(before);
        boolean same;
        try {
            same = meant.equals(work.underPath(BUILTIN, () -> analysed(after)));
        } catch (SqlException e) {
            if (!e.state().startsWith("42")) {
                throw e;
            }
            same = false;
        }
        if (!same) {
            String name = String.join(".", doubtful.name());
            throw SqlException.refusal(
                    "a view over encrypted columns cannot tell " + name + " from its namesakes in other schemas",
                    "Write " + (doubtful.kind() == Kind.OPERATOR ? "OPERATOR(" + name + ")" : name)
                            + " wherever it is meant.");
        }
    }

    private String analysed(StoredQuery query) {
        work.runEdited("CREATE VIEW " + SavedView.TRIAL + " AS " + query.outline(work));
        String text = work.texts("SELECT pg_get_viewdef($1::regclass)", SavedView.TRIAL)
                .getFirst();
        work.execute("DROP VIEW " + SavedView.TRIAL);
        return text;
    }
}
