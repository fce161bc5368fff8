package dev.blindfold.sql.command;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * COPY.
 *
 * @param table null if it copies a query's rows
 * @param onServer whether it uses a file or a program on the database's machine
 */
public record Copy(@Nullable Name table, List<String> columns, boolean isFrom, boolean onServer) {
    public static Copy of(ParsedStatement statement) {
        Node node = statement.node();
        return new Copy(
                Lists.ifPresent(node.optionalChild("relation"), Node::relationName),
                node.names("attlist"),
                node.flag("is_from"),
                node.has("filename"));
    }

    public static @Nullable Expr condition(ParsedStatement statement) {
        return Lists.ifPresent(statement.node().optionalChild("whereClause"), ExpressionBuilder::expr);
    }
}
