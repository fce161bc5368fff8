package dev.blindfold.values.error;

/** Something that the operator must mend. The message is one line that says what, and holds no secret. */
public class SetupException extends RuntimeException {
    public SetupException(String message) {
        super(message);
    }

    public SetupException(String message, Throwable cause) {
        super(message, cause);
    }
}
