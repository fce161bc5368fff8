package dev.blindfold.server.session;

import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageWriter;
import java.util.ArrayList;
import java.util.List;

/**
 * What the database says unasked, on its way to the client. A notice goes at once. Notifications and changed settings
 * come last before ReadyForQuery, so they wait for the tag or the error that the proxy may still owe.
 */
final class Announcements {
    /** The protocol allows them anywhere, so a flood of notifications need not fill the heap. */
    private static final int MOST_HELD = 1000;

    private final ClientState state;
    private final MessageWriter out;
    private final List<Message> held = new ArrayList<>();

    Announcements(ClientState state) {
        this.state = state;
        this.out = state.client().out();
    }

    void hear(Message message) {
        if (message.type() == 'N') {
            out.relay(message);
            out.flush();
            return;
        }
        if (message.type() == 'S') {
            // It may have been a trigger that changed it.
            state.settingsChanged();
        }
        held.add(message);
        if (held.size() == MOST_HELD) {
            release();
        }
    }

    void release() {
        held.forEach(out::relay);
        held.clear();
    }
}
