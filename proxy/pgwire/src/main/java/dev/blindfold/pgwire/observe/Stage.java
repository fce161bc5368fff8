package dev.blindfold.pgwire.observe;

/** What a session spends its time on. A stage inside another is not counted in the outer one. */
public enum Stage {
    /** Parsing and planning. A statement that is in the cache has none. */
    PLAN,
    ENCRYPT,
    /** Waiting for the database's answers. */
    DATABASE,
    DECRYPT,
    /** Passing rows to the finishing database, and waiting for it. */
    FINISH,
    /** The rest of serving a message, such as writing to the client. */
    OTHER
}
