package dev.blindfold.sql.tree;

/** A piece of an {@link Expr.Phrase}. */
public sealed interface Part {
    /** Keywords and punctuation, never the client's text. */
    record Words(String sql) implements Part {}

    record Name(String name) implements Part {}

    record Type(TypeName type) implements Part {}

    record Operand(Expr value) implements Part {}

    /** An operand in a place where the grammar takes only a quoted string. */
    record JsonPath(Expr value) implements Part {}
}
