package dev.blindfold.replicas.state;

import com.google.protobuf.ByteString;
import dev.blindfold.replicas.protocol.SpaceRequest;

/** Where a request stands. */
public sealed interface Verdict {
    /**
     * It would take effect.
     *
     * @param unheard what the session's last request took, if the client says that it never used the answer
     */
    record Fresh(String client, ByteString session, SpaceRequest request, ByteString unheard) implements Verdict {}

    /** It has its answer, and will never take effect again. */
    record Answered(ByteString answer) implements Verdict {}

    /** Its key is no client's. */
    record Stranger() implements Verdict {}

    /** It is forged or malformed, or its session has moved on. */
    record Ignored() implements Verdict {}
}
