package dev.blindfold.server.definition;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.sql.routine.Reach;
import dev.blindfold.sql.secrecy.TrustedFunctions;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserTypes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Decides which of the users' objects the trusted side may have, and puts each after those that it needs. */
final class Selection {
    /** Its own state of the session: the threshold that pg_trgm keeps. */
    private static final String SETS_STATE = "set_limit";

    private static final Pattern SYMBOL = Pattern.compile("[-+*/<>=~!@#%^&|`?]+");
    private static final Set<String> SEARCH_NAMES = Set.of("regconfig", "regdictionary");

    private final List<Definition> all;
    private final Function<String, Optional<Routine>> builtins;
    private final Map<Integer, Definition> providers = new HashMap<>();
    private final Map<String, List<Definition>> routines = new HashMap<>();
    private final Map<String, List<Definition>> types = new HashMap<>();
    private final Map<Integer, Set<Definition>> needs = new HashMap<>();

    /** Why an object is left out, by its OID. */
    private final Map<Integer, String> reasons = new HashMap<>();

    Selection(List<Definition> all, Map<String, String> vouched, Function<String, Optional<Routine>> builtins) {
        this.all = all;
        this.builtins = builtins;
        for (Definition each : all) {
            each.provides().forEach(oid -> providers.put(oid, each));
            each.members()
                    .forEach(name -> routines.computeIfAbsent(name, _ -> new ArrayList<>())
                            .add(each));
            each.types()
                    .keySet()
                    .forEach(name -> types.computeIfAbsent(name.name(), _ -> new ArrayList<>())
                            .add(each));
        }
        all.forEach(each -> judge(each, vouched));
        for (int known = -1; known != reasons.size(); ) {
            known = reasons.size();
            all.forEach(each -> needsOf(each).stream()
                    .map(need -> reasons.get(need.oid()))
                    .filter(Objects::nonNull)
                    .findFirst()
                    .ifPresent(reason -> reasons.putIfAbsent(each.oid(), reason)));
        }
    }

    static boolean setsState(Name function) {
        return function.name().equals(SETS_STATE);
    }

    Map<Integer, String> reasons() {
        return reasons;
    }

    List<Definition> chosen() {
        Set<Integer> seen = new HashSet<>();
        List<Definition> ordered = new ArrayList<>();
        all.stream()
                .filter(it -> !reasons.containsKey(it.oid()))
                .sorted(Comparator.comparing(Definition::kind)
                        .thenComparingLong(it -> Integer.toUnsignedLong(it.oid())))
                .forEach(it -> visit(it, seen, ordered));
        return ordered;
    }

    /** The functions that need a grant, among an object and all that it needs. */
    Set<Integer> restricted(Definition start) {
        List<Definition> reached = new ArrayList<>(List.of(start));
        Set<Integer> seen = new HashSet<>(Set.of(start.oid()));
        for (int i = 0; i < reached.size(); i++) {
            needsOf(reached.get(i)).stream().filter(it -> seen.add(it.oid())).forEach(reached::add);
        }
        return reached.stream()
                .filter(Definition::isRestricted)
                .map(Definition::oid)
                .collect(Collectors.toSet());
    }

