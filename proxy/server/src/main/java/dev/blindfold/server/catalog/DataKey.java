package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.values.error.SetupException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A data key, as an admin sees it.
 *
 * @param columns the entries whose cells the database holds
 * @param retired those whose cells only a copy can hold
 */
public record DataKey(int id, ObjectUse objects, List<EncryptedColumn> columns, List<EncryptedColumn> retired) {
    /** What the key does for large objects. */
    public enum ObjectUse {
        NOTHING,
        SERVES,
        SERVED
    }

    /** Unlike a {@code key=} name, it never passes to another key. */
    public String name() {
        return "key-" + id;
    }

    /** If not, the key is retired. */
    public boolean inUse() {
        return objects == ObjectUse.SERVES || !columns.isEmpty();
    }

    static List<DataKey> all(Contents contents, SqlChannel database) {
        ObjectCensus census = contents.keys().values().stream().anyMatch(WrappedKey::servedObjects)
                ? ObjectCensus.take(database)
                : new ObjectCensus(Map.of(), 0);
        Set<Integer> used = new HashSet<>(Survey.take(database, List.of()).used());
        used.addAll(contents.placedEntries());
        Map<Integer, List<EncryptedColumn>> present =
                byKey(contents.columns().values().stream().filter(entry -> used.contains(entry.id())));
        Map<Integer, List<EncryptedColumn>> former = byKey(contents.retired().values().stream());
        return contents.keys().entrySet().stream()
                .map(key -> new DataKey(
                        key.getKey(),
                        objects(key.getValue(), census),
                        present.getOrDefault(key.getKey(), List.of()),
                        former.getOrDefault(key.getKey(), List.of())))
                .toList();
    }

    static DataKey named(Collection<DataKey> keys, String name) {
        return keys.stream()
                .filter(key -> key.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new SetupException("there is no key named " + name + ". See `blindfold key list`"));
    }

    private static ObjectUse objects(WrappedKey key, ObjectCensus census) {
        if (key.servedObjects()) {
            return census.mayNeed(key.ref().id()) ? ObjectUse.SERVES : ObjectUse.SERVED;
        }
        return key.servesObjects() ? ObjectUse.SERVES : ObjectUse.NOTHING;
    }

    private static Map<Integer, List<EncryptedColumn>> byKey(Stream<EncryptedColumn> entries) {
        return entries.collect(Collectors.groupingBy(entry -> entry.key().id()));
    }
}
