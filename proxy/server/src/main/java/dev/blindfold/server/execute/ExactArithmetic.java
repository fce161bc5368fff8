package dev.blindfold.server.execute;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.Datum;
import dev.blindfold.values.Numerics;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Optional;

/** PostgreSQL's arithmetic on integers and numerics. BigDecimal gives sums and products the same scales. */
final class ExactArithmetic {
    private static final int MOST_SCALE = 16383;

    private ExactArithmetic() {}

    /** The result is a numeric. Division is only ever by a count that is not zero. */
    static Datum apply(char operator, Datum left, Datum right, Values values) {
        Optional<BigDecimal> first = Numerics.toDecimal(left);
        Optional<BigDecimal> second = Numerics.toDecimal(right);
        if (first.isEmpty() || second.isEmpty()) {
            return notFinite(operator, approximate(left, values), approximate(right, values), values);
        }
        BigDecimal result = switch (operator) {
            case '+' -> first.get().add(second.get());
            case '-' -> first.get().subtract(second.get());
            case '*' -> first.get().multiply(second.get());
            default -> Numerics.divide(first.get(), second.get());
        };
        return Numerics.of(result.scale() > MOST_SCALE ? result.setScale(MOST_SCALE, RoundingMode.HALF_UP) : result);
    }

    /** With NaN or an infinity, numeric follows the same rules as floating point, and only signs matter. */
    private static Datum notFinite(char operator, double left, double right, Values values) {
        double result = switch (operator) {
            case '+' -> left + right;
            case '-' -> left - right;
            case '*' -> left * right;
            default -> left / right;
        };
        return values.parse(Double.toString(result).getBytes(UTF_8), SqlType.NUMERIC);
    }

    private static double approximate(Datum number, Values values) {
        return Numerics.toDecimal(number)
                .map(finite -> (double) finite.signum())
                .orElseGet(() -> Double.parseDouble(new String(values.print(number), UTF_8)));
    }
}