    /**
     * An operator or a cast that is left out would change what a statement means, so one that refuses takes its place.
     * Empty if no value on the trusted side could meet it.
     */
    static Optional<Definition> standIn(Definition left, UserTypes types) {
        List<SqlType> operands = Lists.map(left.operands(), SqlType::of);
        boolean isCast = left.kind() == Definition.Kind.CAST;
        if (operands.size() < 2
                || !(isCast || SYMBOL.matcher(left.name().name()).matches())
                || !operands.stream().allMatch(it -> BuiltinTypes.isBuiltin(it) || types.isPortable(it))) {
            return Optional.empty();
        }
        List<String> taken = Lists.map(operands.subList(0, operands.size() - 1), types::spelling);
        String result = types.spelling(operands.getLast());
        String function = new Name(Definitions.STAND_INS, "f" + left.identity().hashCode()).sql();
        String signature = function + "(" + String.join(", ", taken) + ")";
        String body = "BEGIN RAISE feature_not_supported USING MESSAGE = %s; END"
                .formatted(SqlText.literal("this statement must be finished outside the database, where "
                        + left.identity() + " cannot run"));
        String use = isCast
                ? "CREATE CAST (%s AS %s) WITH FUNCTION %s %s"
                        .formatted(
                                taken.getFirst(),
                                result,
                                signature,
                                Map.of("i", "AS IMPLICIT", "a", "AS ASSIGNMENT").getOrDefault(left.note(), ""))
                : "CREATE OPERATOR %s.%s (function = %s, %s rightarg = %s)"
                        .formatted(
                                Name.quote(String.valueOf(left.name().schema())),
                                left.name().name(),
                                function,
                                taken.size() > 1 ? "leftarg = " + taken.getFirst() + "," : "",
                                taken.getLast());
        String refusing = "CREATE FUNCTION %s RETURNS %s LANGUAGE plpgsql AS %s"
                .formatted(signature, result, SqlText.literal(body));
        return Optional.of(left.withStatements(List.of(refusing, use), List.of()));
    }

    private void visit(Definition definition, Set<Integer> seen, List<Definition> ordered) {
        if (seen.add(definition.oid())) {
            // What a body only calls by name may come later, which is how functions can call each other.
            definition.needs().forEach(oid -> visit(requireNonNull(providers.get(oid)), seen, ordered));
            ordered.add(definition);
        }
    }

    private Set<Definition> needsOf(Definition definition) {
        return needs.getOrDefault(definition.oid(), Set.of());
    }

    private void judge(Definition definition, Map<String, String> vouched) {
        Reach reach = definition.reading().reach();
        Set<Definition> needed = Collections.newSetFromMap(new IdentityHashMap<>());
        needs.put(definition.oid(), needed);
        if (reach == null
                || !providers.keySet().containsAll(definition.needs())
                || !reach.types().stream().allMatch(type -> findType(type, needed))
                || !reach.calls().stream().allMatch(call -> findRoutine(call, needed))) {
            reasons.put(definition.oid(), definition.identity() + " depends on something that only the database has");
        } else if (definition.dependsOnPlan()) {
            reasons.put(
                    definition.oid(),
                    definition.identity()
                            + " is PARALLEL SAFE with a combine function of its own, which the trusted side would not call; make it PARALLEL RESTRICTED");
        } else if (definition.needsVouching() && !definition.isVouchedBy(vouched)) {
            reasons.put(
                    definition.oid(),
                    definition.identity()
                            + " was made or changed directly on the database, and waits for `blindfold catalog accept`");
        } else {
            definition.needs().forEach(oid -> needed.add(requireNonNull(providers.get(oid))));
        }
    }

    private boolean findType(Name name, Set<Definition> needed) {
        if (mayBeBuiltin(name) && BuiltinTypes.named(name.name()).isPresent()) {
            return !name.name().startsWith("reg") || SEARCH_NAMES.contains(name.name());
        }
        return find(types, name, needed);
    }

    /** The search path and the arguments' types choose among the overloads, so each has to qualify. */
    private boolean findRoutine(Reach.Call call, Set<Definition> needed) {
        Name name = call.function();
        boolean users = find(routines, name, needed);
        Optional<Routine> builtin = mayBeBuiltin(name) ? builtins.apply(name.name()) : Optional.empty();
        return builtin.map(it -> TrustedFunctions.include(name.name(), it.meantBy(call.arguments())))
                .orElseGet(() -> users ? !setsState(name) : findType(name, needed));
    }

    private static boolean find(Map<String, List<Definition>> index, Name name, Set<Definition> needed) {
        List<Definition> found = index.getOrDefault(name.name(), List.of()).stream()
                .filter(it ->
                        name.schema() == null || name.schema().equals(it.name().schema()))
                .toList();
        needed.addAll(found);
        return !found.isEmpty();
    }

    private static boolean mayBeBuiltin(Name name) {
        return name.schema() == null || name.schema().equals("pg_catalog");
    }
}
