package dev.blindfold.server.finisher;

import dev.blindfold.server.definition.Definitions;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;

/** The databases of one private server. Only one thread at a time may use it. */
final class Workspaces {
    /** More are kept only while they are in use. */
    private static final int MOST_KEPT = 4;

    private final PrivateServer server;
    private final boolean mayBeUnlike;
    private final Consumer<Workspace> closeIdle;

    /** The one that was chosen last is first. */
    private final Deque<Workspace> kept = new ArrayDeque<>();

    private int made;

    Workspaces(PrivateServer server, boolean mayBeUnlike, Consumer<Workspace> closeIdle) {
        this.server = server;
        this.mayBeUnlike = mayBeUnlike;
        this.closeIdle = closeIdle;
    }

    /** One that has these definitions and no others. */
    Workspace with(Definitions definitions) {
        Workspace chosen = kept.stream()
                .filter(it -> it.has(definitions))
                .findFirst()
                .or(() -> kept.stream()
                        .filter(it -> it.canGrowTo(definitions) && vacate(it))
                        .findFirst())
                .orElseGet(this::create);
        kept.remove(chosen);
        chosen.grow(definitions, mayBeUnlike);
        kept.addFirst(chosen);
        return chosen;
    }

    private Workspace create() {
        for (Workspace old : List.copyOf(kept).reversed()) {
            if (kept.size() >= MOST_KEPT && vacate(old)) {
                kept.remove(old);
                old.drop();
            }
        }
        return new Workspace(server, "finishing_" + ++made);
    }

    private boolean vacate(Workspace workspace) {
        closeIdle.accept(workspace);
        return !workspace.isInUse();
    }
}
