package dev.blindfold.server.lookup;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.catalog.StoredRoutine;
import dev.blindfold.server.catalog.StoredTrigger;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.command.SetConstraints;
import dev.blindfold.sql.routine.CellUses;
import dev.blindfold.sql.routine.CommandText;
import dev.blindfold.sql.routine.Footprint;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether code can run in the database. It cannot if it needs the value of an encrypted column, or sets off
 * code that does: through the routines that it calls, the views that it reads and the tables that it writes. One
 * instance serves one state of the schema.
 */
public final class Verdicts {
    /** Why code cannot stay in the database. */
    public record Need(String reason, Kind kind) {
        public enum Kind {
            /** It handles an encrypted column. */
            CERTAIN,
            /** Only running it shows whether it does. */
            POSSIBLE,
            /** It may, and the trusted side cannot run it either. */
            UNMET
        }

        private Need by(String caller) {
            return new Need(caller + reason, kind == Kind.UNMET ? Kind.POSSIBLE : kind);
        }
    }

    /** What using a relation sets off: a reason not to, and the tables with triggers that a write may reach. */
    record Reach(@Nullable String hazard, Set<Integer> triggered) {
        static final Reach NONE = new Reach(null, Set.of());
    }

    /** In the hazard of a view that has only to be expanded. */
    public static final String CALLS_TRUSTED = " calls a routine that cannot stay in the database: ";

    public static final String DEPTH = "pg_trigger_depth";
    public static final String QUERY = "current_query";

    private static final Pattern RUNS_SQL_TEXT = Pattern.compile(
            "(query|table|cursor|schema|database)_to_xml(schema|_and_xmlschema)?|ts_stat|ts_rewrite|dblink(_\\w+)?"
                    + "|crosstab\\d?|connectby|xpath_table|pg_background_launch");

    private static final Set<String> COMPILED = Set.of("c", "internal");

    /** Compiled trigger routines that touch only the columns named in their arguments. */
    private static final Set<String> BY_ARGUMENTS = Set.of(
            "tsvector_update_trigger",
            "tsvector_update_trigger_column",
            "moddatetime",
            "insert_username",
            "autoinc",
            "lo_manage");

    private record Parsed(Code code, Map<String, String> known) {}

    private static final int MOST_CACHED_CHARACTERS = 1 << 20;

    private static final Cache<Parsed, Footprint> FOOTPRINTS = Caffeine.newBuilder()
            .maximumWeight(MOST_CACHED_CHARACTERS)
            .<Parsed, Footprint>weigher((parsed, _) -> parsed.code().body().length() + 1)
            .build();

    /** A routine, a trigger or a name that the search has been to. */
    private record Visit(String what, Object which, boolean inTrigger) {}

    private final CatalogView session;
    private final Snapshot snapshot;
    private final AnyPath names;
    private final ObjectHazards objects;
    private final boolean labelled;

    /** Whether a placeholder counts for what it stands for, as when deciding anew, and not as one that raises. */
    private final boolean asDeclared;

    private Set<Visit> visited = new HashSet<>();

    /** Off while judging the triggers that lead to one, whose need would otherwise follow from its own. */
    private boolean countsDepth = true;

    Verdicts(CatalogView session, Snapshot snapshot, boolean asDeclared) {
        this.session = session;
        this.snapshot = snapshot;
        this.asDeclared = asDeclared;
        names = new AnyPath(session, snapshot);
        objects = new ObjectHazards(session);
        labelled = !snapshot.contents().columns().isEmpty() || new ObjectKeys(session).areInUse();
    }

    /** Why a routine of this name would hand out ciphertext, or get plaintext, past the proxy. */
    static Optional<String> bypass(String routine) {
        return routine.matches("pg_logical_slot_(get|peek)(_binary)?_changes")
                ? Optional.of(
                        "returns ciphertext: stream the slot through the proxy, or connect to the database directly")
                : Optional.of("runs SQL that the proxy cannot see")
                        .filter(_ -> RUNS_SQL_TEXT.matcher(routine).matches());
    }

