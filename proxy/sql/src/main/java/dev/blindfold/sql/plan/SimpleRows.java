package dev.blindfold.sql.plan;

import dev.blindfold.values.SqlType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A finishing query that only filters the rows of one fetch and computes from each, in ways that the proxy knows itself. For
 * a few rows that spares the finishing database, which still has the last word wherever the proxy is unsure or meets an error.
 *
 * @param arguments the types that the query's arguments must have
 */
public record SimpleRows(List<SqlType> arguments, @Nullable Term filter, List<Term> outputs) {
    /** A typed expression, with every conversion spelled out. */
    public sealed interface Term {
        SqlType type();
    }

    public record Fetched(int column, SqlType type) implements Term {}

    public record Argument(int index, SqlType type) implements Term {}

    /** A literal, which is NULL if it has no text. */
    public record Constant(@Nullable String text, SqlType type) implements Term {
        @Override
        public String toString() {
            return "Constant[" + type + "]";
        }
    }

    public record Applied(Operation operation, List<Term> operands, SqlType type) implements Term {}

    /** The numbers are integers and numerics. Those up to {@link #COALESCE} give NULL if an operand is. */
    public enum Operation {
        CAST,
        ADD,
        SUBTRACT,
        MULTIPLY,
        DIVIDE,
        REMAINDER,
        NEGATE,
        ABS,
        ROUND,
        EQUAL,
        LESS,
        NOT,
        JOIN,
        UPPER,
        LOWER,
        LENGTH,
        LEFT,
        RIGHT,
        SUBSTRING,
        TRIM,
        COALESCE,
        GREATEST,
        LEAST,
        CONCAT,
        IS_NULL,
        AND,
        OR,
        /** Conditions and results in turn, then the ELSE. */
        CASE;

        public boolean isStrict() {
            return compareTo(COALESCE) < 0;
        }
    }
}
