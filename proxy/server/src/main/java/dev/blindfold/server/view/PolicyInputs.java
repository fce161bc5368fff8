package dev.blindfold.server.view;

import dev.blindfold.server.catalog.StoredPolicy;
import dev.blindfold.server.execute.OpenCondition;
import dev.blindfold.server.lookup.RoutineUses;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.bind.SessionCalls;
import dev.blindfold.sql.bind.SettingCall;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a condition takes from the session.
 *
 * @param trustedCalls the routines that are on the trusted side, or will be once the settings are held
 * @param secretCalls those that make their result from a held setting, and from no table
 */
record PolicyInputs(
        List<StoredPolicy.Setting> settings, List<String> trustedCalls, List<String> secretCalls, OpenCondition open) {
    /** A setting is held if its value, or that of a routine which reads it, meets an encrypted column. */
    static PolicyInputs of(SchemaWork work, Query condition) {
        SessionCatalog catalog = work.context().catalog();
        List<String> read = SettingCall.readBy(condition);
        Map<String, @Nullable EncryptedColumn> owned = new LinkedHashMap<>();
        read.forEach(name -> owned.put(name, null));
        Map<String, @Nullable EncryptedColumn> routines = new HashMap<>();
        SessionCalls.in(condition, catalog)
                .forEach(call -> routines.put(Name.of(call.name()).sql(), null));
        OpenCondition all = new OpenCondition(work.context(), condition, owned, routines);
        for (int i = 0; i < read.size(); i++) {
            owned.put(read.get(i), all.meets(i).orElse(null));
        }
        List<RoutineUses> uses = Lists.map(
                all.calls(),
                call -> RoutineUses.of(work.context().database(), call.name().getLast()));
        for (int i = 0; i < uses.size(); i++) {
            Set<String> names = uses.get(i).settings();
            all.meets(read.size() + i).ifPresent(column -> names.forEach(name -> owned.put(name, column)));
        }

        Map<String, EncryptedColumn> held = new LinkedHashMap<>();
        List<StoredPolicy.Setting> settings = new ArrayList<>();
        owned.forEach((name, own) -> {
            Optional.ofNullable(own != null ? own : catalog.heldSettings().get(name))
                    .ifPresent(column -> held.put(name, column));
            settings.add(new StoredPolicy.Setting(name, held.containsKey(name), own == null ? 0 : own.id()));
        });
        Map<String, @Nullable EncryptedColumn> trusted = new LinkedHashMap<>();
        for (int i = 0; i < uses.size(); i++) {
            List<String> routine = all.calls().get(i).name();
            EncryptedColumn secret = uses.get(i).settings().stream()
                    .map(name -> held.getOrDefault(name, catalog.heldSettings().get(name)))
                    .filter(Objects::nonNull)
                    .findFirst()
                    .orElse(null);
            if (secret != null || SessionCalls.isTrusted(routine, catalog)) {
                trusted.put(Name.of(routine).sql(), uses.get(i).tables() ? null : secret);
            }
        }
        return new PolicyInputs(
                settings,
                List.copyOf(trusted.keySet()),
                trusted.keySet().stream()
                        .filter(name -> trusted.get(name) != null)
                        .toList(),
                new OpenCondition(work.context(), condition, held, trusted));
    }
}
