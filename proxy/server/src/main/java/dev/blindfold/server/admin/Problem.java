package dev.blindfold.server.admin;

import dev.blindfold.values.error.SqlException;
import org.jspecify.annotations.Nullable;

/** An error, as the console shows it. */
record Problem(String state, String message, @Nullable String hint) {
    static Problem of(SqlException error) {
        return new Problem(
                error.state(), Grid.clip(error.text()), error.fields().get(SqlException.HINT));
    }
}
