package dev.blindfold.replicas.protocol;

/** Bytes that are not the message that they should be. */
public final class MalformedException extends RuntimeException {
    MalformedException(String what) {
        super(what);
    }
}
