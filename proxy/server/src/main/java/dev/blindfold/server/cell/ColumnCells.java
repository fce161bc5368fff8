package dev.blindfold.server.cell;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.paillier.SumCipher;
import dev.blindfold.crypto.product.Product;
import dev.blindfold.crypto.product.ProductCipher;
import dev.blindfold.crypto.splice.DlEcb;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Comparison;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Numerics;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A key's schemes as one column uses them: with its scale, and its name in errors. */
final class ColumnCells implements Cells {
    private final EncryptedColumn column;
    private final Schemes schemes;
    private final Lazy<SumCipher> sums;
    private final Lazy<ProductCipher> products;
    private final Lazy<DlEcb.Keys> splices;

    ColumnCells(
            EncryptedColumn column,
            Schemes schemes,
            Lazy<SumCipher> sums,
            Lazy<ProductCipher> products,
            Lazy<DlEcb.Keys> splices) {
        this.column = column;
        this.schemes = schemes;
        this.sums = sums;
        this.products = products;
        this.splices = splices;
    }

    @Override
    public DlEcb.Keys spliceKeys() {
        return splices.get();
    }

    @Override
    public Map<Facet, byte[]> seal(Datum value, Set<Facet> facets, Values values) {
        if (facets.contains(Facet.PRODUCT) != facets.contains(Facet.TALLY)) {
            throw new IllegalArgumentException("PRODUCT and TALLY are sealed together");
        }
        Collation collation = column.key().collation();
        Map<Facet, byte[]> sealed = new EnumMap<>(Facet.class);
        for (Facet facet : facets) {
            switch (facet) {
                case CELL -> sealed.put(facet, schemes.codec.get().cell(value));
                case WRITTEN -> sealed.put(facet, schemes.codec.get().written(value));
                case WORDS -> sealed.put(facet, schemes.words.get().of(Datums.text(value)));
                case GRAMS -> sealed.put(facet, schemes.grams.get().of(Datums.text(value)));
                case LOWER -> sealed.put(facet, folded(facet, values.lower(value, collation)));
                case UPPER -> sealed.put(facet, folded(facet, values.upper(value, collation)));
                case SUM ->
                    sealed.put(facet, unscaled(value).map(sums.get()::encrypt).orElseGet(sums.get()::encryptNaN));
                case PRODUCT -> {
                    ProductCipher cipher = products.get();
                    ProductCipher.Encrypted factor =
                            unscaled(value).map(cipher::encrypt).orElseGet(cipher::encryptNaN);
                    sealed.put(Facet.PRODUCT, factor.product());
                    sealed.put(Facet.TALLY, factor.tally());
                }
                case TALLY -> {}
            }
        }
        return sealed;
    }

    @Override
    public Datum open(byte[] ciphertext, SqlType stored) {
        try {
            return schemes.codec.get().open(ciphertext, stored);
        } catch (DecryptionException _) {
            throw SqlException.corrupted(column.name());
        }
    }

    @Override
    public byte[] probe(Datum constant, SqlType stored, Values values) {
        if (!(schemes.codec.get() instanceof ComparableCodec codec)) {
            throw new IllegalStateException("the cells of column " + column.name() + " cannot be compared");
        }
        return codec.probe(Comparison.locate(constant, stored, column.key().family(), values));
    }

    @Override
    public byte[] folded(Facet facet, Datum text) {
        return switch (facet) {
            case LOWER -> schemes.lower.get().of(text.bytes());
            case UPPER -> schemes.upper.get().of(text.bytes());
            default -> throw new IllegalArgumentException(facet + " is not folded text");
        };
    }

    @Override
    public byte[] requiredWords(Datum words) {
        return schemes.words.get().requiredBy(Datums.text(words));
    }

    @Override
    public byte[] spellings(Datum words) {
        return schemes.words.get().spellingsOf(Datums.text(words));
    }

    @Override
    public byte[] requiredGrams(Datum pattern) {
        // A nondeterministic collation can match texts that share no letters.
        return column.key().collation().deterministic()
                ? schemes.grams.get().requiredBy(Datums.text(pattern))
                : new byte[0];
    }

    @Override
    public byte[] modulus(Facet facet) {
        return switch (facet) {
            case SUM -> sums.get().modulus();
            case PRODUCT -> products.get().productModulus();
            case TALLY -> products.get().tallyModulus();
            default -> throw new IllegalArgumentException(facet + " has no modulus");
        };
    }

    @Override
    public Optional<BigDecimal> openSum(byte[] total) {
        try {
            return sums.get().decrypt(total).map(unscaled -> new BigDecimal(unscaled, scale()));
        } catch (DecryptionException _) {
            throw SqlException.corrupted(column.name());
        }
    }

    @Override
    public Datum openProduct(byte[] product, byte[] tally) {
        Product result;
        try {
            result = products.get().decrypt(new ProductCipher.Encrypted(product, tally), scale());
        } catch (DecryptionException _) {
            throw SqlException.corrupted(column.name());
        }
        return switch (result) {
            case Product.Exact exact -> Numerics.of(exact.value());
            case Product.NaN _ -> Numerics.NAN;
            case Product.Overflow _ ->
                throw new SqlException(
                                SqlState.NUMERIC_VALUE_OUT_OF_RANGE,
                                "the product of column " + column.name() + " has too many digits to be exact")
                        .with(SqlException.HINT, "Multiply fewer rows, or label the column with a higher strength.");
        };
    }

    /** Empty for NaN. The value has been cast to the column's type, so nothing is rounded. */
    private Optional<BigInteger> unscaled(Datum value) {
        return Numerics.toDecimal(value)
                .map(number ->
                        number.setScale(scale(), RoundingMode.UNNECESSARY).unscaledValue());
    }

    private int scale() {
        return Numerics.scale(column.type());
    }
}
