package dev.blindfold.sql.plan;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;

/** How the trusted side gets a constant, once the parameters are bound. Sources do not print their text. */
public sealed interface Source {
    record Null() implements Source {}

    /** A literal, read as a type. */
    record Text(String text, SqlType type) implements Source {
        @Override
        public String toString() {
            return "Text[" + type + "]";
        }
    }

    /** One of the client's parameters. */
    record Argument(int index) implements Source {}

    record Cast(Source value, SqlType type, Values.Coercion coercion) implements Source {}

    /** An assignment cast that is refused if it would change the value, because the result is also compared. */
    record Unchanged(Source value, EncryptedColumn column) implements Source {}

    /** A factor of a sum, which is refused if it is infinite, because infinity does not distribute over a sum. */
    record Finite(Source value, EncryptedColumn column) implements Source {}

    /** {@code upper} or {@code lower}. */
    record Fold(Source value, boolean upper) implements Source {}

    record NullTest(Source value, boolean negated) implements Source {}

    /** The size of a window that is wide enough: one for which the probe returns true, with that as its parameter. */
    record Reach(Selection selection, boolean descending, Plan.Direct probe, int parameter) implements Source {}

    /** The one value that a query returns. */
    record Computed(Plan plan, SqlType type) implements Source {}
}
