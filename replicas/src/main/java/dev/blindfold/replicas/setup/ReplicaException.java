package dev.blindfold.replicas.setup;

import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;

/** A failure whose message is for the operator. */
public final class ReplicaException extends RuntimeException {
    public ReplicaException(String message) {
        super(message);
    }

    public ReplicaException(String message, Throwable cause) {
        super(message + ": " + reasonOf(cause), cause);
    }

    private static String reasonOf(Throwable cause) {
        return switch (cause) {
            case NoSuchFileException _ -> "there is no such file";
            case AccessDeniedException _ -> "permission denied";
            case FileAlreadyExistsException _ -> "it exists already";
            default -> String.valueOf(cause.getMessage());
        };
    }
}
