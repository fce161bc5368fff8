package dev.blindfold.server.lookup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.catalog.Temporaries;
import dev.blindfold.sql.catalog.Name;
import java.util.Collection;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Judges code that runs inside the database, where the proxy cannot rewrite it. Each method says why the code would
 * handle an encrypted column unseen, or nothing if it would not. It goes by names alone, follows routines, views, rules
 * and triggers, and errs towards refusing.
 */
public final class BodyAnalysis {
    private static final Pattern RUNS_SQL_TEXT = Pattern.compile(
            "(query|table|cursor|schema|database)_to_xml(schema|_and_xmlschema)?|ts_stat|ts_rewrite|dblink(_\\w+)?"
                    + "|crosstab\\d?|connectby|xpath_table|pg_background_launch");

    private static final Set<String> READABLE = Set.of("sql", "plpgsql");
    private static final Set<String> COMPILED = Set.of("c", "internal");

    /** Compiled trigger routines that touch only the columns named in their arguments. */
    private static final Set<String> BY_ARGUMENTS = Set.of(
            "tsvector_update_trigger",
            "tsvector_update_trigger_column",
            "moddatetime",
            "insert_username",
            "autoinc",
            "lo_manage");

    private record Body(int oid, String name, String language, String text) {}

    private final CatalogView session;
    private final Snapshot snapshot;

    BodyAnalysis(CatalogView session, Snapshot snapshot) {
        this.session = session;
        this.snapshot = snapshot;
    }

    static boolean runsSqlText(String routine) {
        return RUNS_SQL_TEXT.matcher(routine).matches();
    }

    /** Code that the database does not have yet, as in DO or CREATE FUNCTION. */
    public Optional<String> ofCode(String language, String body) {
        new OldSnapshot(session).checkCode(List.of(), body);
        return walk(walk -> walk.code("it", language.toLowerCase(Locale.ROOT), body));
    }

    /** Existing routines, by OID. */
    public Optional<String> ofRoutines(Collection<Integer> oids) {
        new OldSnapshot(session).checkCode(oids, "");
        return walk(walk -> walk.routines(oids, Set.of()));
    }

    /** An existing relation with its rules, triggers and children. After CREATE TRIGGER or a label, ask this. */
    public Optional<String> ofRelation(int oid) {
        return walk(walk -> walk.relations(List.of(oid), Set.of()));
    }

    private Optional<String> walk(Function<Walk, Optional<String>> start) {
        return snapshot.contents().columns().isEmpty() && !new ObjectKeys(session).areInUse()
                ? Optional.empty()
                : start.apply(new Walk());
    }

    private boolean isEncrypted(Name name) {
        boolean temporary = session.temporaries().encrypted().contains(name.name());
        return name.schema() == null
                ? temporary || snapshot.isEncryptedName(name.name())
                : (temporary && Temporaries.includes(name))
                        || snapshot.contents().isEncrypted(name);
    }

    private List<Body> bodies(Collection<Integer> oids, Set<String> names) {
        return session
                .database()
                .query(
                        "SELECT * FROM blindfold.routine_bodies($1, $2::pg_catalog.name[])",
                        SqlArrays.oids(oids),
                        SqlArrays.texts(names))
                .stream()
                .map(row -> new Body(row.integer(0), row.text(1), row.text(2), row.text(3)))
                .toList();
    }

    private static <T> Optional<String> first(Collection<T> items, Function<T, Optional<String>> judge) {
        for (T item : items) {
            Optional<String> reason = judge.apply(item);
            if (reason.isPresent()) {
                return reason;
            }
        }
        return Optional.empty();
    }

    /** Visits each routine and each name once. */
    private final class Walk {
        private final Set<Integer> seenRoutines = new HashSet<>();
        private final Set<String> seenNames = new HashSet<>();
        private final Insertions insertions = new Insertions(session.database(), snapshot);
        private final ObjectHazards objects = new ObjectHazards(session);
        private boolean reachedTrigger;