    public static Footprint footprint(Code code) {
        return footprint(code, Map.of());
    }

    public static Footprint footprint(StoredTrigger trigger) {
        return footprint(
                trigger.declared().function(),
                CommandText.ofTrigger(
                        trigger.table(), trigger.name(), trigger.declared().arguments()));
    }

    private static Footprint footprint(Code code, Map<String, String> known) {
        return FOOTPRINTS.get(new Parsed(code, known), _ -> Footprint.of(code, known));
    }

    public Verdicts asDeclared() {
        return new Verdicts(session, snapshot, true);
    }

    /** Whether anything is encrypted. If not, all code stays. */
    public boolean areNeeded() {
        return labelled;
    }

    /** Why a DO block has to run on the trusted side. Refuses one that cannot. */
    public Optional<String> ofBlock(String language, String body) {
        new OldSnapshot(session).checkCode(List.of(), body);
        Optional<Need> need =
                ofNew(Code.unnamed(language.toLowerCase(Locale.ROOT), body, Code.VOID, List.of()), List.of());
        if (need.filter(it -> it.kind() == Need.Kind.UNMET).isPresent()) {
            throw refusal("the DO block", need.get().reason());
        }
        return need.map(Need::reason);
    }

    /** For code that the database does not have yet, with the names of the types that it takes and returns. */
    public Optional<Need> ofNew(Code code, List<String> types) {
        return search(() ->
                rowTypes("it", types).or(() -> code("it", code, Footprint.of(code, Map.of()), null, false)));
    }

    public Optional<Need> of(StoredRoutine routine) {
        return search(() -> routine(routine, false));
    }

    public Optional<Need> of(StoredTrigger trigger) {
        return search(() -> trigger(trigger));
    }

    public static SqlException refusal(String what, String reason) {
        return SqlException.refusal(
                what + " is refused: " + reason,
                "Code in the database sees only ciphertext, and the proxy runs only SQL and PL/pgSQL.");
    }

    Reach ofRelation(int oid) {
        Set<Integer> triggered = new HashSet<>();
        return new Reach(
                search(() -> relations(List.of(oid), Set.of(), triggered, false))
                        .map(Need::reason)
                        .orElse(null),
                triggered);
    }

    /** What a search has visited without finding anything need not be visited again. */
    private Optional<Need> search(Supplier<Optional<Need>> start) {
        Set<Visit> harmless = new HashSet<>(visited);
        Optional<Need> need = labelled ? start.get() : Optional.empty();
        visited = need.isPresent() ? harmless : visited;
        return need;
    }

    private Optional<Need> routine(StoredRoutine routine, boolean inTrigger) {
        Code code = routine.code();
        String subject = routine.name() + "()";
        Optional<String> bypass = bypass(routine.name());
        if (bypass.isPresent()) {
            return need(subject + " " + bypass.get(), Need.Kind.UNMET);
        }
        if (COMPILED.contains(code.language())
                || "blindfold".equals(code.name().schema())
                || !visited.add(new Visit("routine", code.oid(), inTrigger))) {
            return Optional.empty();
        }
        session.witnesses().consult(List.of(routine.name()));
        if (!asDeclared && (routine.moved() || session.vouchers(snapshot).isAltered(routine))) {
            return need(subject + " runs on the trusted side", Need.Kind.CERTAIN);
        }
        return rowTypes(subject, routine.rowTypes())
                .or(() -> code(subject, code, footprint(code), null, inTrigger))
                .or(() -> miscounts(routine) ? miscounting(subject) : Optional.empty())
                .map(need -> unlessRunnable(code, need));
    }

    private Optional<Need> rowTypes(String subject, List<String> types) {
        return first(
                types,
                type -> Optional.of(new Name(null, type))
                        .filter(names::isEncrypted)
                        .flatMap(table -> need(subject + " " + CellUses.rowType(table), Need.Kind.CERTAIN)));
    }

