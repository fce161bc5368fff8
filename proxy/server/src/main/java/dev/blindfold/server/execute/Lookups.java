package dev.blindfold.server.execute;

import dev.blindfold.sql.catalog.Additions;
import dev.blindfold.sql.catalog.CallResult;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.catalog.RowPolicy;
import dev.blindfold.sql.catalog.SessionCall;
import dev.blindfold.sql.catalog.Signature;
import dev.blindfold.sql.catalog.TypeTraits;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserTypes;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A catalog that remembers the relations and routines that it was asked for, to tell later whether a plan still holds. */
public final class Lookups implements Catalog {
    private final Catalog catalog;
    private final Function<Name, Optional<Routine>> finder;
    private final Map<Name, Relation> relations = new HashMap<>();
    private final Map<Name, Routine> routines = new HashMap<>();
    private final Map<String, List<Description.Field>> outputs = new HashMap<>();
    private final Map<Name, List<Signature>> operators = new HashMap<>();
    private final Map<Name, List<RowPolicy>> policies = new HashMap<>();
    private final Map<String, Optional<String>> heldValues = new HashMap<>();
    private @Nullable Map<String, EncryptedColumn> heldSettings;
    private final Function<SessionCall, CallResult> calls;
    private final Map<SessionCall, CallResult> results = new HashMap<>();
    private final Map<SqlType, Boolean> portableTypes = new HashMap<>();
    private final Map<Name, Boolean> portableCode = new HashMap<>();
    private @Nullable Additions additions;

    /** Asked again only by a session that takes the plan over. */
    private final Map<String, Optional<SqlType>> types = new HashMap<>();

    /** The look-ups of a plan, for another session. Every kind that is not a secret of the session's has to be here. */
    record Answers(
            Map<Name, Relation> relations,
            Map<Name, Routine> routines,
            Map<String, List<Description.Field>> outputs,
            Map<Name, List<Signature>> operators,
            Map<Name, List<RowPolicy>> policies,
            @Nullable Map<String, EncryptedColumn> heldSettings,
            Map<SqlType, Boolean> portableTypes,
            Map<Name, Boolean> portableCode,
            @Nullable Additions additions,
            Map<String, Optional<SqlType>> types) {}

    public Lookups(Catalog catalog) {
        this(catalog, catalog::routine, catalog::result);
    }

    /** One that can also call the routines of policies and defaults. */
    public static Lookups of(Context context) {
        return new Lookups(context.catalog(), context.catalog()::routine, call -> PolicyValues.result(context, call));
    }

    /** One in which {@linkplain Catalog#interpreted the functions that the proxy can interpret} have moved to it. */
    public static Lookups interpreting(Catalog catalog) {
        return new Lookups(catalog, catalog::interpreted, catalog::result);
    }

    /** Plans a statement. If that is refused, it may be for a function's sake, so it tries again {@link #interpreting}. */
    public static <T> T orInterpreting(Catalog catalog, Supplier<T> plan, Function<Lookups, Optional<T>> withCalls) {
        try {
            return plan.get();
        } catch (SqlException refusal) {
            if (!refusal.state().equals(SqlState.FEATURE_NOT_SUPPORTED)) {
                throw refusal;
            }
            Optional<T> second;
            try {
                second = withCalls.apply(interpreting(catalog));
            } catch (SqlException e) {
                throw e.state().equals(SqlState.QUERY_CANCELED) ? e : refusal;
            }
            return second.orElseThrow(() -> refusal);
        }
    }

    private Lookups(
            Catalog catalog, Function<Name, Optional<Routine>> finder, Function<SessionCall, CallResult> calls) {
        this.finder = finder;
        this.catalog = catalog;
        this.calls = calls;
    }

    @Override
    public Optional<Relation> relation(Name name) {
        return Optional.ofNullable(
                relations.computeIfAbsent(name, _ -> catalog.relation(name).orElse(null)));
    }

    @Override
    public Optional<Routine> routine(Name name) {
        return Optional.ofNullable(
                routines.computeIfAbsent(name, _ -> finder.apply(name).orElse(null)));
    }

    @Override
    public List<Signature> operators(Name name) {
        return operators.computeIfAbsent(name, catalog::operators);
    }

    @Override
    public Additions additions() {
        if (additions == null) {
            additions = catalog.additions();
        }
        return additions;
    }

    @Override
    public Map<Integer, TypeTraits> traits(Set<Integer> types) {
        return catalog.traits(types);
    }

    @Override
    public Optional<SqlType> type(String spelling) {
        Optional<SqlType> type = catalog.type(spelling);
        types.put(spelling, type);
        return type;
    }

    @Override
    public String spelling(SqlType type) {
        return catalog.spelling(type);
    }