        Optional<String> code(String subject, String language, String text) {
            if (COMPILED.contains(language)) {
                return Optional.empty();
            }
            if (!READABLE.contains(language)) {
                return Optional.of(subject + " is written in " + language + ", which the proxy cannot read");
            }
            BodyWords words = new BodyWords(text);
            Set<String> names = new HashSet<>();
            for (Name name : words.names()) {
                if (isEncrypted(name)) {
                    return Optional.of(subject + " names " + name + ", which has encrypted columns");
                }
                if (runsSqlText(name.name())) {
                    return Optional.of(subject + " calls " + name + ", which runs SQL that the proxy cannot see");
                }
                Optional<String> content = objects.ofName(name.name());
                if (content.isPresent()) {
                    return Optional.of(subject + " uses " + name + ", but " + content.get());
                }
                if (seenNames.add(name.name())) {
                    names.add(name.name());
                }
            }
            session.witnesses().consult(names);
            if (words.isDynamic()) {
                return Optional.of(subject + " runs dynamic SQL, which could reach encrypted columns");
            }
            return insertions
                    .byCode(subject, text, words.names())
                    .or(() -> names.isEmpty()
                            ? Optional.empty()
                            : routines(List.of(), names).or(() -> relations(List.of(), names)));
        }

        Optional<String> routines(Collection<Integer> oids, Set<String> names) {
            return first(bodies(oids, names), this::routine);
        }

        Optional<String> relations(Collection<Integer> oids, Set<String> names) {
            String sql = "SELECT * FROM blindfold.consequences($1, $2::pg_catalog.name[]) ORDER BY 1, 2, 5";
            return first(session.database().query(sql, SqlArrays.oids(oids), SqlArrays.texts(names)), this::consequence)
                    .or(() -> insertions.byRules(oids, names))
                    .or(() -> objects.ofRules(oids, names));
        }

        private Optional<String> routine(Body body) {
            if (!COMPILED.contains(body.language())) {
                session.witnesses().consult(List.of(body.name()));
            }
            if (reachedTrigger && body.text().toLowerCase(Locale.ROOT).contains("search_path")) {
                return Optional.of(body.name() + "() may change search_path unseen");
            }
            if (runsSqlText(body.name())) {
                return Optional.of(body.name() + "() runs SQL that the proxy cannot see");
            }
            return seenRoutines.add(body.oid())
                    ? code(body.name() + "()", body.language(), body.text())
                    : Optional.empty();
        }

        private Optional<String> consequence(Row row) {
            Name relation = new Name(row.text(2), row.text(3));
            return switch (row.text(0)) {
                case "view" ->
                    session.temporaries()
                                    .definition(row.integer(1), relation, snapshot)
                                    .isPresent()
                            ? Optional.empty()
                            : Optional.of("view " + relation
                                    + " reads encrypted columns, and was not made through the proxy");
                case "rule" -> Optional.of("a rule on " + relation + " handles encrypted columns");
                case "parent" -> Optional.of(relation + " is plain, but has a child with encrypted columns");
                case "call" -> routines(List.of(row.integer(4)), Set.of());
                case "trigger" ->
                    first(bodies(List.of(row.integer(4)), Set.of()), body -> trigger(relation, body, row));
                default -> Optional.of("a trigger on " + relation + " reads an encrypted column");
            };
        }

        private Optional<String> trigger(Name relation, Body body, Row row) {
            reachedTrigger = true;
            Set<String> cells = Set.copyOf(SqlArrays.names(row.text(6)));
            String arguments = new String(HexFormat.of().parseHex(row.text(5)), UTF_8);
            boolean touches = COMPILED.contains(body.language())
                    ? !BY_ARGUMENTS.contains(body.name())
                            || Stream.of(arguments.split("\0")).anyMatch(cells::contains)
                    : new BodyWords(body.text()).touches(cells);
            return !cells.isEmpty() && touches
                    ? Optional.of("the trigger routine " + body.name() + "() handles encrypted columns of " + relation)
                    : routine(body).map(reason -> "a trigger on " + relation + " is unsafe: " + reason);
        }
    }
}
