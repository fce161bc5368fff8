package dev.blindfold.server.catalog;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.Name;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the catalog says. An editor changes a {@link #copy}; a snapshot's contents never change.
 *
 * @param placements each encrypted relation's columns, and their entries
 * @param namesakes the plain relations that may have an encrypted relation's name
 * @param retired the entries that columns once had, kept with their keys until an admin purges those
 * @param vacancies each table's dropped encrypted columns, and the labels that they had
 * @param definitions for each kind of code, the texts that are vouched for, by name
 */
public record Contents(
        Map<Integer, WrappedKey> keys,
        Map<Integer, EncryptedColumn> columns,
        Map<Name, Map<String, Integer>> placements,
        Set<Name> namesakes,
        Map<Name, ViewDefinition> views,
        Map<Integer, EncryptedColumn> retired,
        Map<Name, Map<String, Label>> vacancies,
        Map<String, Map<String, String>> definitions) {
    public static Contents empty() {
        return new Contents(
                new TreeMap<>(),
                new TreeMap<>(),
                new HashMap<>(),
                new HashSet<>(),
                new HashMap<>(),
                new TreeMap<>(),
                new HashMap<>(),
                new HashMap<>());
    }

    public Contents copy() {
        Contents copy = empty();
        copy.keys.putAll(keys);
        copy.columns.putAll(columns);
        placements.forEach((relation, placed) -> copy.placements.put(relation, new HashMap<>(placed)));
        copy.namesakes.addAll(namesakes);
        copy.views.putAll(views);
        copy.retired.putAll(retired);
        vacancies.forEach((table, vacant) -> copy.vacancies.put(table, new HashMap<>(vacant)));
        definitions.forEach((kind, texts) -> copy.definitions.put(kind, new HashMap<>(texts)));
        return copy;
    }

    public Map<String, String> definitions(String kind) {
        return Collections.unmodifiableMap(definitions.getOrDefault(kind, Map.of()));
    }

    /** With no text, removes the definition. */
    public void define(String kind, String name, @Nullable String text) {
        Map<String, String> texts = definitions.computeIfAbsent(kind, _ -> new HashMap<>());
        texts.compute(name, (_, _) -> text);
        if (texts.isEmpty()) {
            definitions.remove(kind);
        }
    }

    void place(Name relation, String column, int entry) {
        placements.computeIfAbsent(relation, _ -> new HashMap<>()).put(column, entry);
    }

    public void vacate(Name table, String column, Label label) {
        vacancies.computeIfAbsent(table, _ -> new HashMap<>()).put(column, label);
    }

    public void endVacancy(Name table, String column) {
        vacancies.computeIfPresent(table, (_, vacant) -> {
            vacant.remove(column);
            return vacant.isEmpty() ? null : vacant;
        });
    }

    Set<Integer> placedEntries() {
        return placements.values().stream()
                .flatMap(placed -> placed.values().stream())
                .collect(Collectors.toSet());
    }

    /** After the placements have changed: retires the entries that have lost their last, and the reverse. */
    void followPlacements(Contents earlier) {
        Set<Integer> placedBefore = earlier.placedEntries();
        earlier.columns.forEach((id, entry) -> {
            if (placedBefore.contains(id)) {
                retired.put(id, entry);
            }
        });
        retired.keySet().removeAll(placedEntries());
        placements.forEach((table, placed) -> placed.keySet().forEach(column -> endVacancy(table, column)));
    }

    /** The views that the proxy expands. The database holds stubs of them, whose columns have none of its domains. */
    public Stream<Name> expandedViews() {
        return views.keySet().stream().filter(this::isExpanded);
    }

    public boolean isExpanded(Name relation) {
        ViewDefinition view = views.get(relation);
        return view != null && view.expanded();
    }

    public boolean isEncrypted(Name relation) {
        return placements.containsKey(relation) || isExpanded(relation);
    }

    /** For each, a value that changes whenever its entries do. */
    public Map<Name, Object> encryptedRelations() {
        Map<Name, Object> relations = new HashMap<>();
        expandedViews().forEach(view -> relations.put(view, "expanded"));
        placements.forEach((relation, placed) -> relations.put(
                relation,
                List.of(placed, placed.values().stream().map(columns::get).collect(Collectors.toSet()))));
        return relations;
    }

    /** Without their schemas. */
    Set<String> encryptedNames() {
        return Stream.concat(placements.keySet().stream(), expandedViews())
                .map(Name::name)
                .collect(Collectors.toUnmodifiableSet());
    }

    /** The encrypted names that several relations have. */
    Set<String> sharedNames() {
        Set<String> seen = new HashSet<>();
        Set<String> shared = new HashSet<>();
        Stream.concat(Stream.concat(placements.keySet().stream(), expandedViews()), namesakes.stream())
                .distinct()
                .forEach(relation -> (seen.contains(relation.name()) ? shared : seen).add(relation.name()));
        return shared;
    }

    /** Each encrypted column as {@code schema.relation.column}, in order. */
    List<String> columnNames() {
        return placements.entrySet().stream()
                .flatMap(placed -> placed.getValue().keySet().stream().map(column -> placed.getKey() + "." + column))
                .sorted()
                .toList();
    }
}
