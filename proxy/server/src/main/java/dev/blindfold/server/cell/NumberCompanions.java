package dev.blindfold.server.cell;

import static java.util.Objects.requireNonNull;

import dev.blindfold.crypto.paillier.SumCipher;
import dev.blindfold.crypto.product.Product;
import dev.blindfold.crypto.product.ProductCipher;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Numerics;
import dev.blindfold.values.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Map;
import java.util.Optional;

/** The homomorphic schemes. They encrypt a number's digits at its column's scale. */
final class NumberCompanions {
    private NumberCompanions() {}

    record Sums(SumCipher cipher, int scale) implements Companion {
        @Override
        public Map<Facet, byte[]> seal(Datum value, Values values) {
            return Map.of(Facet.SUM, unscaled(value, scale).map(cipher::encrypt).orElseGet(cipher::encryptNaN));
        }

        @Override
        public boolean agrees(Map<Facet, byte[]> stored, Datum value, Values values) {
            return cipher.decrypt(requireNonNull(stored.get(Facet.SUM))).equals(unscaled(value, scale));
        }

        @Override
        public byte[] parameter(Facet facet, Values values) {
            return cipher.modulus();
        }
    }

    /** The two facets share a mask, so they are made together. */
    record Products(ProductCipher cipher, int scale) implements Companion {
        @Override
        public Map<Facet, byte[]> seal(Datum value, Values values) {
            ProductCipher.Encrypted factor =
                    unscaled(value, scale).map(cipher::encrypt).orElseGet(cipher::encryptNaN);
            return Map.of(Facet.PRODUCT, factor.product(), Facet.TALLY, factor.tally());
        }

        @Override
        public boolean agrees(Map<Facet, byte[]> stored, Datum value, Values values) {
            Optional<BigDecimal> number = Numerics.toDecimal(value);
            var factor = new ProductCipher.Encrypted(
                    requireNonNull(stored.get(Facet.PRODUCT)), requireNonNull(stored.get(Facet.TALLY)));
            return switch (cipher.decrypt(factor, scale)) {
                case Product.Exact exact ->
                    number.filter(it -> it.compareTo(exact.value()) == 0).isPresent();
                case Product.NaN _ -> number.isEmpty();
                case Product.Overflow _ -> false;
            };
        }

        @Override
        public byte[] parameter(Facet facet, Values values) {
            return facet == Facet.PRODUCT ? cipher.productModulus() : cipher.tallyModulus();
        }
    }

    /** Empty for NaN. The value has been cast to the column's type, so nothing is rounded. */
    static Optional<BigInteger> unscaled(Datum value, int scale) {
        return Numerics.toDecimal(value)
                .map(number -> number.setScale(scale, RoundingMode.UNNECESSARY).unscaledValue());
    }
}
