package dev.blindfold.server.execute;

import java.util.function.Supplier;

/** A statement whose rows are computed as its reader asks for them. */
public interface Pulled {
    /** Computes some more rows, perhaps none, and says whether others may follow. This may use the database. */
    boolean advance();

    /** The command tag, for the rows so far. */
    String tag();

    /** Gives it the whole of {@code statement_timeout} again. */
    default void restartClock() {}

    /** Tells the database that no more of its rows are wanted. Not needed once the transaction has ended. */
    default void stop() {}

    /** For a statement that runs in one go, and returns its tag. */
    static Pulled atOnce(Supplier<String> statement) {
        return new Pulled() {
            private String tag = "";

            @Override
            public boolean advance() {
                tag = statement.get();
                return false;
            }

            @Override
            public String tag() {
                return tag;
            }
        };
    }
}
