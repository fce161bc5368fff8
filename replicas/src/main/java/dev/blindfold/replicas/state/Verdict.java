package dev.blindfold.replicas.state;

import com.google.protobuf.ByteString;
import dev.blindfold.replicas.protocol.SpaceRequest;

/** Where a request stands. */
public sealed interface Verdict {
    /**
     * It would take effect.
     *
     * @param undoes whether the client says that it never used the answer to the session's last request
     */
    record Fresh(String client, ByteString session, SpaceRequest request, boolean undoes) implements Verdict {}

    /** It was its session's last, and will never take effect again. Its answer, which may be large, is not read yet. */
    record Answered(ByteString session, long sequence) implements Verdict {}

    /** It is too old to be told from a replay. */
    record Expired() implements Verdict {}

    /** Its key is no client's. */
    record Stranger() implements Verdict {}

    /** It is forged or malformed, or its session has moved on. */
    record Ignored() implements Verdict {}
}
