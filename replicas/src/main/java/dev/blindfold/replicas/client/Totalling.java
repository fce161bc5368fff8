package dev.blindfold.replicas.client;

import dev.blindfold.crypto.DecryptionException;
import dev.blindfold.crypto.paillier.SumCipher;
import dev.blindfold.crypto.product.Product;
import dev.blindfold.crypto.product.ProductCipher;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.List;

/** How one field is summed or multiplied by replicas that cannot read it. */
sealed interface Totalling {
    /** The proxy's default. */
    int STRENGTH = 112;

    /** One for each operand. */
    List<byte[]> moduli();

    List<byte[]> operands(BigInteger unscaled);

    /** Reads a total for each operand. Throws {@link DecryptionException} if they are not genuine. */
    BigDecimal result(List<byte[]> totals, int scale) throws SQLException;

    record PlainSum() implements Totalling {
        @Override
        public List<byte[]> moduli() {
            return List.of(new byte[0]);
        }

        @Override
        public List<byte[]> operands(BigInteger unscaled) {
            return List.of(unscaled.toByteArray());
        }

        @Override
        public BigDecimal result(List<byte[]> totals, int scale) {
            return new BigDecimal(new BigInteger(totals.getFirst()), scale);
        }
    }

    record EncryptedSum(SumCipher cipher) implements Totalling {
        @Override
        public List<byte[]> moduli() {
            return List.of(cipher.modulus());
        }

        @Override
        public List<byte[]> operands(BigInteger unscaled) {
            return List.of(cipher.encrypt(unscaled));
        }

        @Override
        public BigDecimal result(List<byte[]> totals, int scale) {
            return new BigDecimal(cipher.decrypt(totals.getFirst()).orElseThrow(DecryptionException::new), scale);
        }
    }

    record EncryptedProduct(ProductCipher cipher) implements Totalling {
        @Override
        public List<byte[]> moduli() {
            return List.of(cipher.productModulus(), cipher.tallyModulus());
        }

        @Override
        public List<byte[]> operands(BigInteger unscaled) {
            ProductCipher.Encrypted encrypted = cipher.encrypt(unscaled);
            return List.of(encrypted.product(), encrypted.tally());
        }

        @Override
        public BigDecimal result(List<byte[]> totals, int scale) throws SQLException {
            return switch (cipher.decrypt(new ProductCipher.Encrypted(totals.get(0), totals.get(1)), scale)) {
                case Product.Exact(var value) -> value;
                case Product.Overflow() ->
                    throw new SQLException(
                            "the product is too long: it is exact up to " + ProductCipher.GUARANTEED_DIGITS
                                    + " significant digits",
                            "22003");
                case Product.NaN() -> throw new DecryptionException();
            };
        }
    }
}
