package dev.blindfold.replicas.state;

import dev.blindfold.replicas.protocol.SpaceAnswer;

/** Ends a command that has changed nothing. */
final class Refusal extends RuntimeException {
    private final SpaceAnswer.Reason reason;

    Refusal(SpaceAnswer.Reason reason) {
        super(null, null, false, false);
        this.reason = reason;
    }

    SpaceAnswer answer() {
        return new SpaceAnswer.Refused(reason);
    }
}
