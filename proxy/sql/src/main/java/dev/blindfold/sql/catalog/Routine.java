package dev.blindfold.sql.catalog;

import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The visible functions and procedures of one name.
 *
 * @param hazard why a call must be refused, such as a body that would handle an encrypted column unseen
 */
public record Routine(List<Overload> overloads, @Nullable String hazard) {
    /**
     * Those that a bound call with this many arguments can mean. Binding gives a call its schema where a user's overload wins over the built-in
     * ones, so those go first here.
     */
    public Routine meantBy(int arguments) {
        return preferring(it -> it.signature().takes(arguments))
                .preferring(it -> it.signature().builtin());
    }

    /** Whether all are PostgreSQL's own. */
    public boolean builtin() {
        return overloads.stream().allMatch(it -> it.signature().builtin());
    }

    public boolean aggregate() {
        return overloads.stream().anyMatch(Overload::aggregate);
    }

    /** The least stable. */
    public char volatility() {
        return (char) overloads.stream().mapToInt(Overload::volatility).max().orElseThrow();
    }

    public boolean returnsSet() {
        return overloads.stream().anyMatch(Overload::returnsSet);
    }

    /** Null unless all agree. */
    public @Nullable List<String> columns() {
        List<String> first = overloads.getFirst().columns();
        return overloads.stream().allMatch(it -> Objects.equals(it.columns(), first)) ? first : null;
    }

    private Routine preferring(Predicate<Overload> test) {
        List<Overload> kept = overloads.stream().filter(test).toList();
        return kept.isEmpty() ? this : new Routine(kept, hazard);
    }
}
