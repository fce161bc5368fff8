package dev.blindfold.sql.routine;

import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import java.util.ArrayList;
import java.util.List;

/** SQL inside a routine. It is equal only to itself. */
public final class Sql {
    /** Which is meant by a name that both a variable and a column have. */
    public enum Conflict {
        ERROR,
        USE_VARIABLE,
        USE_COLUMN
    }

    private final ParsedStatement statement;
    private final Names names;
    private final Conflict conflict;

    Sql(ParsedStatement statement, Names names, Conflict conflict) {
        this.statement = statement;
        this.names = names;
        this.conflict = conflict;
    }

    /** An expression has become a SELECT. */
    public ParsedStatement statement() {
        return statement;
    }

    public Names names() {
        return names;
    }

    /** Whether it spells out a value that could be a secret, unlike the 0 and 1 that counting takes. */
    public boolean hasValues() {
        List<Node> constants = new ArrayList<>();
        statement.node().walk(node -> {
            if (node.is("A_Const")
                    && (node.has("sval")
                            || node.has("fval")
                            || (node.has("ival") && node.child("ival").number("ival") > 1))) {
                constants.add(node);
            }
        });
        return !constants.isEmpty();
    }

    Conflict conflict() {
        return conflict;
    }
}
