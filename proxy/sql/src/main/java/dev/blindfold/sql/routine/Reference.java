package dev.blindfold.sql.routine;

import dev.blindfold.sql.tree.Lists;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A variable, or a field in it at any depth. */
public record Reference(Variable variable, List<String> fields) {
    public static Reference to(Variable variable) {
        return new Reference(variable, List.of());
    }

    public Reference field(String name) {
        return new Reference(variable, Lists.concat(fields, List.of(name)));
    }

    public String name() {
        return fields.isEmpty() ? variable.name() : fields.getLast();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Reference that && variable.slot() == that.variable.slot() && fields.equals(that.fields);
    }

    @Override
    public int hashCode() {
        return 31 * variable.slot() + fields.hashCode();
    }
}
