package dev.blindfold.sql.tree;

/** The kinds of {@link Expr.Form}, with the shape in which each is written. */
public enum Syntax {
    AND(Shape.INFIX),
    OR(Shape.INFIX),
    NOT(Shape.PREFIX),
    IS_NULL(Shape.POSTFIX),
    IS_NOT_NULL(Shape.POSTFIX),
    IS_TRUE(Shape.POSTFIX),
    IS_NOT_TRUE(Shape.POSTFIX),
    IS_FALSE(Shape.POSTFIX),
    IS_NOT_FALSE(Shape.POSTFIX),
    IS_UNKNOWN(Shape.POSTFIX),
    IS_NOT_UNKNOWN(Shape.POSTFIX),
    IS_DISTINCT_FROM(Shape.INFIX),
    IS_NOT_DISTINCT_FROM(Shape.INFIX),
    IN(Shape.MEMBERSHIP),
    NOT_IN(Shape.MEMBERSHIP),
    BETWEEN(Shape.RANGE),
    NOT_BETWEEN(Shape.RANGE),
    BETWEEN_SYMMETRIC(Shape.RANGE),
    NOT_BETWEEN_SYMMETRIC(Shape.RANGE),
    /** Conditions and results in turn, then the ELSE. */
    CASE(Shape.CASE),
    /** The tested value, then values and results in turn, then the ELSE. */
    SIMPLE_CASE(Shape.CASE),
    NULLIF(Shape.CALL),
    COALESCE(Shape.CALL),
    GREATEST(Shape.CALL),
    LEAST(Shape.CALL),
    ROW(Shape.CALL),
    ARRAY(Shape.ARRAY),
    GROUPING(Shape.CALL),
    ROLLUP(Shape.CALL),
    CUBE(Shape.CALL),
    GROUPING_SETS(Shape.CALL),
    /** A parenthesized list in GROUP BY, perhaps empty. */
    GROUP(Shape.LIST),
    /** Stands among the keys of GROUP BY DISTINCT. It has no operands, so it adds no more to them than {@code ()}. */
    DISTINCT_SETS(Shape.LIST);

    public enum Shape {
        PREFIX,
        INFIX,
        POSTFIX,
        MEMBERSHIP,
        RANGE,
        CASE,
        CALL,
        ARRAY,
        LIST
    }

    private final Shape shape;

    Syntax(Shape shape) {
        this.shape = shape;
    }

    public Shape shape() {
        return shape;
    }

    public String words() {
        return name().replace('_', ' ');
    }

    /** Whether the result is a truth value. */
    public boolean isPredicate() {
        return switch (shape) {
            case PREFIX, INFIX, POSTFIX, MEMBERSHIP, RANGE -> true;
            case CASE, CALL, ARRAY, LIST -> false;
        };
    }

    /** Whether the operands are truth values too. */
    public boolean isLogical() {
        return this == AND || this == OR || this == NOT || (shape == Shape.POSTFIX && !isNullTest());
    }

    public boolean isNullTest() {
        return this == IS_NULL || this == IS_NOT_NULL;
    }

    public boolean isGroupingSet() {
        return this == ROLLUP || this == CUBE || this == GROUPING_SETS || this == GROUP || this == DISTINCT_SETS;
    }
}
