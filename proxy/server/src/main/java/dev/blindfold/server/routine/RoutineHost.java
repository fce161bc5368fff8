package dev.blindfold.server.routine;

import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Inner;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.SqlType;
import java.util.List;

/** What the interpreter needs of the session that it runs in. */
public interface RoutineHost {
    Context context();

    /** Any statement, as the session would run it for its client. */
    Inner prepare(ParsedStatement statement, List<SqlType> parameters);

    /** The text that the client sent for the statement in hand. */
    String clientText();

    /** A statement has run that may have used the database. */
    void executed();

    /** Opens a transaction block that lasts until the client's batch ends, unless one is open. */
    void requireBlock();

    /** Whether the open block is the client's, which no procedure may end. */
    boolean isInClientBlock();

    /** Makes the connection ready for ROLLBACK TO after an error, and says whether the database raised that itself. */
    boolean recover();

    void settingsChanged();
}
