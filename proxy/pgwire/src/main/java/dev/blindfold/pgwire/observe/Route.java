package dev.blindfold.pgwire.observe;

/** How a statement is served. */
public enum Route {
    /** It concerns no encrypted column. */
    RELAYED,
    /** The database does it all, on ciphertext. */
    REWRITTEN,
    /** A part of it is done on the trusted side. */
    FINISHED,
    /** The proxy runs it in steps of its own: DDL, COPY, cursors and the like. */
    COMMAND
}
