package dev.blindfold.sql.routine;

import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The variables and labels that are visible at one place in a routine, innermost first.
 *
 * @param variable null where a block or a loop begins, whose label is then the name, or empty
 */
public record Names(
        @Nullable Names outer, String name, @Nullable Variable variable) {
    /** A variable, and how many parts of a dotted name it has taken. */
    public record Found(Variable variable, int parts) {}

    Names with(String added, Variable meaning) {
        return new Names(this, added, meaning);
    }

    Names enter(String label) {
        return new Names(this, label, null);
    }

    /**
     * Resolves {@code variable}, {@code variable.field} or either with a label before it.
     *
     * @param hasFields tells the variables that a field may follow
     */
    public Optional<Found> find(List<String> dotted, Predicate<Variable> hasFields) {
        Variable labelled = null;
        for (Names at = this; at != null; at = at.outer) {
            Variable found = at.variable;
            if (found == null) {
                if (labelled != null && at.name.equals(dotted.getFirst())) {
                    return Optional.of(new Found(labelled, 2));
                }
                labelled = null;
            } else if (at.name.equals(dotted.getFirst()) && (dotted.size() == 1 || hasFields.test(found))) {
                return Optional.of(new Found(found, 1));
            } else if (labelled == null
                    && dotted.size() > 1
                    && at.name.equals(dotted.get(1))
                    && (dotted.size() == 2 || hasFields.test(found))) {
                labelled = found;
            }
        }
        return Optional.empty();
    }

    boolean hasInThisBlock(String wanted) {
        return variable != null && (name.equals(wanted) || (outer != null && outer.hasInThisBlock(wanted)));
    }

    @Override
    public String toString() {
        return "Names";
    }
}
