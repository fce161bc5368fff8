package dev.blindfold.server.trigger;

import dev.blindfold.server.execute.Value;
import dev.blindfold.values.Datum;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The keys that ON UPDATE actions are about to give to referencing rows. Triggers see them before the tables do. */
final class NewKeys {
    private record Site(int table, List<String> columns) {}

    /** In the order of the actions, the new values for each old key. */
    private final Map<Site, Map<List<@Nullable Datum>, Map<String, Value>>> given = new LinkedHashMap<>();

    /** Notes that the rows with the key that this one has are to get these values for it. */
    void add(TableRows rows, Value.Row stored, List<String> columns, Map<String, Value> values) {
        given.computeIfAbsent(new Site(rows.table().oid(), columns), _ -> new HashMap<>())
                .put(rows.key(stored, columns), values);
    }

    /** What the actions so far have made of a row's columns. */
    Map<String, Value> of(TableRows rows, Value.Row stored) {
        Map<String, Value> values = new HashMap<>();
        given.forEach((site, keys) -> {
            if (site.table() == rows.table().oid()) {
                values.putAll(keys.getOrDefault(rows.key(stored, site.columns()), Map.of()));
            }
        });
        return values;
    }

    void addAll(NewKeys later) {
        later.given.forEach((site, keys) ->
                given.computeIfAbsent(site, _ -> new HashMap<>()).putAll(keys));
    }

    void clear() {
        given.clear();
    }
}