    private Optional<Need> trigger(StoredTrigger stored) {
        if (!visited.add(new Visit("trigger", stored.oid(), true))) {
            return Optional.empty();
        }
        Trigger trigger = stored.declared();
        Code function = trigger.function();
        String subject = function.name().name() + "()";
        session.witnesses().consult(List.of(function.name().name()));
        if (stored.moved() && !asDeclared) {
            return need(stored + " runs on the trusted side", Need.Kind.CERTAIN);
        }
        StoredTrigger onCells = names.isEncrypted(stored.table()) ? stored : null;
        Relation table =
                onCells == null ? null : names.relation(stored.relation()).orElse(null);
        Optional<Need> need;
        if (COMPILED.contains(function.language())) {
            boolean touches = table != null
                    && (!BY_ARGUMENTS.contains(function.name().name())
                            || trigger.arguments().stream()
                                    .flatMap(name -> table.column(name).stream())
                                    .anyMatch(column -> column.encrypted() != null
                                            || table.identifiedBy(column.name()).isPresent()));
            need = touches
                    ? need(subject + " handles encrypted columns of " + stored.table(), Need.Kind.UNMET)
                    : Optional.empty();
        } else if (table != null && table.expansion() != null) {
            need = need("only the proxy has the rows of " + stored.table(), Need.Kind.CERTAIN);
        } else {
            need = code(subject, function, footprint(stored), onCells, true);
        }
        return need.or(() -> Optional.ofNullable(trigger.condition()).flatMap(condition -> {
                    Code test = testing(condition);
                    return code("the WHEN of " + stored, test, footprint(test), onCells, true);
                }))
                .or(() -> miscounts(stored) ? miscounting(stored) : Optional.empty())
                .map(found -> unlessRunnable(function, found));
    }

    /** Whether it asks for its depth, and a trigger that runs on the trusted side may set it off. */
    private boolean miscounts(StoredTrigger stored) {
        boolean asks = String.valueOf(stored.declared().condition()).contains(DEPTH)
                || footprint(stored).calls(DEPTH);
        return asks && countsDepth && mayRunUnderProxy(stored);
    }

    /** The same for a routine that such a trigger may call. */
    private boolean miscounts(StoredRoutine routine) {
        return countsDepth
                && footprint(routine.code()).calls(DEPTH)
                && TriggerChains.calling(session.database(), routine.name()).stream()
                        .anyMatch(it -> mayRunUnderProxy(it) || apart().of(it).isPresent());
    }

    private boolean mayRunUnderProxy(StoredTrigger stored) {
        Verdicts apart = apart();
        return names.isEncrypted(stored.table())
                || TriggerChains.leadingTo(session.database(), stored).stream()
                        .anyMatch(it ->
                                names.isEncrypted(it.table()) || apart.of(it).isPresent());
    }

    private Verdicts apart() {
        Verdicts apart = asDeclared();
        apart.countsDepth = false;
        return apart;
    }

    private static Optional<Need> miscounting(Object code) {
        return need(
                code + " calls " + DEPTH + ", and the database does not count the proxy's triggers", Need.Kind.CERTAIN);
    }

    /** A trigger's WHEN, as code. */
    static Code testing(String condition) {
        return Code.unnamed("plpgsql", "BEGIN PERFORM " + condition + "; END", Code.TRIGGER, List.of());
    }

    private static Need unlessRunnable(Code code, Need need) {
        boolean runnable = code.kind() != 'a' && footprint(code).isRead();
        return runnable || need.kind() == Need.Kind.UNMET ? need : new Need(need.reason(), Need.Kind.UNMET);
    }

