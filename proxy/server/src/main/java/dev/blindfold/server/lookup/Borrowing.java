package dev.blindfold.server.lookup;

import dev.blindfold.server.lease.Claims;
import org.jspecify.annotations.Nullable;

/** A session's connection that is another of a pool's in each transaction. */
public interface Borrowing {
    /** Those of the connection in hand. They end when it is given back. */
    Claims claims();

    /** Releases the claims made so far, once the database has answered what has been sent. */
    void valuesSent();

    /** Equal for sessions in which every name means the same. Null while this one may be like no other. */
    @Nullable
    Object scope();
}