    @Override
    public List<Description.Field> outputs(String query) {
        return outputs.computeIfAbsent(query, catalog::outputs);
    }

    @Override
    public List<RowPolicy> policies(Relation table) {
        return policies.computeIfAbsent(table.name(), _ -> catalog.policies(table));
    }

    @Override
    public Map<String, EncryptedColumn> heldSettings() {
        if (heldSettings == null) {
            heldSettings = catalog.heldSettings();
        }
        return heldSettings;
    }

    @Override
    public Optional<String> heldValue(String setting) {
        return heldValues.computeIfAbsent(setting, catalog::heldValue);
    }

    @Override
    public CallResult result(SessionCall call) {
        return results.computeIfAbsent(call, calls);
    }

    @Override
    public EncryptedColumn heldFor() {
        return results.values().stream()
                .map(CallResult::secret)
                .filter(Objects::nonNull)
                .findFirst()
                .orElseGet(catalog::heldFor);
    }

    Collection<Relation> relations() {
        return relations.values();
    }

    Set<String> usersRoutines() {
        return routines.entrySet().stream()
                .filter(found -> !found.getValue().builtin())
                .map(found -> found.getKey().name())
                .collect(Collectors.toSet());
    }

    @Override
    public boolean isPortable(SqlType type) {
        return BuiltinTypes.isBuiltin(type)
                ? BuiltinTypes.isPortable(type)
                : portableTypes.computeIfAbsent(type, catalog::isPortable);
    }

    @Override
    public boolean isPortable(Name code) {
        return portableCode.computeIfAbsent(code, catalog::isPortable);
    }

    @Override
    public Optional<String> whyNotPortable(Name code) {
        return catalog.whyNotPortable(code);
    }

    @Override
    public UserTypes userTypes() {
        return catalog.userTypes();
    }

    /** Null if the plan has values of the session's in it. */
    @Nullable
    Answers answers() {
        return !heldValues.isEmpty() || !results.isEmpty()
                ? null
                : new Answers(
                        Map.copyOf(relations),
                        Map.copyOf(routines),
                        Map.copyOf(outputs),
                        Map.copyOf(operators),
                        Map.copyOf(policies),
                        heldSettings,
                        Map.copyOf(portableTypes),
                        Map.copyOf(portableCode),
                        additions,
                        Map.copyOf(types));
    }

    /** Takes another session's look-ups for its own. */
    void adopt(Answers other) {
        relations.putAll(other.relations());
        routines.putAll(other.routines());
        outputs.putAll(other.outputs());
        operators.putAll(other.operators());
        policies.putAll(other.policies());
        portableTypes.putAll(other.portableTypes());
        portableCode.putAll(other.portableCode());
        types.putAll(other.types());
        heldSettings = other.heldSettings() == null ? heldSettings : other.heldSettings();
        additions = other.additions() == null ? additions : other.additions();
    }

    boolean areTypesCurrent() {
        return unchanged(types, spelling -> Optional.of(catalog.type(spelling)));
    }

    /** Asks again. This is also where a session waits for a label that is being set on one of the relations. */
    public boolean areCurrent() {
        return unchanged(relations, catalog::relation)
                && unchanged(routines, finder)
                && policiesAreCurrent()
                && (heldSettings == null || heldSettings.equals(catalog.heldSettings()))
                && unchanged(results, call -> Optional.of(calls.apply(call)))
                && unchanged(heldValues, name -> Optional.of(catalog.heldValue(name)))
                && additionsAreCurrent()
                && unchanged(portableTypes, type -> Optional.of(catalog.isPortable(type)))
                && unchanged(portableCode, code -> Optional.of(catalog.isPortable(code)))
                && unchanged(operators, name -> Optional.of(catalog.operators(name)))
                && unchanged(outputs, query -> Optional.of(catalog.outputs(query)));
    }

    private boolean policiesAreCurrent() {
        for (Relation table : relations.values()) {
            List<RowPolicy> known = policies.get(table.name());
            if (known != null && !known.equals(catalog.policies(table))) {
                return false;
            }
        }
        return true;
    }

    private boolean additionsAreCurrent() {
        Additions now = additions == null ? null : catalog.additions();
        boolean same = Objects.equals(additions, now);
        additions = same ? now : additions;
        return same;
    }

    private static <K, T> boolean unchanged(Map<K, T> remembered, Function<K, Optional<T>> lookup) {
        if (remembered.isEmpty()) {
            return true;
        }
        for (Map.Entry<K, T> entry : remembered.entrySet()) {
            Optional<T> now = lookup.apply(entry.getKey());
            if (!now.equals(Optional.of(entry.getValue()))) {
                return false;
            }
            // The catalog's own instance makes the next comparison an identity test.
            entry.setValue(now.get());
        }
        return true;
    }
}