    /** It may run as a trigger on a table with encrypted columns. */
    private Optional<Need> code(
            String subject, Code code, Footprint footprint, @Nullable StoredTrigger onCells, boolean inTrigger) {
        Optional<Need> need = cells(footprint, onCells)
                .or(() -> policies(footprint))
                .or(() -> footprint.shaped().stream()
                        .filter(session.shared().policy()::mayCover)
                        .findFirst()
                        .map(table -> "makes or alters " + table + ", which the policy file lists"))
                .or(() -> Optional.of("calls " + QUERY + ", and the database has only the rewritten statement")
                        .filter(_ -> onCells != null && footprint.calls(QUERY)))
                .flatMap(use -> need(subject + " " + use, Need.Kind.CERTAIN))
                .or(() -> unseen(footprint, inTrigger).flatMap(what -> need(subject + " " + what, Need.Kind.POSSIBLE)))
                .or(() -> deferring(subject, footprint))
                .or(() -> setOff(subject, footprint, inTrigger));
        return footprint.isRead()
                ? need
                : need.flatMap(it ->
                        need(it.reason() + ", and the proxy cannot read its " + code.language(), Need.Kind.UNMET));
    }

    private Optional<String> cells(Footprint footprint, @Nullable StoredTrigger onCells) {
        Relation table =
                onCells == null ? null : names.relation(onCells.relation()).orElse(null);
        Map<Name, Relation> transitions = new HashMap<>();
        if (onCells != null && table != null) {
            Stream.of(onCells.declared().oldTable(), onCells.declared().newTable())
                    .filter(Objects::nonNull)
                    .forEach(name -> transitions.put(new Name(null, name), table));
        }
        return first(
                names.catalogs(footprint.relations(), transitions),
                catalog -> new CellUses(catalog, table)
                        .in(footprint, name -> transitions.containsKey(name) || names.isEncrypted(name)));
    }

    private Optional<String> policies(Footprint footprint) {
        return footprint.settings().stream()
                .filter(snapshot.heldSettings()::containsKey)
                .findFirst()
                .map(name -> "uses setting " + name + ", which a policy compares with an encrypted column")
                .or(() -> new PolicyLookup(session)
                        .firstFiltered(footprint.relations())
                        .map(name -> "names " + name + ", which has a policy that only the proxy can apply"));
    }

    private Optional<String> unseen(Footprint footprint, boolean inTrigger) {
        session.witnesses().consult(footprint.settings());
        if (inTrigger && footprint.settings().contains("search_path")) {
            return Optional.of("changes search_path, which the proxy has to see");
        }
        return Optional.ofNullable(footprint.unseen())
                .or(() -> first(
                        footprint.routines(),
                        name -> bypass(name.name()).map(why -> "calls " + name + ", which " + why)))
                .or(() -> first(
                        Lists.concat(List.copyOf(footprint.routines()), List.copyOf(footprint.relations())),
                        name -> objects.ofName(name.name()).map(why -> "uses " + name + ", but " + why)));
    }

    /** A deferrable trigger moves with any other for the same events. */
    private Optional<Need> deferring(String subject, Footprint footprint) {
        List<SetConstraints> modes = footprint.constraintModes();
        if (modes.isEmpty()) {
            return Optional.empty();
        }
        List<StoredTrigger> all = StoredTrigger.besideDeferrable(session.database());
        List<StoredTrigger> steered = all.stream()
                .filter(it -> it.declared().deferral() != Trigger.Deferral.NEVER
                        && modes.stream().anyMatch(mode -> mode.covers(it.name())))
                .toList();
        return first(
                        all.stream()
                                .filter(it -> steered.stream()
                                        .anyMatch(other ->
                                                other.relation() == it.relation() && other.sharesEventWith(it)))
                                .toList(),
                        this::trigger)
                .flatMap(need -> need(
                        subject + " bears on a deferrable trigger that cannot stay in the database: " + need.reason(),
                        Need.Kind.POSSIBLE));
    }

