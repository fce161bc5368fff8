package dev.blindfold.server.cell;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.paillier.SumCipher;
import dev.blindfold.crypto.product.Product;
import dev.blindfold.crypto.product.ProductCipher;
import dev.blindfold.crypto.splice.DlEcb;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.Limbs;
import dev.blindfold.values.Canonical;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Comparison;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Family;
import dev.blindfold.values.Numerics;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A key's schemes as one column uses them: with its scale, and its name in errors. */
final class ColumnCells implements Cells {
    private final EncryptedColumn column;
    private final Set<Facet> storedFacets;
    private final Schemes schemes;
    private final Lazy<SumCipher> sums;
    private final Lazy<ProductCipher> products;
    private final Lazy<DlEcb.Keys> splices;
    private final TagTokens tagTokens;
    private final Lazy<PathTokens> pathTokens;

    ColumnCells(
            EncryptedColumn column,
            Schemes schemes,
            Lazy<SumCipher> sums,
            Lazy<ProductCipher> products,
            Lazy<DlEcb.Keys> splices,
            @Nullable Boundaries boundaries) {
        this.column = column;
        storedFacets = Collections.unmodifiableSet(column.facets());
        this.schemes = schemes;
        this.sums = sums;
        this.products = products;
        this.splices = splices;
        tagTokens = new TagTokens(column, schemes, boundaries);
        pathTokens = new Lazy<>(
                () -> new PathTokens(schemes.paths.get(), column.label().index().paths()));
    }

    @Override
    public Set<Facet> facets() {
        return storedFacets;
    }

    @Override
    public TagTokens tagTokens() {
        return tagTokens;
    }

    @Override
    public PathTokens pathTokens() {
        return pathTokens.get();
    }

    @Override
    public DlEcb.Keys spliceKeys() {
        return splices.get();
    }

    @Override
    public Map<Facet, byte[]> seal(Datum value, Set<Facet> facets, Values values) {
        Map<Facet, byte[]> sealed = new EnumMap<>(Facet.class);
        for (Facet facet : facets) {
            if (facet == Facet.CELL) {
                sealed.put(facet, schemes.codec.get().cell(compared(column, value, values)));
            } else if (facet != Facet.BIND && !facet.isCounted() && !sealed.containsKey(facet)) {
                sealed.putAll(
                        companion(facet).seal(facet == Facet.RANK ? compared(column, value, values) : value, values));
            }
        }
        return sealed;
    }

    /** A value counts by its family, so an identifying column can be widened, encrypted or decrypted. */
    @Override
    public byte[] bind(byte @Nullable [] opened, List<@Nullable Datum> identity) {
        List<byte @Nullable []> fields = new ArrayList<>();
        fields.add(Datums.ofInteger(column.id()).bytes());
        fields.add(opened);
        for (Datum value : identity) {
            if (value == null) {
                fields.add(null);
            } else {
                Family family = Family.of(value.type());
                fields.add(family.name().getBytes(UTF_8));
                fields.add(Canonical.encode(value, family));
            }
        }
        return schemes.bindings.get().of(fields);
    }

    private Companion companion(Facet facet) {
        Collation collation = column.key().collation();
        return switch (facet) {
            case CELL, BIND -> throw new IllegalArgumentException(facet + " is no scheme's companion");
            case TAG, BUCKET -> throw new IllegalArgumentException("a tag comes from the ledger");
            case CHECK -> tagTokens;
            case PATHS -> pathTokens.get();
            case WRITTEN -> new Written(schemes.codec.get(), column);
            case WORDS -> new TokenCompanions.Words(schemes.words.get());
            case GRAMS -> new TokenCompanions.Grams(schemes.grams.get(), collation);
            case LOWER -> new TokenCompanions.Folded(facet, schemes.lower.get(), collation);
            case UPPER -> new TokenCompanions.Folded(facet, schemes.upper.get(), collation);
            case NONCE, MAC, LOW, HIGH, REST -> totals();
            case SUM -> new NumberCompanions.Sums(sums.get(), scale());
            case PRODUCT, TALLY -> new NumberCompanions.Products(products.get(), scale());
            case RANK ->
                new RankCompanion(
                        (column.label().order() == Label.Order.BOLDYREVA ? schemes.boldyrevaRanks : schemes.ranks)
                                .get(),
                        column.key());
        };
    }

    /** The value as it was spelt, where equal values share a cell. */
    private record Written(Codec codec, EncryptedColumn column) implements Companion {
        @Override
        public Map<Facet, byte[]> seal(Datum value, Values values) {
            return Map.of(Facet.WRITTEN, codec.written(value));
        }

        @Override
        public boolean agrees(Map<Facet, byte[]> stored, Datum value, Values values) {
            return Arrays.equals(
                    codec.cell(value),
                    codec.cell(compared(
                            column, codec.open(requireNonNull(stored.get(Facet.WRITTEN)), column.type()), values)));
        }
    }

    @Override
    public boolean agree(byte[] cell, Map<Facet, byte[]> companions, Values values) {
        Datum value = open(cell, column.type());
        try {
            return companions.keySet().stream()
                    .map(this::companion)
                    .distinct()
                    .allMatch(companion -> companion.agrees(companions, value, values));
        } catch (DecryptionException _) {
            return false;
        }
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
            return tagTokens.ofConstant(constant, stored, values);
        }
        return codec.probe(
                column.isCaseless()
                        ? new Comparison.Exact(compared(column, constant, values))
                        : Comparison.locate(constant, stored, column.key().family(), values));
    }

    @Override
    public byte[] sought(Facet facet, Datum constant, Values values) {
        return companion(facet).sought(facet == Facet.RANK ? compared(column, constant, values) : constant, values);
    }

    @Override
    public byte[] spellings(Datum words) {
        return schemes.words.get().spellingsOf(Datums.text(words));
    }

    @Override
    public byte[] parameter(Facet facet, Values values) {
        return companion(facet).parameter(facet, values);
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
    public Optional<BigDecimal> openTotal(List<BigInteger> added, byte[] nonces, boolean weighted) {
        try {
            return totals().open(added, nonces, weighted).map(unscaled -> new BigDecimal(unscaled, scale()));
        } catch (DecryptionException _) {
            throw SqlException.corrupted(column.name());
        }
    }

    private TotalCompanion totals() {
        return new TotalCompanion(schemes.totals(Limbs.of(column.type())), column.type());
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

    private static Datum compared(EncryptedColumn column, Datum value, Values values) {
        return column.isCaseless() ? folded(value, values) : value;
    }

    /** citext folds under the default collation, whatever its column has. */
    static Datum folded(Datum value, Values values) {
        return values.lower(new Datum(SqlType.TEXT, value.bytes()), values.defaultCollation());
    }

    private int scale() {
        return Numerics.scale(column.type());
    }
}
