package dev.blindfold.server.keys;

import dev.blindfold.server.home.Home;
import dev.blindfold.values.error.SetupException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The home's {@code master.key}: the key's source, and its generations sealed by that source, newest first. There are
 * two only while a rotation is unfinished.
 */
public final class KeyFile {
    public static final String NAME = "master.key";
    public static final String SOURCES = "file, passphrase, pkcs12:FILE[#ALIAS], vault:https://HOST:PORT/MOUNT/KEY,"
            + " aws-kms:ARN, gcp-kms:projects/.../cryptoKeys/KEY or azure-kv:https://HOST/keys/KEY";

    private static final Duration RETRY = Duration.ofSeconds(5);

    /**
     * What a rotation leaves.
     *
     * @param retired the file that keeps the old key, for backups made under it
     * @param left earlier such files that could not be opened, and still need the source that sealed them
     */
    public record Rotation(String retired, List<String> left) {}

    /** @param secret each generation's bytes, joined */
    private record Content(SealedKey sealed, KeySource source, byte[] secret, List<Generation> generations) {
        Content(SealedKey sealed, KeySource source, byte[] secret) {
            this(sealed, source, secret, Generation.all(secret));
        }

        static Content seal(KeySource source, byte[] secret) {
            return new Content(SealedKey.seal(source, secret), source, secret);
        }
    }

    private final Home home;
    private final RetiredKeys retired;
    private volatile KeyBytes secrets;
    private volatile @Nullable Handover handover;

    // Guarded by this.
    private @Nullable Content held;
    private String stamp = "";
    private String failedStamp = "";
    private long failedAt;

    public KeyFile(Home home, KeyBytes secrets) {
        this.home = home;
        this.secrets = secrets;
        retired = new RetiredKeys(home);
    }

    public boolean exists() {
        return home.read(NAME).isPresent();
    }

    /** Makes a random key. Fails if there is one. */
    public void create(String source) {
        KeySource chosen = KeySource.choose(source, secrets, PassphraseSource.VARIABLE);
        home.writeNew(
                NAME,
                SealedKey.seal(chosen, Gcm.random(Generation.SECRET_BYTES)).print());
    }

    /** Unseals the key. It follows the file from then on, so a running proxy takes up a rotation. */
    public MasterKey open() {
        load();
        return new MasterKey(() -> follow().generations());
    }

    public boolean isMidRotation() {
        return load().generations().size() > 1;
    }

    public String source() {
        return load().sealed().source();
    }

    /** Whether the key is sealed under a version of its service's key that is no longer the newest. */
    public boolean isOutdated() {
        Content content = load();
        return content.source().isOutdated(content.sealed().key());
    }

    /**
     * The first step of {@link #rotate} alone: the file gains the new key, which nothing uses yet.
     *
     * @param newSource null keeps the source
     * @return as {@link Rotation#left}
     */
    public List<String> prepare(@Nullable String newSource) {
        return home.locked(NAME, () -> begin(newSource));
    }

    /**
     * Replaces the key, or finishes doing so. Whenever it stops, the file holds every key that the catalog may need.
     *
     * @param newSource null keeps the source
     * @param rewrap commits the catalog under the given key
     */
    public Rotation rotate(@Nullable String newSource, Consumer<MasterKey> rewrap) {
        return home.locked(NAME, () -> {
            List<String> left = begin(newSource);
            Content both = load();
            byte[] old = Arrays.copyOfRange(both.secret(), Generation.SECRET_BYTES, both.secret().length);
            String name = RetiredKeys.nameOf(old);
            home.write(name, SealedKey.seal(both.source(), old).print());
            Content last = Content.seal(both.source(), Arrays.copyOf(both.secret(), Generation.SECRET_BYTES));
            rewrap.accept(MasterKey.leading(both.generations()));
            write(last);
            return new Rotation(
                    name, left.stream().filter(file -> !file.equals(name)).toList());
        });
    }

    /**
     * Seals the same keys again, under the newest version of the source's key, and hands them to running proxies.
     *
     * @return as {@link Rotation#left}
     */
    public List<String> reseal() {
        return home.locked(NAME, () -> {
            Content content = load();
            write(Content.seal(content.source(), content.secret()));
            return retired.reseal(content.source(), content.source(), _ -> true);
        });
    }

    /** Like {@link #reseal}, for those files that are under an old version. Returns whether the master key's was. */
    boolean resealOutdated() {
        return isOutdated()
                && home.locked(NAME, () -> {
                    Content content = load();
                    KeySource source = content.source();
                    // After a move, this process's variables may still lead to the server that was left.
                    content.sealed().open(source);
                    // The master key last, so that a failure on the way leaves a reason to try again.
                    retired.reseal(source, source, file -> source.isOutdated(file.key()));
                    write(Content.seal(source, content.secret()));
                    return true;
                });
    }

    Optional<Duration> renewLogin() {
        return follow().source().renewLogin();
    }

    /** From here on nobody is there to answer a prompt, and a new key can come without its source. */
    Handover attend() {
        secrets = secrets.unattended();
        Handover own = new Handover(home);
        handover = own;
        return own;
    }

    private List<String> begin(@Nullable String newSource) {
        Content old = load();
        KeySource source =
                newSource == null ? old.source() : KeySource.choose(newSource, secrets, PassphraseSource.NEW_VARIABLE);
        byte[] both = old.secret();
        if (old.generations().size() == 1) {
            both = Arrays.copyOf(Gcm.random(Generation.SECRET_BYTES), 2 * Generation.SECRET_BYTES);
            System.arraycopy(old.secret(), 0, both, Generation.SECRET_BYTES, Generation.SECRET_BYTES);
        }
        write(Content.seal(source, both));
        // A writer that was killed may have left a bare key.
        home.deleteDrafts(NAME);
        return retired.reseal(source, old.source(), _ -> true);
    }

    private synchronized void write(Content content) {
        home.write(
                NAME, Handover.addTo(content.sealed(), content.secret(), home).print());
        held = content;
    }

    /** What the file holds, or failing that the keys held so far, which serve until the catalog moves on. */
    private synchronized Content follow() {
        Content before = held;
        String now = home.stamp(NAME);
        if (before != null && now.equals(failedStamp) && System.nanoTime() - failedAt < RETRY.toNanos()) {
            return before;
        }
        try {
            return load();
        } catch (SetupException e) {
            if (before == null) {
                throw e;
            }
            if (!now.equals(failedStamp)) {
                LoggerFactory.getLogger(KeyFile.class)
                        .error(
                                "{} has changed and cannot be opened: {}. `blindfold key reseal` hands it to this process",
                                NAME,
                                e.getMessage());
            }
            failedStamp = now;
            failedAt = System.nanoTime();
            return before;
        }
    }

    private synchronized Content load() {
        String now = home.stamp(NAME);
        if (held == null || !now.equals(stamp)) {
            SealedKey sealed = SealedKey.read(home, NAME);
            home.requirePrivate(NAME);
            boolean known = held != null
                    && held.sealed().key().equals(sealed.key())
                    && held.sealed().source().equals(sealed.source());
            held = held != null && known ? held : unseal(sealed);
            stamp = now;
        }
        return held;
    }

    private Content unseal(SealedKey sealed) {
        KeySource source = KeySource.parse(sealed.source(), secrets);
        try {
            byte[] secret = Optional.ofNullable(handover)
                    .flatMap(own -> own.open(sealed))
                    .orElseGet(() -> sealed.open(source));
            return new Content(sealed, source, secret);
        } catch (IllegalArgumentException _) {
            throw new SetupException(home.path(NAME) + " is damaged: restore it from a backup");
        }
    }
}
