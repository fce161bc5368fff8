package dev.blindfold.server.session;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Node;

/** The name and options of a DECLARE. */
record Declaration(String name, int options) {
    private static final int BINARY = 0x1;
    private static final int SCROLL = 0x2;
    private static final int NO_SCROLL = 0x4;
    private static final int HOLD = 0x20;

    static Declaration of(Node statement) {
        return new Declaration(statement.text("portalname"), statement.number("options"));
    }

    boolean isBinary() {
        return (options & BINARY) != 0;
    }

    boolean isHeld() {
        return (options & HOLD) != 0;
    }

    boolean isForwardOnly() {
        return (options & NO_SCROLL) != 0;
    }

    /** The statement up to its query. */
    String head() {
        return "DECLARE " + Name.quote(name)
                + ((options & SCROLL) != 0 ? " SCROLL" : isForwardOnly() ? " NO SCROLL" : "") + " CURSOR"
                + (isHeld() ? " WITH HOLD" : "") + " FOR ";
    }
}
