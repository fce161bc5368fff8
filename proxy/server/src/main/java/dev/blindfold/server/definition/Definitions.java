package dev.blindfold.server.definition;

import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserType;
import dev.blindfold.values.UserTypes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The users' objects that the trusted side has, as one session sees them at one moment. */
public final class Definitions implements UserTypes {
    public static final Definitions NONE = new Definitions(List.of(), Map.of(), _ -> Optional.empty());

    /** The schema, in the finishing database, of the functions that only refuse. */
    public static final String STAND_INS = "bf$refusing";

    private final List<Definition> all;
    private final Map<String, String> vouched;
    private final Selection selection;
    private final List<Definition> loaded;
    private final Set<List<String>> statements = new HashSet<>();
    private final Map<Integer, UserType> types = new HashMap<>();
    private final Map<String, UserType> typesBySql = new HashMap<>();
    private final Map<String, List<Definition>> named = new HashMap<>();

    /**
     * @param vouched the authenticated catalog's digests
     * @param builtins finds PostgreSQL's own functions of a name
     */
    public Definitions(
            List<Definition> all, Map<String, String> vouched, Function<String, Optional<Routine>> builtins) {
        this.all = all;
        this.vouched = vouched;
        selection = new Selection(all, vouched, builtins);
        loaded = selection.chosen();
        for (Definition each : loaded) {
            each.types().values().forEach(type -> {
                types.put(type.oid(), type);
                typesBySql.put(type.sql(), type);
            });
        }
        for (Definition each : all) {
            each.names()
                    .forEach(name -> named.computeIfAbsent(name.name(), _ -> new ArrayList<>())
                            .add(each));
            if (selection.reasons().containsKey(each.oid())) {
                Selection.standIn(each, this).ifPresent(loaded::add);
            }
        }
        loaded.forEach(each -> statements.add(each.statements()));
    }

    /** Whether it is what these would give. */
    public boolean isOf(List<Definition> read, Map<String, String> digests) {
        return all.equals(read) && vouched.equals(digests);
    }

    /** With those that are left out. */
    public List<Definition> all() {
        return all;
    }

    /** What to make in the finishing database, in order. */
    public List<Definition> loaded() {
        return loaded;
    }

    /** Those of {@link #loaded}, which say all that there is to a finishing database. */
    public Set<List<String>> statements() {
        return statements;
    }

    @Override
    public Optional<UserType> find(SqlType type) {
        return Optional.ofNullable(types.get(type.oid()));
    }

    public Optional<UserType> find(String sql) {
        return Optional.ofNullable(typesBySql.get(sql));
    }

    /** Whether it has every user's function, operator or text search configuration of this name, and there is one. */
    public boolean has(Name name) {
        List<Definition> found = named(name);
        return !found.isEmpty()
                && !Selection.setsState(name)
                && found.stream().noneMatch(it -> selection.reasons().containsKey(it.oid()));
    }

    /** The functions that a use of this name may call, and that not every role may. */
    public Set<Integer> restricted(Name name) {
        return named(name).stream()
                .flatMap(it -> selection.restricted(it).stream())
                .collect(Collectors.toSet());
    }

    /** Why the trusted side lacks the type or function with this OID; empty if it has it, or never could. */
    public Optional<String> whyNot(int oid) {
        return all.stream()
                .filter(it -> it.provides().contains(oid))
                .findFirst()
                .map(it -> selection.reasons().get(it.oid()));
    }

    /** The same for a routine of this name. */
    public Optional<String> whyNot(Name name) {
        return named(name).stream()
                .flatMap(it -> Stream.ofNullable(selection.reasons().get(it.oid())))
                .findFirst();
    }

    /** Whether the catalog vouches for a function with this body, pure or not. */
    public boolean vouchFor(Code function) {
        return named(function.name()).stream()
                .filter(it -> it.oid() == function.oid() && it.isVouchedBy(vouched))
                .anyMatch(it -> function.isUnquoted()
                        ? it.statements()
                                .getFirst()
                                .strip()
                                .endsWith("\n" + function.body().strip())
                        : function.body().equals(it.reading().body()));
    }

    /** Whether it has the object with this OID. */
    public boolean provides(int oid) {
        return loaded.stream()
                .anyMatch(it ->
                        it.provides().contains(oid) && !selection.reasons().containsKey(it.oid()));
    }

    private List<Definition> named(Name name) {
        return named.getOrDefault(name.name(), List.of()).stream()
                .filter(it ->
                        name.schema() == null || name.schema().equals(it.name().schema()))
                .toList();
    }
}
