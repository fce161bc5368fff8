package dev.blindfold.client.space;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** A sequence of strings and numbers. Numbers are equal if their values are, whatever their Java classes. */
public record Tuple(List<Object> values) {
    public Tuple {
        values = values.stream().map(Tuple::canonical).toList();
    }

    public static Tuple of(Object... values) {
        return new Tuple(Arrays.asList(values));
    }

    /** Fields are numbered from 0. */
    public String text(int field) {
        return (String) values.get(field);
    }

    public long integer(int field) {
        return decimal(field).longValueExact();
    }

    public BigDecimal decimal(int field) {
        BigDecimal number = (BigDecimal) values.get(field);
        return number.scale() < 0 ? number.setScale(0) : number;
    }

    /** As the shell reads it. */
    @Override
    public String toString() {
        return values.stream()
                .map(value -> value instanceof BigDecimal number ? number.toPlainString() : Words.quote((String) value))
                .collect(Collectors.joining(", ", "(", ")"));
    }

    private static Object canonical(Object value) {
        return switch (value) {
            case null -> throw new IllegalArgumentException("a tuple holds strings and numbers, not null");
            case String text -> text;
            case Double _, Float _ ->
                throw new IllegalArgumentException("a floating-point number is inexact: use a BigDecimal");
            case Number number -> new BigDecimal(number.toString()).stripTrailingZeros();
            default ->
                throw new IllegalArgumentException("a tuple holds strings and numbers, not a "
                        + value.getClass().getName());
        };
    }
}
