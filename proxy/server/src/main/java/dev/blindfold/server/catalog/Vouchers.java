package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.definition.Digests;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The routines and triggers that the authenticated catalog vouches for. Each entry is a name and a digest of all that
 * decides what the code does, and says whether the code has moved to the trusted side.
 *
 * @param entries those of the catalog
 * @param temporary those of the session's temporary objects, which end with it
 */
public record Vouchers(Map<String, String> entries, Map<String, String> temporary) {
    /** The kind of the catalog's definitions; 1 is the version of the digest. */
    public static final String KIND = "code 1";

    public static final String MOVED = "moved";
    public static final String KEPT = "kept";

    public static String keyOf(StoredRoutine routine) {
        Code code = routine.code();
        List<String> parts = new ArrayList<>(List.of(
                code.language(), code.body(), code.settings().toString(), Boolean.toString(code.securityDefiner())));
        parts.addAll(routine.rowTypes());
        for (Code.Argument argument : code.arguments()) {
            // A restore gives users' types other OIDs.
            int type = BuiltinTypes.isBuiltin(argument.type()) ? argument.type().oid() : 0;
            parts.addAll(List.of(argument.mode() + argument.name(), type + " " + argument.defaultSql()));
        }
        return code.name().sql() + "() " + digest(parts);
    }

    public static String keyOf(StoredTrigger stored) {
        Trigger trigger = stored.declared();
        List<String> parts = Stream.of(
                        trigger.function().name().sql(),
                        trigger.timing(),
                        trigger.eachRow(),
                        trigger.events(),
                        trigger.condition(),
                        trigger.oldTable(),
                        trigger.newTable())
                .map(String::valueOf)
                .toList();
        return stored.root().sql() + " " + Name.quote(trigger.name()) + " "
                + digest(Lists.concat(parts, trigger.arguments()));
    }

    public static String keyOf(StoredRule rule) {
        return rule.relation().sql() + " rule " + digest(List.of(rule.event().name(), rule.text()));
    }

    public static boolean isTemporary(String key) {
        return key.startsWith(Name.quote(Temporaries.SCHEMA) + ".");
    }

    /** Each way in which the database's code is not what the catalog vouches for. */
    static List<String> findings(SqlChannel database, Contents contents) {
        Vouchers vouchers = new Vouchers(contents.definitions(KIND), Map.of());
        if (vouchers.entries.isEmpty()) {
            return List.of();
        }
        return Stream.of(
                        StoredRoutine.mentioning(database, List.of("")).stream().filter(vouchers::isAltered),
                        StoredTrigger.all(database).stream()
                                .filter(it -> !it.isCopy() && it.moved() && !vouchers.cover(it)),
                        StoredRule.all(database).stream().filter(it -> it.moved() && !vouchers.cover(it)))
                .flatMap(code -> code)
                .map(Vouchers::alteration)
                .toList();
    }

    public static String alteration(Object code) {
        return code + " was made or changed outside the proxy";
    }

    public @Nullable String stateOf(String key) {
        return (isTemporary(key) ? temporary : entries).get(key);
    }

    /** A trigger's function has no placeholder, since other tables' triggers may still run it in the database. */
    public boolean cover(StoredRoutine routine) {
        String key = keyOf(routine);
        String state = stateOf(key);
        return state != null
                && (routine.code().isTrigger() || isTemporary(key) || state.equals(MOVED) == routine.moved());
    }

    public boolean cover(StoredTrigger trigger) {
        return stateOf(keyOf(trigger)) != null;
    }

    public boolean cover(StoredRule rule) {
        return stateOf(keyOf(rule)) != null;
    }

    /** Whether a routine of this name, in any schema, has moved. Its callers pass secrets, so no other may stand in. */
    public boolean haveMoved(String routine) {
        String part = "." + Name.quote(routine) + "() ";
        return entries.entrySet().stream()
                .anyMatch(it -> it.getValue().equals(MOVED) && it.getKey().contains(part));
    }

    public boolean haveAnyMoved() {
        return entries.containsValue(MOVED) || temporary.containsValue(MOVED);
    }

    public boolean isAltered(StoredRoutine routine) {
        return (routine.moved() || haveMoved(routine.name())) && !cover(routine);
    }

    private static String digest(List<String> parts) {
        return Digests.of(parts.stream().map(part -> part.length() + ":" + part).collect(Collectors.joining()));
    }
}
