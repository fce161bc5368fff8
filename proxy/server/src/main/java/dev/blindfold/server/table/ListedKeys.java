package dev.blindfold.server.table;

import dev.blindfold.server.catalog.Labelled;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.KeyRef;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Remembers in the catalog which keys hold a secret that the policy file lists. The file goes by names, and a migration
 * renames a secret, or passes it through tables that the file has never heard of.
 */
public final class ListedKeys {
    /** The kind of definition that gives, for a key's id, the {@link Policy.Entry#subject} that its secrets came from. */
    private static final String KIND = "listed";

    private final SchemaWork work;
    private final Policy policy;

    public ListedKeys(SchemaWork work) {
        this.work = work;
        policy = work.context().catalog().policy();
    }

    /** The entry for the column, or for one whose values it holds. */
    public Optional<Policy.Entry> originOf(TableColumn column) {
        return work.listed(column)
                .or(() -> Optional.ofNullable(column.encrypted()).flatMap(this::originOf));
    }

    /** Empty once the line has been taken out of the file. */
    public Optional<Policy.Entry> originOf(EncryptedColumn column) {
        return originOf(column.key());
    }

    public void mark(KeyRef key, Policy.Entry origin) {
        if (originOf(key).isEmpty()) {
            work.editor().define(KIND, Map.of(Integer.toString(key.id()), origin.subject()));
        }
    }

    /** For columns that were encrypted before the file listed them. */
    public void markAmong(List<Labelled> columns) {
        Map<String, String> known = work.editor().definitions(KIND);
        Map<String, String> added = new HashMap<>();
        for (Labelled each : columns) {
            String id = Integer.toString(each.key().id());
            policy.entryFor(each.table(), each.column())
                    .filter(_ -> entryOn(known.getOrDefault(id, "")).isEmpty())
                    .ifPresent(entry -> added.putIfAbsent(id, entry.subject()));
        }
        if (!added.isEmpty()) {
            work.editor().define(KIND, added);
        }
    }

    private Optional<Policy.Entry> originOf(KeyRef key) {
        return policy.entries().isEmpty()
                ? Optional.empty()
                : entryOn(work.editor().definitions(KIND).getOrDefault(Integer.toString(key.id()), ""));
    }

    private Optional<Policy.Entry> entryOn(String subject) {
        return policy.entries().stream()
                .filter(entry -> entry.subject().equals(subject))
                .findFirst();
    }
}
