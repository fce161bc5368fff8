package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.error.SqlException;
import org.jspecify.annotations.Nullable;

/** Something that the database cannot do on a column's ciphertext. The planner then finishes outside, or refuses. */
public final class Obstacle extends RuntimeException {
    private final transient EncryptedColumn column;
    private final String operation;
    private final String remedy;

    private static final String REPETITION = "giving each row a ciphertext of its own";

    private Obstacle(EncryptedColumn column, String operation, String remedy) {
        super(null, null, false, false);
        this.column = column;
        this.operation = operation;
        this.remedy = remedy;
    }

    /** An operation that a label's word would allow; with null, one that no label allows. */
    public static Obstacle of(EncryptedColumn column, String operation, @Nullable Capability needed) {
        boolean helps = needed != null && !column.label().has(needed);
        return new Obstacle(
                column,
                operation,
                helps
                        ? "Add '" + requireNonNull(needed).word() + "' to the label of " + column.name() + "."
                        : "No label lets the database do this.");
    }

    static Obstacle acrossKeys(EncryptedColumn column, EncryptedColumn other, String operation) {
        return new Obstacle(
                column,
                operation + " with " + other.name() + ", which has another key,",
                "Give both columns the same key=NAME in their labels.");
    }

    static Obstacle repetition(EncryptedColumn column) {
        return new Obstacle(column, REPETITION, "Write a constant, and find the row by a unique key.");
    }

    /** Whether the database could run the write, but would store one ciphertext twice. */
    public boolean isRepetition() {
        return operation.equals(REPETITION);
    }

    public EncryptedColumn column() {
        return column;
    }

    public String summary() {
        return operation + " on encrypted column " + column.name() + " cannot run in the database";
    }

    public String remedy() {
        return remedy;
    }

    /** The refusal, with the reason why finishing is no way out. */
    public SqlException refusal(String why) {
        return SqlException.refusal(summary(), remedy).with(SqlException.DETAIL, why);
    }
}
