package dev.blindfold.server.definition;

import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserType;
import dev.blindfold.values.UserTypes;
import java.util.Optional;

/** Where one client's work on the trusted side gets its definitions. It never uses the client's connection. */
public interface DefinitionSource extends UserTypes {
    DefinitionSource NONE = () -> Definitions.NONE;

    /** May be a moment behind DDL that was made directly on the database. */
    Definitions current();

    /** Has the next answer read anew. */
    default void expire() {}

    @Override
    default Optional<UserType> find(SqlType type) {
        return current().find(type);
    }
}
