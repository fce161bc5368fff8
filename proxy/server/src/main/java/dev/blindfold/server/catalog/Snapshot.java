package dev.blindfold.server.catalog;

import dev.blindfold.sql.catalog.EncryptedColumn;
import java.util.Collections;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One authenticated state of the catalog. Compared by identity. */
public final class Snapshot {
    private final Stamp stamp;
    private final int lastId;
    private final Set<StoredRow> rows;
    private final Contents contents;
    private final Set<String> encryptedNames;
    private final Map<String, EncryptedColumn> heldSettings = new TreeMap<>();
    private final Set<String> appliedPolicies = new HashSet<>();
    private volatile @Nullable ColumnPlaces places;
    private final Set<String> sharedNames;

    public Snapshot(Stamp stamp, int lastId, Set<StoredRow> rows, Contents contents) {
        this.stamp = stamp;
        this.lastId = lastId;
        this.rows = rows;
        this.contents = contents;
        this.encryptedNames = contents.encryptedNames();
        this.sharedNames = contents.sharedNames();
        contents.definitions(StoredPolicy.FACTS).forEach((id, facts) -> {
            StoredPolicy policy = StoredPolicy.ofFacts(facts);
            if (policy.definition().expanded()) {
                appliedPolicies.add(id);
            }
            policy.settings()
                    .forEach(setting -> Optional.ofNullable(contents.columns().get(setting.column()))
                            .ifPresent(column -> heldSettings.put(setting.name(), column)));
        });
    }

    /** The settings that policies compare with encrypted columns, each with one of those. */
    public Map<String, EncryptedColumn> heldSettings() {
        return Collections.unmodifiableMap(heldSettings);
    }

    /** The ids of the conditions that the database cannot run. */
    public Set<String> appliedPolicies() {
        return Collections.unmodifiableSet(appliedPolicies);
    }

    public Stamp stamp() {
        return stamp;
    }

    /** The greatest id that a key or a column has ever had. */
    public int lastId() {
        return lastId;
    }

    public Set<StoredRow> rows() {
        return rows;
    }

    public Contents contents() {
        return contents;
    }

    public ColumnPlaces places() {
        ColumnPlaces known = places;
        if (known == null) {
            known = new ColumnPlaces(contents);
            places = known;
        }
        return known;
    }

    /** Whether an encrypted relation of this name is not the only relation of the name. */
    public boolean isSharedName(String name) {
        return sharedNames.contains(name);
    }

    /** Whether some schema has an encrypted relation of this name. */
    public boolean isEncryptedName(String name) {
        return encryptedNames.contains(name);
    }
}
