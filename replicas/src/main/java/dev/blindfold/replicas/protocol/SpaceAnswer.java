package dev.blindfold.replicas.protocol;

import com.google.protobuf.ByteString;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/** What a request came to. Correct replicas give the same bytes, and the log holds their digest. */
public sealed interface SpaceAnswer {
    /** The position counts the requests that have taken effect, this one included. */
    record Done(long position, List<ByteString> values) implements SpaceAnswer {}

    /** The command changed nothing. */
    record Refused(Reason reason) implements SpaceAnswer {}

    /** The number is the stored form, so the words can change. */
    enum Reason {
        EXPIRED(1, "08004", "the request is over a day old by the replicas' clocks: set this machine's clock"),
        TOO_MANY(
                2,
                "54000",
                "the matching tuples take more than " + (SpaceLimits.SELECTED_BYTES >> 20)
                        + " MiB: use a narrower template"),
        NOT_OPERANDS(3, "XX001", "a matching tuple cannot be totalled: it was not written with its type's keys"),
        NOT_OWNER(4, "42501", "only the space's owner can add and remove clients"),
        CLIENT_EXISTS(5, "42710", "there is already a client of that name"),
        NO_CLIENT(6, "42704", "there is no client of that name"),
        OWNER_STAYS(7, "42501", "the space's owner cannot be removed");

        private final int number;
        private final String state;
        private final String message;

        Reason(int number, String state, String message) {
            this.number = number;
            this.state = state;
            this.message = message;
        }

        public SQLException exception() {
            return new SQLException(message, state);
        }
    }

    default ByteString encode() {
        return switch (this) {
            case Done(var position, var values) ->
                Protobuf.writer().put(1, position).putAll(2, values).bytes();
            case Refused(var reason) -> Protobuf.writer().put(3, reason.number).bytes();
        };
    }

    static SpaceAnswer decode(ByteString bytes) {
        Protobuf from = Protobuf.of(bytes);
        if (from.number(3) == 0) {
            return new Done(from.number(1), from.all(2));
        }
        return new Refused(Stream.of(Reason.values())
                .filter(reason -> reason.number == from.number(3))
                .findFirst()
                .orElseThrow(() -> new MalformedException("no such refusal")));
    }
}
