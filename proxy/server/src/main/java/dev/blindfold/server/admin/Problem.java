package dev.blindfold.server.admin;

import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import org.jspecify.annotations.Nullable;

/** An error or a notice, as the console shows it. */
record Problem(
        String state,
        String message,
        @Nullable String detail,
        @Nullable String hint) {
    static Problem of(SqlException error) {
        return new Problem(
                error.state(),
                Grid.clip(error.text()),
                Lists.ifPresent(error.fields().get(SqlException.DETAIL), Grid::clip),
                Lists.ifPresent(error.fields().get(SqlException.HINT), Grid::clip));
    }
}
