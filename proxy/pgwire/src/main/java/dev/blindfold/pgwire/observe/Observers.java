package dev.blindfold.pgwire.observe;

/** Gives each session its observer. */
@FunctionalInterface
public interface Observers {
    /** To be called on the thread that will serve the session. */
    Observer forSession(String database);
}
