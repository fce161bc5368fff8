package dev.blindfold.server.catalog;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiPredicate;

/** Works out the catalog after DDL from two surveys. What was in dispute before stays in dispute. */
public final class Reconciliation {
    private final Survey before;
    private final Survey after;
    private final Disputes disputed;
    private final BiPredicate<Integer, Name> vouched;
    private final Contents old;
    private final Contents next;
    private final Set<String> changedNames = new HashSet<>();

    public Reconciliation(
            Survey before, Disputes disputed, Survey after, Contents old, BiPredicate<Integer, Name> vouched) {
        this.before = before;
        this.after = after;
        this.disputed = disputed;
        this.vouched = vouched;
        this.old = old;
        next = old.copy();
        movePlacements();
        moveViews();
        listNamesakes();
        renameEntries();
        moveVacancies();
        next.followPlacements(old);
    }

    public Contents contents() {
        return next;
    }

    /** The bare names of the relations whose placements have changed. */
    public Set<String> changedNames() {
        return changedNames;
    }

    /** Whether there is anything to write. What a closed session's temporary tables left behind can wait. */
    public boolean isNeeded() {
        return !next.equals(old) || !after.used().containsAll(before.used());
    }

    /** Drops the entries that nothing uses, never a key, and returns their ids. A disputed placement is a use. */
    public Set<Integer> dropUnused(Set<Integer> spared) {
        Set<Integer> unused = new TreeSet<>(next.columns().keySet());
        unused.removeAll(after.used());
        unused.removeAll(spared);
        unused.removeAll(next.placedEntries());
        for (int id : unused) {
            EncryptedColumn entry = requireNonNull(next.columns().remove(id));
            next.definitions().remove(StoredRules.kindOf(id));
            // A key's last entry says what the key was for, even if only a temporary table had it.
            if (next.columns().values().stream().noneMatch(other -> other.key().equals(entry.key()))) {
                next.retired().putIfAbsent(id, entry);
            }
        }
        return unused;
    }

    private void movePlacements() {
        Map<Name, Map<String, Integer>> shown = after.placements();
        for (Disputes.Site site : Disputes.between(after, old, vouched).placements()) {
            if (disputed.placements().contains(site)) {
                continue;
            }
            disputed.requireClearOf(site.relation(), site.entry());
            changedNames.add(site.relation().name());
            Map<String, Integer> placed = shown.get(site.relation());
            if (placed == null) {
                next.placements().remove(site.relation());
            } else {
                next.placements().put(site.relation(), new HashMap<>(placed));
            }
        }
    }

    private void listNamesakes() {
        next.namesakes().clear();
        for (Survey.Found found : after.namesakes(next)) {
            Name name = found.name();
            if (disputed.shadows().contains(name)) {
                continue;
            }
            if (!old.namesakes().contains(name) && !vouched.test(found.oid(), name)) {
                disputed.requireClearOf(name, null);
            }
            next.namesakes().add(name);
        }
    }

    private void moveViews() {
        Map<Name, Integer> earlier = before.views();
        Map<Name, Integer> present = after.views();
        next.views().clear();
        old.views().forEach((name, definition) -> {
            Integer oid = earlier.get(name);
            Survey.Found same = oid == null ? null : after.relations().get(oid);
            if (same != null || present.containsKey(name) || disputed.shadows().contains(name)) {
                next.views().put(same != null ? same.name() : name, definition);
            }
        });
    }

    /** A vacancy follows its table, and ends with it. */
    private void moveVacancies() {
        Map<Name, Integer> earlier = before.tables();
        Map<Name, Integer> present = after.tables();
        next.vacancies().clear();
        old.vacancies().forEach((name, vacant) -> {
            Integer oid = earlier.getOrDefault(name, present.get(name));
            Survey.Found same = oid == null ? null : after.relations().get(oid);
            if (same != null) {
                next.vacancies().put(same.name(), new HashMap<>(vacant));
            }
        });
    }

    /** An entry keeps its name while a table has that column, and otherwise takes its oldest table's. */
    private void renameEntries() {
        Map<Integer, List<String>> names = new HashMap<>();
        after.relations().values().stream()
                .filter(found -> found.kind() != 'v'
                        && (found.isTemporary()
                                || found.entries().equals(next.placements().get(found.name()))))
                .sorted(Comparator.comparing(Survey.Found::isTemporary).thenComparing(Survey.Found::partition))
                .forEach(found -> found.entries().forEach((column, id) -> {
                    if (!column.startsWith(Facet.HIDDEN_PREFIX)) {
                        names.computeIfAbsent(id, _ -> new ArrayList<>())
                                .add(found.name().name() + "." + column);
                    }
                }));
        next.columns().replaceAll((id, column) -> {
            List<String> candidates = names.getOrDefault(id, List.of(column.name()));
            return candidates.contains(column.name()) ? column : column.withName(candidates.getFirst());
        });
    }
}
