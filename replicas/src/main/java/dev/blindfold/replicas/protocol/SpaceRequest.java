package dev.blindfold.replicas.protocol;

import com.google.protobuf.ByteString;

/**
 * One step of a session. Of a session's requests, only one with a higher sequence than all before it takes effect.
 *
 * @param session random, and chosen by the client
 * @param received the sequence of the last request whose answer the client has used
 * @param issued seconds since 1970, by the client's clock
 */
public record SpaceRequest(ByteString session, long sequence, long received, long issued, SpaceCommand command) {
    public static final int SESSION_BYTES = 16;

    public SpaceRequest {
        if (session.size() != SESSION_BYTES) {
            throw new MalformedException("not a session");
        }
    }

    ByteString encode() {
        return Protobuf.writer()
                .put(1, session)
                .put(2, sequence)
                .put(3, received)
                .put(4, issued)
                .put(5, command.encode())
                .bytes();
    }

    static SpaceRequest decode(Protobuf from) {
        return new SpaceRequest(
                from.bytes(1), from.number(2), from.number(3), from.number(4), SpaceCommand.decode(from.message(5)));
    }
}
