package dev.blindfold.sql.routine;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a variable or a field holds, as far as the text of a statement that uses it depends on that. */
public sealed interface Shape {
    Shape SCALAR = new Scalar();

    /** For analysis: it is one parameter, and has whatever field is asked for. */
    Shape UNKNOWN = new Unknown();

    /** A record variable before its first assignment. */
    Shape UNASSIGNED = new Unassigned();

    record Scalar() implements Shape {}

    record Unknown() implements Shape {}

    record Unassigned() implements Shape {}

    /**
     * A row.
     *
     * @param type how to write its type in a cast, if that has a name
     * @param plain whether the database may be given it as a value of that type
     */
    record Row(
            List<String> fields, boolean isNull, @Nullable String type, boolean plain) implements Shape {}

    /** A cursor variable that names an open cursor. */
    record Cursor(String name) implements Shape {}
}
