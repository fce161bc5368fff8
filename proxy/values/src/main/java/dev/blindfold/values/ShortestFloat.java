package dev.blindfold.values;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;

/** Prints a float with the fewest digits that read back as it, choosing among them as PostgreSQL does. */
final class ShortestFloat {
    private static final BigDecimal HALF = new BigDecimal("0.5");

    private ShortestFloat() {}

    static String print(Datum datum) {
        double value = Datums.toDouble(datum);
        if (!Double.isFinite(value)) {
            return Double.toString(value);
        }
        String sign = Double.doubleToLongBits(value) < 0 ? "-" : "";
        if (value == 0) {
            return sign + "0";
        }
        boolean real = datum.type().is(SqlType.REAL);
        BigDecimal shortest = shortest(Math.abs(value), real).stripTrailingZeros();
        int exponent = shortest.precision() - shortest.scale() - 1;
        if (exponent >= -4 && exponent < (real ? 6 : 15)) {
            return sign + shortest.toPlainString();
        }
        return sign
                + shortest.scaleByPowerOfTen(-exponent).toPlainString()
                + (exponent < 0 ? "e-" : "e+")
                + (Math.abs(exponent) < 10 ? "0" : "")
                + Math.abs(exponent);
    }

    /**
     * Java agrees, except that it gives subnormals two digits, and takes a decimal that lies exactly halfway to a
     * neighbour. That can only be the shortest where floats are further apart than 1.
     */
    private static BigDecimal shortest(double value, boolean real) {
        BigDecimal java = new BigDecimal(real ? Float.toString((float) value) : Double.toString(value));
        boolean normal = value >= (real ? Float.MIN_NORMAL : Double.MIN_NORMAL);
        double above = real ? Math.ulp((float) value) : Math.ulp(value);
        if (normal && above <= 1) {
            return java;
        }
        double below = value - (real ? Math.nextDown((float) value) : Math.nextDown(value));
        BigDecimal exact = new BigDecimal(value);
        BigDecimal low = exact.subtract(new BigDecimal(below).multiply(HALF));
        BigDecimal high = exact.add(new BigDecimal(above).multiply(HALF));
        for (int digits = normal ? java.stripTrailingZeros().precision() : 1; ; digits++) {
            for (RoundingMode mode : List.of(RoundingMode.HALF_EVEN, RoundingMode.UP)) {
                BigDecimal candidate = exact.round(new MathContext(digits, mode));
                if (candidate.compareTo(low) > 0 && candidate.compareTo(high) < 0) {
                    return candidate;
                }
            }
        }
    }
}
