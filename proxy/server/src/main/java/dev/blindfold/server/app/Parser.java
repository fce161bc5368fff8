package dev.blindfold.server.app;

import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SetupException;

/** Loads the native parser now, so that its absence is not found by a client's first statement. */
public final class Parser {
    private Parser() {}

    public static void require() {
        try {
            ParsedStatement.parse("SELECT 1");
        } catch (LinkageError | RuntimeException e) {
            throw new SetupException(
                    "the SQL parser, libblindfold_parser.so, cannot be loaded: run ./dev build, or use the archive for this platform",
                    e);
        }
    }
}
