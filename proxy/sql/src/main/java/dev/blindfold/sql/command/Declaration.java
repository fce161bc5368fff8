package dev.blindfold.sql.command;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;

/** The name and options of a DECLARE. */
public record Declaration(String name, int options) {
    private static final int BINARY = 0x1;
    private static final int SCROLL = 0x2;
    private static final int NO_SCROLL = 0x4;
    private static final int HOLD = 0x20;

    public static Declaration of(ParsedStatement parsed) {
        Node statement = parsed.node();
        return new Declaration(statement.text("portalname"), statement.number("options"));
    }

    public boolean isBinary() {
        return (options & BINARY) != 0;
    }

    public boolean isHeld() {
        return (options & HOLD) != 0;
    }

    public boolean isForwardOnly() {
        return (options & NO_SCROLL) != 0;
    }

    /** The statement up to its query. */
    public String head() {
        return "DECLARE " + Name.quote(name)
                + ((options & SCROLL) != 0 ? " SCROLL" : isForwardOnly() ? " NO SCROLL" : "") + " CURSOR"
                + (isHeld() ? " WITH HOLD" : "") + " FOR ";
    }
}