    private Optional<Need> setOff(String subject, Footprint footprint, boolean inTrigger) {
        Set<String> called = unvisited("call", footprint.routines(), inTrigger);
        Set<Trigger.Event> events = footprint.events();
        Set<String> written = unvisited("write " + events, footprint.written(), inTrigger);
        Set<String> read = unvisited("read", footprint.relations(), inTrigger);
        read.removeAll(written);
        Set<Integer> triggered = new HashSet<>();
        return first(StoredRoutine.named(session.database(), called), it -> routine(it, inTrigger))
                .map(need -> need.by(subject + " calls a routine that cannot stay in the database: "))
                .or(() -> relations(List.of(), read, new HashSet<>(), inTrigger))
                .or(() -> relations(List.of(), written, triggered, inTrigger))
                .or(() -> new Insertions(session.database(), snapshot)
                        .byWrites(subject, written)
                        .flatMap(reason -> need(reason, Need.Kind.POSSIBLE)))
                .or(() -> first(
                                StoredTrigger.on(session.database(), triggered).stream()
                                        // A view or a parent may turn one kind of write into another.
                                        .filter(it ->
                                                !written.contains(it.table().name())
                                                        || !Collections.disjoint(
                                                                it.declared().events(), events))
                                        .toList(),
                                this::trigger)
                        .map(need -> need.by(subject + " fires a trigger that cannot stay in the database: ")));
    }

    private Set<String> unvisited(String what, Set<Name> named, boolean inTrigger) {
        List<String> bare = named.stream().map(Name::name).toList();
        session.witnesses().consult(bare);
        return bare.stream()
                .filter(name -> visited.add(new Visit(what, name, inTrigger)))
                .collect(Collectors.toCollection(HashSet::new));
    }

    private Optional<Need> relations(List<Integer> oids, Set<String> named, Set<Integer> triggered, boolean inTrigger) {
        if (oids.isEmpty() && named.isEmpty()) {
            return Optional.empty();
        }
        String sql = "SELECT * FROM blindfold.consequences($1, $2::pg_catalog.name[]) ORDER BY 1, 2, 5";
        List<Row> rows = session.database().query(sql, SqlArrays.oids(oids), SqlArrays.texts(named));
        rows.stream().filter(row -> row.text(0).equals("trigger")).forEach(row -> triggered.add(row.integer(1)));
        return first(rows, row -> consequence(row, inTrigger))
                .or(() -> new Insertions(session.database(), snapshot)
                        .byRules(oids, named)
                        .or(() -> objects.ofRules(oids, named))
                        .flatMap(reason -> need(reason, Need.Kind.POSSIBLE)));
    }

    private Optional<Need> consequence(Row row, boolean inTrigger) {
        Name relation = new Name(row.text(2), row.text(3));
        return switch (row.text(0)) {
            case "view" ->
                session.temporaries()
                                .definition(row.integer(1), relation, snapshot)
                                .isPresent()
                        ? Optional.empty()
                        : need(
                                "view " + relation + " reads encrypted columns, and was not made through the proxy",
                                Need.Kind.POSSIBLE);
            case "rule" -> need("a rule on " + relation + " handles encrypted columns", Need.Kind.POSSIBLE);
            case "call" ->
                session.temporaries()
                                .definition(row.integer(1), relation, snapshot)
                                .filter(ViewDefinition::expanded)
                                .isPresent()
                        ? Optional.empty()
                        : first(
                                        StoredRoutine.withOids(session.database(), List.of(row.integer(4))),
                                        it -> routine(it, inTrigger))
                                .map(need -> need.by(relation + CALLS_TRUSTED));
            default -> Optional.empty();
        };
    }

    private static Optional<Need> need(String reason, Need.Kind kind) {
        return Optional.of(new Need(reason, kind));
    }

    /** Judges no more items than it must, since judging asks the database. */
    private static <T, R> Optional<R> first(Collection<T> items, Function<T, Optional<R>> judge) {
        for (T item : items) {
            Optional<R> found = judge.apply(item);
            if (found.isPresent()) {
                return found;
            }
        }
        return Optional.empty();
    }
}
