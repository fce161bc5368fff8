package dev.blindfold.server.lookup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.randomized.Aead;
import dev.blindfold.crypto.randomized.XAesGcm;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Base64;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The settings that policies compare with encrypted columns. The database keeps each as it keeps any, so SET LOCAL, RESET
 * and rollback work as usual, but sealed under a key that ends with the session.
 */
public final class HeldSettings {
    private static final String PREFIX = "bf$setting1:";
    private static final int KEY_BYTES = 32;

    private final CatalogView session;
    private final Set<String> sealed = new HashSet<>();
    private @Nullable Aead cipher;

    HeldSettings(CatalogView session) {
        this.session = session;
    }

    /** What the database is to keep. It has to be able to tell an empty value, as after RESET. */
    public String seal(String name, String value) {
        // Once is enough, since DDL through a proxy is searched as it runs.
        if (!sealed.contains(name)) {
            requireUnread(name);
            sealed.add(name);
        }
        return value.isEmpty()
                ? value
                : PREFIX + Base64.getEncoder().encodeToString(cipher().encrypt(value.getBytes(UTF_8), new byte[0]));
    }

    /** A value that was set before it was held is not sealed. */
    public String open(String kept) {
        if (!kept.startsWith(PREFIX)) {
            return kept;
        }
        try {
            return new String(
                    cipher().decrypt(Base64.getDecoder().decode(kept.substring(PREFIX.length())), new byte[0]), UTF_8);
        } catch (DecryptionException | IllegalArgumentException _) {
            throw new SqlException(SqlState.DATA_CORRUPTED, "the value of a setting failed authentication");
        }
    }

    Optional<String> value(String name) {
        return kept(name).map(this::open);
    }

    /** Gives the database the values that are not held any more, for this transaction, since a rollback could undo more. */
    public void release() {
        if (sealed.isEmpty()) {
            return;
        }
        Set<String> held = session.snapshot().heldSettings().keySet();
        for (String name : sealed) {
            if (!held.contains(name)) {
                kept(name)
                        .filter(kept -> kept.startsWith(PREFIX))
                        .ifPresent(kept -> session.database()
                                .execute("SELECT pg_catalog.set_config($1, $2, true)", name, open(kept)));
            }
        }
    }

    /** Refuses a setting that something in the database would read sealed, or set in the clear. */
    public void requireUnread(String name) {
        for (Row reader : session.database().query("SELECT * FROM blindfold.setting_users($1) LIMIT 1", name)) {
            throw SqlException.refusal(
                    "a policy compares setting \"%s\" with an encrypted column, and %s would need it in the clear"
                            .formatted(name, reader.text(0)),
                    "Have that use a setting of its own.");
        }
    }

    private Optional<String> kept(String name) {
        return Optional.ofNullable(session.database()
                .query("SELECT pg_catalog.current_setting($1, true)", name)
                .getFirst()
                .optionalText(0));
    }

    private Aead cipher() {
        if (cipher == null) {
            cipher = new XAesGcm(Secret.random(KEY_BYTES));
        }
        return cipher;
    }
}
