package dev.blindfold.server.session;

/** A failure as the log may show it: its classes and stack frames, without messages, which may quote a value. */
public final class Redacted extends RuntimeException {
    private static final int MOST_CAUSES = 8;

    private Redacted(Throwable failure, int depth) {
        super(
                failure.getClass().getName(),
                failure.getCause() == null || depth == MOST_CAUSES
                        ? null
                        : new Redacted(failure.getCause(), depth + 1));
        setStackTrace(failure.getStackTrace());
    }

    public static Redacted of(Throwable failure) {
        return new Redacted(failure, 0);
    }
}
