package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.SqlType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A variable of a routine.
 *
 * @param slot its index among the routine's variables, which start with the arguments
 */
public record Variable(int slot, String name, Type type, boolean constant, boolean notNull) {
    /** How a variable's type is declared. */
    public sealed interface Type {}

    /** That of an argument, or of a variable that the language declares. */
    public record Known(SqlType type) implements Type {}

    /** A type's name, as written. */
    public record Spelled(String spelling) implements Type {}

    /** {@code table.column%TYPE}. */
    public record OfColumn(Name table, String column, boolean array) implements Type {}

    /** {@code variable%TYPE}, or {@code variable.field%TYPE}. */
    public record OfVariable(Variable variable, @Nullable String field, boolean array) implements Type {}

    /** A type with a COLLATE clause. */
    public record Collated(Type type, List<String> collation) implements Type {}

    /** A cursor that is bound to its query. */
    public record Cursor(List<Variable> arguments, Sql query, String scroll) implements Type {}
}
