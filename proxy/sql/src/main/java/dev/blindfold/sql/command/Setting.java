package dev.blindfold.sql.command;

import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.sql.tree.Expr;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * SET, RESET or SHOW.
 *
 * @param ofTransaction whether it is SET TRANSACTION or SET SESSION CHARACTERISTICS
 * @param values null for one that is more than a literal
 */
public record Setting(String name, boolean local, boolean ofTransaction, List<@Nullable String> values) {
    public static Setting of(ParsedStatement statement) {
        Node node = statement.node();
        List<@Nullable String> values = new ArrayList<>();
        for (Node argument : node.children("args")) {
            values.add(
                    argument.is("A_Const") && ExpressionBuilder.expr(argument) instanceof Expr.Literal it
                            ? it.text()
                            : null);
        }
        return new Setting(
                node.text("name").toLowerCase(Locale.ROOT),
                node.flag("is_local"),
                node.text("kind").equals("VAR_SET_MULTI"),
                values);
    }

    public static boolean resetsAll(ParsedStatement statement) {
        return statement.is(StatementKind.SET) && statement.node().text("kind").equals("VAR_RESET_ALL");
    }

    /** Without the values, which may be secret. */
    @Override
    public String toString() {
        return name;
    }
}
