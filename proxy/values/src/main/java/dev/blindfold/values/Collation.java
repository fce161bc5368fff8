package dev.blindfold.values;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.error.SqlException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A collation by what it does, so that it means the same after a restore and in the finishing database.
 *
 * @param provider pg_collation's code: {@code c} for libc, {@code i} for ICU, {@code b} for builtin; or {@code e} for
 *     the order of an enum
 * @param collate the locale that orders, followed by a space and ICU's rules if it has any
 * @param ctype the locale that classifies and folds
 */
public record Collation(char provider, String collate, String ctype, boolean deterministic) {
    /** Also stands for the types that have no collation. */
    public static final Collation C = new Collation('c', "C", "C", true);

    /** The order of an enum that has these labels. */
    public static Collation ofLabels(List<String> labels) {
        return new Collation(
                'e',
                new String(
                        ArrayText.join(labels.stream()
                                .<byte @Nullable []>map(it -> it.getBytes(UTF_8))
                                .toList()),
                        UTF_8),
                "",
                true);
    }

    /** A label's place in the order of an enum. */
    public int rankOf(String label) {
        int rank = ArrayText.names(collate).indexOf(label);
        if (rank < 0) {
            throw SqlException.refusal(
                    "an enum has gained a value directly on the database, which its ordered column has no place for",
                    "Give the column a new key with `blindfold key rotate`.");
        }
        return rank;
    }

    /** An ICU collation's own rules of order; empty if it has none. */
    public String rules() {
        return provider == 'i' ? collate.substring(ctype.length()).stripLeading() : "";
    }
}
