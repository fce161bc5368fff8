package dev.blindfold.server.cell;

import dev.blindfold.crypto.Secret;
import dev.blindfold.crypto.paillier.SumCipher;
import dev.blindfold.crypto.product.ProductCipher;
import dev.blindfold.crypto.sign.SignatureScheme;
import dev.blindfold.crypto.sign.SigningKey;
import dev.blindfold.crypto.splice.DlEcb;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The secrets of one data key. Immutable, and safe for many threads. */
public final class KeyMaterial {
    private static final int ROOT_BYTES = 32;

    private final StoredKey stored;
    private final Schemes schemes;
    private final Lazy<SumCipher> sums;
    private final Lazy<ProductCipher> products;
    private final Lazy<DlEcb.Keys> splices = new Lazy<>(() -> new DlEcb.Keys(subkey("splice")));

    /** What an earlier version of this key has built is carried over, since Paillier's tables are large. */
    private KeyMaterial(StoredKey stored, @Nullable KeyMaterial earlier) {
        this.stored = stored;
        schemes = earlier != null
                ? earlier.schemes
                : new Schemes(stored.key(), stored.root(), stored.options(), stored.signer());
        sums = earlier != null && earlier.stored.sum() != null
                ? earlier.sums
                : new Lazy<>(() -> SumCipher.fromKey(secretOf(stored.sum())));
        products = earlier != null && earlier.stored.product() != null
                ? earlier.products
                : new Lazy<>(() -> ProductCipher.fromKey(secretOf(stored.product())));
    }

    /** A new key. The label's {@link CellOptions} stay with it for good. */
    public static KeyMaterial generate(KeyRef key, Label label) {
        CellOptions options = CellOptions.of(label);
        SignatureScheme signature = options.signature();
        if (key.format() != CellFormat.RANDOMIZED && (options.cipher() != Label.Cipher.GCM || signature != null)) {
            throw new SqlException(
                    SqlState.INVALID_PARAMETER_VALUE,
                    "the options cipher and sign need a key whose columns are store alone");
        }
        SigningKey signer = signature == null ? null : SigningKey.generate(signature);
        StoredKey stored = new StoredKey(key, options, Secret.random(ROOT_BYTES), signer, null, null, null);
        return new KeyMaterial(stored, null).extendedFor(label);
    }

    /** Reads what {@link #serialize} gave. Throws IllegalArgumentException for damaged bytes or a newer version. */
    public static KeyMaterial parse(byte[] bytes) {
        return new KeyMaterial(StoredKey.parse(bytes), null);
    }

    /** Secret bytes, to be wrapped by the master key. */
    public byte[] serialize() {
        return stored.serialize();
    }

    public KeyRef key() {
        return stored.key();
    }

    /** Whether a column with this label can be put under this key, if need be by {@link #extendedFor}. */
    public boolean serves(Label label) {
        return stored.options().serves(label)
                && (!label.has(Capability.SUM) || isStrongEnough(stored.sum(), label))
                && (!label.has(Capability.PRODUCT) || isStrongEnough(stored.product(), label));
    }

    /** With the Paillier and RSA keys that the label needs; this if none is missing. Gives 22023 unless it {@link #serves}. */
    public KeyMaterial extendedFor(Label label) {
        if (!serves(label)) {
            throw new SqlException(
                            SqlState.INVALID_PARAMETER_VALUE,
                            "the column's key was made with another cipher, lanes or sign, or a lower strength or pad")
                    .with(SqlException.HINT, "Give all the columns of one key the same options.");
        }
        int strength = CellOptions.strengthOf(label);
        StoredKey.Part sum = stored.sum();
        StoredKey.Part product = stored.product();
        boolean lacksSum = label.has(Capability.SUM) && sum == null;
        boolean lacksProduct = label.has(Capability.PRODUCT) && product == null;
        if (!lacksSum && !lacksProduct) {
            return this;
        }
        if (lacksSum) {
            sum = new StoredKey.Part(strength, SumCipher.generate(strength).key());
        }
        if (lacksProduct) {
            product = new StoredKey.Part(
                    strength, ProductCipher.generate(strength).key());
        }
        return new KeyMaterial(
                new StoredKey(
                        stored.key(),
                        stored.options(),
                        stored.root(),
                        stored.signer(),
                        sum,
                        product,
                        stored.boundaries()),
                this);
    }

    /** For a key that has no tags of buckets yet. */
    public KeyMaterial with(Boundaries boundaries) {
        return new KeyMaterial(
                new StoredKey(
                        stored.key(),
                        stored.options(),
                        stored.root(),
                        stored.signer(),
                        stored.sum(),
                        stored.product(),
                        boundaries),
                this);
    }

    public Cells cells(EncryptedColumn column) {
        if (!column.key().equals(stored.key())) {
            throw new IllegalArgumentException("column " + column.name() + " is not under key " + key().id());
        }
        return new ColumnCells(column, schemes, sums, products, splices, stored.boundaries());
    }

    /** Thirty-two bytes for a scheme outside this package, independent of every other subkey. */
    public Secret subkey(String purpose) {
        return stored.root().derive("blindfold 1 subkey " + purpose, ROOT_BYTES);
    }

    /** What checks this key's cells without any secret, if they are signed. */
    public Optional<CellVerifier> verifier() {
        return Optional.ofNullable(stored.signer())
                .map(signer -> new CellVerifier(key().id(), signer.verificationKey()));
    }

    private static boolean isStrongEnough(StoredKey.@Nullable Part part, Label label) {
        return part == null || part.strength() >= CellOptions.strengthOf(label);
    }

    private static Secret secretOf(StoredKey.@Nullable Part part) {
        if (part == null) {
            throw new IllegalStateException("the key was not extended for this label");
        }
        return part.secret();
    }
}
