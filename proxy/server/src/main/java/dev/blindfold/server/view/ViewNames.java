package dev.blindfold.server.view;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.view.NameMapper.Kind;
import dev.blindfold.server.view.NameMapper.Use;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.values.error.SqlException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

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
    private final StoredQuery written;
    private final List<Called> called;
    private final boolean expanded;
    private @Nullable String meant;

    private ViewNames(SchemaWork work, StoredQuery written, int view, boolean expanded) {
        this.work = work;
        this.written = written;
        this.expanded = expanded;
        called = calledBy(work, view);
    }

    /** To be called under the search path that the view was made with. */
    static StoredQuery qualified(SchemaWork work, StoredQuery stored, int view, boolean expanded) {
        ViewNames names = new ViewNames(work, stored, view, expanded);
        StoredQuery qualified = names.renamed(names::resolve);
        names.called.stream()
                .filter(names::hasNamesake)
                .findFirst()
                .ifPresent(doubtful -> names.requireSameMeaning(qualified, doubtful.use()));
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

    /** The change is given each use with its number in the query. */
    private StoredQuery renamed(BiFunction<Use, Integer, List<String>> change) {
        AtomicInteger number = new AtomicInteger();
        return written.with(new NameMapper(use -> change.apply(use, number.getAndIncrement())).query(written.query()));
    }

    private List<String> resolve(Use use, int number) {
        String name = use.name().getLast();
        if (use.name().size() > 1) {
            // A dump may be restored into a database of another name.
            return use.name().subList(use.name().size() - 2, use.name().size());
        }
        Optional<List<String>> users = called.stream()
                .filter(it -> it.use().kind() == use.kind()
                        && it.use().name().getLast().equals(name))
                .filter(it -> !hasNamesake(it) || isMeant(number, it.use().name()))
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
    private boolean isMeant(int number, List<String> name) {
        return meant().equals(reading(renamed((use, other) -> other == number ? name : use.name())));
    }

    /** Some syntax finds an operator by a name that cannot take a schema. */
    private void requireSameMeaning(StoredQuery qualified, Use doubtful) {
        if (!meant().equals(work.underPath(BUILTIN, () -> reading(qualified)))) {
            throw SqlException.refusal(
                    "a view over encrypted columns cannot tell " + String.join(".", doubtful.name())
                            + " from its namesakes in other schemas",
                    "Write the comparisons of IN, BETWEEN, IS DISTINCT FROM, NULLIF, CASE and USING out.");
        }
    }

    private String meant() {
        if (meant == null) {
            meant = reading(written);
        }
        if (meant.isEmpty()) {
            throw SqlException.refusal(
                    "the names in this view over encrypted columns cannot be resolved ahead of its use",
                    "Write the schema of each function and operator that is not PostgreSQL's own.");
        }
        return meant;
    }

    /** Empty if its names do not resolve. */
    private String reading(StoredQuery query) {
        Row row = work.context()
                .database()
                .query("SELECT blindfold.reading_of($1)", query.outline(work))
                .getFirst();
        return row.isNull(0) ? "" : row.text(0);
    }
}
