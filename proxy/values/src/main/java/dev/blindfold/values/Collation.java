package dev.blindfold.values;

/**
 * A collation by what it does, so that it means the same after a restore and in the finishing database.
 *
 * @param provider pg_collation's code: {@code c} for libc, {@code i} for ICU, {@code b} for builtin
 * @param collate the locale that orders, followed by a space and ICU's rules if it has any
 * @param ctype the locale that classifies and folds
 */
public record Collation(char provider, String collate, String ctype, boolean deterministic) {
    /** Also stands for the types that have no collation. */
    public static final Collation C = new Collation('c', "C", "C", true);

    /** An ICU collation's own rules of order; empty if it has none. */
    public String rules() {
        return provider == 'i' ? collate.substring(ctype.length()).stripLeading() : "";
    }
}
