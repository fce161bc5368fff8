package dev.blindfold.sql.plan;

import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * How the proxy makes one output from the columns that the database returns.
 *
 * @param <I> what names a returned column: an expression while planning, and a position in the finished plan
 */
public record Formula<I>(Operation operation, SqlType type, List<I> inputs, List<Formula<I>> operands) {
    public sealed interface Operation {}

    /** Decrypts the input, a cell or a value as written. With a row, the second input is its proof. */
    public record Decrypt(
            EncryptedColumn column,
            SqlType stored,
            @Nullable BoundRow row) implements Operation {}

    /** The input, which is not encrypted. */
    public record Known() implements Operation {}

    public record Constant(Source value) implements Operation {}

    /**
     * Decrypts a Paillier total. A weighted one has the unweighted total as a second input, to tell NaN.
     *
     * @param shift the power of ten that made the weights whole
     */
    public record Total(EncryptedColumn column, int shift) implements Operation {}

    /**
     * Opens a total from the sums of its words and, as the last input, the list of its nonces.
     *
     * @param shift the power of ten that made the weights whole
     */
    public record PaddedTotal(EncryptedColumn column, boolean weighted, int shift) implements Operation {}

    /** How many nonces an unweighted total lists. The total vouches for that, and not for the database's own count. */
    public record Listed() implements Operation {}

    /**
     * Decrypts an array of cells and adds them up, each times its weight if a second array has those. Where the array is
     * NULL, an operand may give the total.
     */
    public record Addends(EncryptedColumn column, SqlType stored) implements Operation {}

    /** Decrypts an RSA product and its tally. */
    public record Product(EncryptedColumn column) implements Operation {}

    /** {@code + - *} on exact numbers, and {@code /} of a total by a count. */
    public record Arithmetic(char operator) implements Operation {}

    public record Coalesce() implements Operation {}

    /** Reads part of a spliced value, or its size. */
    public record Slice(EncryptedColumn column, String function, List<Source> arguments) implements Operation {}

    public static <I> Formula<I> reading(Operation operation, SqlType type, List<I> inputs) {
        return new Formula<>(operation, type, inputs, List.of());
    }

    public static <I> Formula<I> combining(Operation operation, SqlType type, List<Formula<I>> operands) {
        return new Formula<>(operation, type, List.of(), operands);
    }

    public <J> Formula<J> map(Function<I, J> function) {
        return new Formula<>(
                operation, type, Lists.map(inputs, function), Lists.map(operands, each -> each.map(function)));
    }

    public List<I> allInputs() {
        List<I> all = new ArrayList<>(inputs);
        operands.forEach(operand -> all.addAll(operand.allInputs()));
        return all;
    }

    public boolean uses(Predicate<Operation> test) {
        return test.test(operation) || Lists.any(operands, operand -> operand.uses(test));
    }

    /** Whether it reads pages of a spliced value, which takes further statements. */
    public boolean readsPages() {
        return uses(it -> (it instanceof Slice slice && slice.function().equals("substring"))
                || (it instanceof Decrypt decrypt && decrypt.column().key().format() == CellFormat.SPLICED));
    }
}
