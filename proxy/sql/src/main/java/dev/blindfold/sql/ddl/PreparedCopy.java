package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Optional;

/**
 * CREATE TABLE AS EXECUTE.
 *
 * @param head the statement up to its query
 * @param name the prepared statement's
 */
public record PreparedCopy(Name table, String head, String name, List<Expr.Literal> arguments, boolean withData) {
    /** Empty for any other statement. */
    public static Optional<PreparedCopy> of(ParsedStatement statement) {
        Node node = statement.node();
        if (!node.is("CreateTableAsStmt") || !node.child("query").is("ExecuteStmt")) {
            return Optional.empty();
        }
        return Optional.of(new PreparedCopy(
                node.child("into").child("rel").relationName(),
                QueryDefinitionBuilder.into(node.child("into"))
                        .head(node.flag("if_not_exists") ? "TABLE IF NOT EXISTS" : "TABLE"),
                node.child("query").text("name"),
                Lists.map(node.child("query").children("params"), PreparedCopy::literal),
                !node.child("into").flag("skipData")));
    }

    /** The same statement with the prepared query written out. */
    public ParsedStatement with(ParsedStatement prepared) {
        if (!prepared.node().is("SelectStmt")) {
            throw new SqlException(SqlState.WRONG_OBJECT_TYPE, "prepared statement is not a SELECT");
        }
        return ParsedStatement.parse(head + prepared.sql() + (withData ? "" : "\nWITH NO DATA"));
    }

    /** The arguments may be secret. */
    @Override
    public String toString() {
        return "PreparedCopy";
    }

    private static Expr.Literal literal(Node argument) {
        if (ExpressionBuilder.expr(argument) instanceof Expr.Literal it) {
            return it;
        }
        throw SqlException.refusal(
                "CREATE TABLE AS EXECUTE takes only constants as its arguments", "Write the query out.");
    }
}
