package dev.blindfold.sql.routine;

import dev.blindfold.sql.parse.ParsedStatement;

/**
 * SQL inside a routine, which is a key by identity.
 */
public final class Sql {
    /** Which is meant by a name that both a variable and a column have. */
    public enum Conflict {
        ERROR,
        USE_VARIABLE,
        USE_COLUMN
    }

    private final ParsedStatement statement;
    private final Names names;
    private final Conflict conflict;

    Sql(ParsedStatement statement, Names names, Conflict conflict) {
        this.statement = statement;
        this.names = names;
        this.conflict = conflict;
    }

    /** An expression has become a SELECT. */
    public ParsedStatement statement() {
        return statement;
    }

    public Names names() {
        return names;
    }

    Conflict conflict() {
        return conflict;
    }
}
