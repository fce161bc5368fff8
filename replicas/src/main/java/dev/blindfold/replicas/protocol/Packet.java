package dev.blindfold.replicas.protocol;

import com.google.protobuf.ByteString;

/** One message on a {@link Link}. A reply has the id of its call. */
public record Packet(long id, Purpose purpose, ByteString payload) {
    /** The ordinal is what is sent, so new ones go last. */
    public enum Purpose {
        /** An {@link Envelope}. The reply is its {@link SpaceAnswer}. */
        ORDER,
        /** An {@link Envelope} that must get into the log even if the client leaves. An empty reply promises that. */
        ENTRUST,
        /** A type and a position. An empty reply says that the type has gained a tuple since. */
        WATCH,
        /** The reply is a {@link Standing}. */
        STATUS,
        REPLY,
        /** In place of a reply: the replica does not know the client's key. */
        STRANGER
    }

    public Packet reply(ByteString with) {
        return new Packet(id, Purpose.REPLY, with);
    }
}
