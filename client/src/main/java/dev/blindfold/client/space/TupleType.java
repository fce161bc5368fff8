package dev.blindfold.client.space;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A named sequence of fields. What does not suit it gives {@link IllegalArgumentException}. */
public record TupleType(String name, List<Field> fields) {
    /** With its prefix a name must fit the 63 bytes of a channel. It cannot clash with a name that has a dot. */
    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_]{1,40}");

    /** A test that the field at a position allows, with a value of the field's kind. */
    public record Condition(int position, Match.Relation relation, Object value) {}

    public TupleType {
        if (!isName(name)) {
            throw new IllegalArgumentException("a type's name is 1 to 40 ASCII letters, digits and underscores");
        }
        if (fields.isEmpty()) {
            throw new IllegalArgumentException("a type needs at least one field");
        }
        fields = List.copyOf(fields);
    }

    public static boolean isName(String name) {
        return NAME.matcher(name).matches();
    }

    /** Reads a {@link #description}. */
    public static TupleType parse(String name, String description) {
        return new TupleType(
                name,
                Arrays.stream(description.split(",", -1)).map(Field::parse).toList());
    }

    public String description() {
        return fields.stream().map(Field::toString).collect(Collectors.joining(", "));
    }

    /** A tuple's values: a String, a Long or a BigDecimal for each field, by its kind. */
    public List<Object> values(Tuple tuple) {
        requireSize(tuple.values().size());
        return positions().mapToObj(i -> accept(i, tuple.values().get(i))).toList();
    }

    /** A template's matches, but for the wildcards. */
    public List<Condition> conditions(Template template) {
        requireSize(template.matches().size());
        List<Condition> conditions = new ArrayList<>();
        for (int i = 0; i < fields.size(); i++) {
            Match match = template.matches().get(i);
            Operation needed = match.relation.needs;
            if (needed == null) {
                continue;
            }
            if (!fields.get(i).allows(needed)) {
                throw new IllegalArgumentException("%s is (%s), which does not allow %s: its type would need %s"
                        .formatted(place(i), fields.get(i), match.relation.symbol, needed.symbol()));
            }
            conditions.add(new Condition(i, match.relation, accept(i, match.value)));
        }
        return conditions;
    }

    /** The positions of the fields that a sum or a product is over. */
    public List<Integer> totalled(Operation operation) {
        List<Integer> found =
                positions().filter(i -> fields.get(i).allows(operation)).boxed().toList();
        if (found.isEmpty()) {
            throw new IllegalArgumentException("no field of " + name + " allows " + operation.symbol());
        }
        return found;
    }

    /** A field, as messages name it. */
    public String place(int position) {
        return "field " + (position + 1) + " of " + name;
    }

    boolean isEncrypted() {
        return fields.stream().anyMatch(Field::encrypted);
    }

    void requireSize(int size) {
        if (size != fields.size()) {
            throw new IllegalArgumentException(name + " has " + fields.size() + " fields, not " + size);
        }
    }

    private Object accept(int position, Object value) {
        Kind kind = fields.get(position).kind();
        return kind.accept(value)
                .orElseThrow(() -> new IllegalArgumentException(place(position) + " takes " + kind.description()));
    }

    IntStream positions() {
        return IntStream.range(0, fields.size());
    }
}
