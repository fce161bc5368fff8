package dev.blindfold.sql.routine;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a routine assigns to: a variable, or a part of it. */
public record Place(Variable variable, List<Part> path) {
    public sealed interface Part {}

    public record Field(String name) implements Part {}

    public record Subscript(Sql index) implements Part {}

    /** {@code [lower:upper]}. */
    public record Slice(Sql lower, Sql upper) implements Part {}

    public static Place of(Variable variable) {
        return new Place(variable, List.of());
    }

    /** The field of the variable that the path begins with, if it does. */
    public @Nullable String field() {
        return !path.isEmpty() && path.getFirst() instanceof Field(String name) ? name : null;
    }
}
