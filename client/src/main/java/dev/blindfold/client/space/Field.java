package dev.blindfold.client.space;

import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One position of a tuple type. With no operations, an encrypted field can only be written and read. */
public record Field(Kind kind, Set<Operation> operations, boolean encrypted) {
    public Field {
        Set<Operation> all = EnumSet.noneOf(Operation.class);
        all.addAll(operations);
        if (all.contains(Operation.ORDER)) {
            all.add(Operation.EQUALITY);
        }
        operations = Collections.unmodifiableSet(all);
        if (all.contains(Operation.SEARCH) && kind != Kind.TEXT) {
            throw new IllegalArgumentException("% needs a text field");
        }
        if ((all.contains(Operation.SUM) || all.contains(Operation.PRODUCT)) && kind == Kind.TEXT) {
            throw new IllegalArgumentException("+ and & need an integer or decimal field");
        }
        if ((all.contains(Operation.SEARCH) || all.contains(Operation.PRODUCT)) && !encrypted) {
            throw new IllegalArgumentException("a plain field cannot have & or %");
        }
    }

    public static Field text(Operation... operations) {
        return new Field(Kind.TEXT, Set.copyOf(List.of(operations)), true);
    }

    public static Field integer(Operation... operations) {
        return new Field(Kind.INTEGER, Set.copyOf(List.of(operations)), true);
    }

    public static Field decimal(Operation... operations) {
        return new Field(Kind.DECIMAL, Set.copyOf(List.of(operations)), true);
    }

    /** The same field, stored in the clear. */
    public Field plain() {
        return new Field(kind, operations, false);
    }

    /** Reads what {@link #toString} prints. With no kind named, {@code < + &} make an integer and the rest text. */
    static Field parse(String description) {
        Kind kind = null;
        Set<Operation> operations = EnumSet.noneOf(Operation.class);
        boolean encrypted = true;
        for (String word : description.strip().split("\\s+", -1)) {
            switch (word) {
                case "" ->
                    throw new IllegalArgumentException("a field needs a kind or an operation; a dot stands for none");
                case "." -> {}
                case "plain" -> encrypted = false;
                case "text", "integer", "decimal" -> {
                    if (kind != null) {
                        throw new IllegalArgumentException("a field has one kind");
                    }
                    kind = Kind.valueOf(word.toUpperCase(Locale.ROOT));
                }
                default -> operations.add(Operation.of(word));
            }
        }
        if (kind == null) {
            boolean numeric = !operations.contains(Operation.SEARCH)
                    && !Set.of(Operation.EQUALITY).containsAll(operations);
            kind = numeric ? Kind.INTEGER : Kind.TEXT;
        }
        return new Field(kind, operations, encrypted);
    }

    public boolean allows(Operation operation) {
        return operations.contains(operation);
    }

    String label() {
        return operations.isEmpty()
                ? "store"
                : operations.stream().map(Operation::word).collect(Collectors.joining(", "));
    }

    /** Whether a label has this field's words. Its options, such as the strength, are an admin's choice. */
    boolean isLabelled(String label) {
        return wordsOf(label).equals(wordsOf(label()));
    }

    private static Set<String> wordsOf(String label) {
        return Stream.of(label.split(", ", -1))
                .filter(word -> !word.contains("="))
                .flatMap(word -> word.equals("order") ? Stream.of(word, "equality") : Stream.of(word))
                .collect(Collectors.toSet());
    }

    @Override
    public String toString() {
        return (encrypted ? "" : "plain ")
                + kind.word()
                + operations.stream().map(it -> " " + it.symbol()).collect(Collectors.joining());
    }
}
