package dev.blindfold.pgwire.observe;

import dev.blindfold.values.error.SqlException;

/** Hears what one session does. */
public interface Observer {
    /** Its calls compile to nothing. */
    Observer NONE = new Observer() {};

    /** A stage in progress. */
    interface Span extends AutoCloseable {
        Span NONE = () -> {};

        @Override
        void close();
    }

    default Span time(Stage stage) {
        return Span.NONE;
    }

    default void statement(Route route) {}

    /** The client is being sent this error. */
    default void failed(SqlException error) {}

    /** A row has been fetched to be finished. */
    default void finishing() {}
}
