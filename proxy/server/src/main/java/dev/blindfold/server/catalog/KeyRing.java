package dev.blindfold.server.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.blindfold.server.cell.Boundaries;
import dev.blindfold.server.cell.Cells;
import dev.blindfold.server.cell.KeyMaterial;
import dev.blindfold.server.keys.MasterKey;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import java.time.Duration;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** Wraps and unwraps data keys, and keeps the unwrapped ones ready, since some carry large tables. */
public final class KeyRing {
    private static final int MOST_CACHED = 10_000;
    private static final Duration IDLE = Duration.ofHours(1);

    private record Use(EncryptedColumn column, WrappedKey key) {}

    private final MasterKey master;
    private final Cache<WrappedKey, KeyMaterial> materials = Caffeine.newBuilder()
            .maximumSize(MOST_CACHED)
            .expireAfterAccess(IDLE)
            .build();
    private final Cache<Use, Cells> cells = Caffeine.newBuilder()
            .maximumSize(MOST_CACHED)
            .expireAfterAccess(IDLE)
            .build();

    public KeyRing(MasterKey master) {
        this.master = master;
    }

    public WrappedKey generate(KeyRef ref, @Nullable String name, Label label) {
        return wrap(ref, name, KeyMaterial.generate(ref, label));
    }

    /** The same instance if the key already has all that the label needs. */
    public WrappedKey extend(WrappedKey key, Label label) {
        KeyMaterial material = material(key);
        KeyMaterial extended = material.extendedFor(label);
        return extended.equals(material) ? key : wrap(key.ref(), key.name(), extended);
    }

    public WrappedKey withBoundaries(WrappedKey key, Boundaries boundaries) {
        return wrap(key.ref(), key.name(), material(key).with(boundaries));
    }

    public SealedViews views() {
        return new SealedViews(master);
    }

    /** Under the newest master key. */
    WrappedKey rewrap(WrappedKey key) {
        return wrap(key.ref(), key.name(), material(key));
    }

    public Cells cells(EncryptedColumn column, WrappedKey key) {
        return cells.get(new Use(column, key), _ -> material(key).cells(column));
    }

    public KeyMaterial material(WrappedKey key) {
        return materials.get(
                key,
                _ -> KeyMaterial.parse(master.unwrap(Base64.getDecoder().decode(key.wrapped()), context(key.ref()))));
    }

    private WrappedKey wrap(KeyRef ref, @Nullable String name, KeyMaterial material) {
        byte[] wrapped = master.wrap(material.serialize(), context(ref));
        WrappedKey key = new WrappedKey(ref, name, Base64.getEncoder().encodeToString(wrapped));
        materials.put(key, material);
        return key;
    }

    private static byte[] context(KeyRef ref) {
        return ("blindfold data key 1 " + ref.id() + " " + ref.format() + " " + ref.family()).getBytes(UTF_8);
    }
}
