package dev.blindfold.sql.command;

import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.TypeName;
import java.util.List;

/** What statements say of prepared statements and cursors. */
public final class Handles {
    private Handles() {}

    /** The one that a PREPARE, EXECUTE, DEALLOCATE, DECLARE, FETCH or CLOSE names. It is empty for ALL. */
    public static String name(ParsedStatement statement) {
        Node node = statement.node();
        return node.text(node.has("portalname") ? "portalname" : "name");
    }

    /** The types that a PREPARE declares. */
    public static List<TypeName> parameters(ParsedStatement prepare) {
        return Lists.map(prepare.node().children("argtypes"), ExpressionBuilder::typeName);
    }

    public static List<Expr> arguments(ParsedStatement execute) {
        return Lists.map(execute.node().children("params"), ExpressionBuilder::expr);
    }

    public static boolean discardsAll(ParsedStatement discard) {
        return discard.node().text("target").equals("DISCARD_ALL");
    }
}
