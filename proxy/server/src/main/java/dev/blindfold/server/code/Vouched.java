package dev.blindfold.server.code;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.StoredRoutine;
import dev.blindfold.server.catalog.StoredTrigger;
import dev.blindfold.server.catalog.Vouchers;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.sql.tree.Lists;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The code that the catalog vouched for before a statement, which may rename, alter, replace or drop it. */
record Vouched(SchemaWork work, Vouchers vouchers, List<StoredRoutine> routines, List<StoredTrigger> triggers) {
    /** The words are those of {@link StoredRoutine#mentioning}. */
    static Vouched before(SchemaWork work, List<String> words, boolean ofTriggers) {
        SqlChannel database = work.context().database();
        Vouchers vouchers = work.context().catalog().vouchers();
        if (vouchers.entries().isEmpty() && vouchers.temporary().isEmpty()) {
            return new Vouched(work, vouchers, List.of(), List.of());
        }
        return new Vouched(
                work,
                vouchers,
                StoredRoutine.mentioning(database, words).stream()
                        .filter(vouchers::cover)
                        .toList(),
                ofTriggers
                        ? StoredTrigger.all(database).stream()
                                .filter(vouchers::cover)
                                .toList()
                        : List.of());
    }

    /** Vouches for what has kept its text, under its new name, and for no more. Returns the names that have changed. */
    Set<String> follow() {
        SqlChannel database = work.context().database();
        Map<Integer, StoredRoutine> routinesNow =
                StoredRoutine.withOids(database, Lists.map(routines, StoredRoutine::oid)).stream()
                        .collect(Collectors.toMap(StoredRoutine::oid, it -> it));
        Map<Integer, StoredTrigger> triggersNow =
                StoredTrigger.on(database, Lists.map(triggers, StoredTrigger::relation)).stream()
                        .collect(Collectors.toMap(StoredTrigger::oid, it -> it));
        Map<String, @Nullable String> entries = new HashMap<>();
        Set<String> changed = new HashSet<>();
        for (StoredRoutine old : routines) {
            StoredRoutine now = routinesNow.get(old.oid());
            String key = Vouchers.keyOf(old);
            entries.putIfAbsent(key, null);
            if (now != null
                    && now.moved() == old.moved()
                    && now.code().body().equals(old.code().body())) {
                entries.put(Vouchers.keyOf(now), vouchers.stateOf(key));
            }
            if (now == null || !now.name().equals(old.name())) {
                changed.addAll(List.of(old.name(), (now == null ? old : now).name()));
            }
        }
        for (StoredTrigger old : triggers) {
            StoredTrigger now = triggersNow.get(old.oid());
            entries.putIfAbsent(Vouchers.keyOf(old), null);
            if (now == null) {
                changed.add(old.table().name());
                dropGuard(old, triggersNow.values());
            } else if (now.declared().arguments().equals(old.declared().arguments())
                    && (!now.moved()
                            || Objects.equals(
                                    now.declared().condition(), old.declared().condition()))) {
                entries.put(Vouchers.keyOf(now), Vouchers.KEPT);
            }
        }
        work.editor().vouch(entries);
        return changed;
    }

    /** A view's guard covers only the events of the INSTEAD OF triggers that are left. */
    private void dropGuard(StoredTrigger dropped, Collection<StoredTrigger> left) {
        if (dropped.moved()
                && dropped.declared().timing() == Trigger.Timing.INSTEAD
                && work.editor().relation(dropped.relation()).isPresent()) {
            new Placeholders(work)
                    .guard(
                            dropped.table(),
                            left.stream()
                                    .filter(it -> it.relation() == dropped.relation()
                                            && it.moved()
                                            && it.declared().eachRow())
                                    .flatMap(it -> it.declared().events().stream())
                                    .collect(Collectors.toSet()));
        }
    }
}
