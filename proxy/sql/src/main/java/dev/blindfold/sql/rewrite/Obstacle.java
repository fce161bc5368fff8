package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.values.Family;
import dev.blindfold.values.error.SqlException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Something that the database cannot do on a column's ciphertext. The planner then finishes outside, or refuses. */
public final class Obstacle extends RuntimeException {
    private final transient EncryptedColumn column;
    private final String operation;
    private final String remedy;
    private @Nullable Capability missing;
    private transient @Nullable EncryptedColumn toShareKeyWith;

    private static final String REPETITION = "giving each row a ciphertext of its own";

    private static final String ROW_BY_ROW = "a trigger, generated column, check or binding";

    private Obstacle(EncryptedColumn column, String operation, String remedy) {
        super(null, null, false, false);
        this.column = column;
        this.operation = operation;
        this.remedy = remedy;
    }

    /** An operation that a label's word would allow; with null, one that no label allows. */
    public static Obstacle of(EncryptedColumn column, String operation, @Nullable Capability needed) {
        if (needed == null
                || column.label().has(needed)
                || (needed == Capability.TOTAL && column.label().has(Capability.SUM))) {
            return new Obstacle(column, operation, "No label lets the database do this.");
        }
        String word = "'" + needed.word() + "'";
        if (!LabelParser.suits(needed, column)) {
            return new Obstacle(
                    column,
                    operation,
                    "No label lets the database do this: " + word + " does not suit the type or the collation of "
                            + column.name() + ".");
        }
        Obstacle obstacle = new Obstacle(
                column,
                operation,
                LabelParser.combines(column.label(), needed)
                        ? "Add " + word + " to the label of " + column.name() + "."
                        : "Give " + column.name() + " the label " + word + " in place of its own.");
        obstacle.missing = needed;
        return obstacle;
    }

    static Obstacle acrossKeys(EncryptedColumn column, EncryptedColumn other, String operation) {
        Obstacle obstacle = new Obstacle(
                column,
                operation + " with " + other.name() + ", which has another key,",
                mayShareKey(column, other)
                        ? "Give both columns the same key=NAME in their labels."
                        : "Give both columns the same type, collation and label, with a key=NAME in it.");
        obstacle.toShareKeyWith = mayShareKey(column, other) ? other : null;
        return obstacle;
    }

    private static boolean mayShareKey(EncryptedColumn column, EncryptedColumn other) {
        KeyRef one = column.key();
        KeyRef another = other.key();
        boolean families = one.family() == another.family()
                ? one.family() != Family.OPAQUE
                        || column.type().oid() == other.type().oid()
                : Set.of(one.family(), another.family()).equals(Set.of(Family.INTEGER, Family.NUMERIC));
        return families
                && one.collation().equals(another.collation())
                && column.label().has(Capability.SPLICE) == other.label().has(Capability.SPLICE);
    }

    static Obstacle repetition(EncryptedColumn column) {
        return new Obstacle(column, REPETITION, "Write a constant, and find the row by a unique key.");
    }

    /** For a write whose rows the proxy has to see, whatever their values. */
    public static Obstacle rowByRow(EncryptedColumn column) {
        return new Obstacle(column, ROW_BY_ROW, "No label lets the database do this.");
    }

    /** Whether it is only a matter of how rows are written, so that finishing need not be on. */
    public boolean isLight() {
        return isRepetition() || operation.equals(ROW_BY_ROW);
    }

    /** Whether the database could run the write, but would store one ciphertext twice. */
    public boolean isRepetition() {
        return operation.equals(REPETITION);
    }

    public EncryptedColumn column() {
        return column;
    }

    public String operation() {
        return operation;
    }

    public String summary() {
        return operation + " on encrypted column " + column.name() + " cannot run in the database";
    }

    /** The word that the remedy puts into the column's label, if it does. */
    public @Nullable Capability missing() {
        return missing;
    }

    /** The column whose key the remedy gives this one, if it does. */
    public @Nullable EncryptedColumn toShareKeyWith() {
        return toShareKeyWith;
    }

    /** What would remove this obstacle, though another may stand behind it. */
    public String remedy() {
        return remedy;
    }

    /** The refusal, with the reason why finishing is no way out. */
    public SqlException refusal(String why) {
        SqlException refusal = SqlException.refusal(summary(), remedy).with(SqlException.DETAIL, why);
        refusal.initCause(this);
        return refusal;
    }
}
