package dev.blindfold.sql.command;

import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.sql.tree.Target;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** What the clauses of a statement show, even if it has syntax that the typed tree lacks. */
public final class SelectShape {
    private SelectShape() {}

    public static boolean locksRows(ParsedStatement statement) {
        return statement.node().has("lockingClause");
    }

    /** The output of a SELECT that has one, and no other clause. */
    public static Optional<Target> onlyOutput(ParsedStatement statement) {
        Node node = statement.node();
        List<Node> targets = node.children("targetList");
        if (!statement.is(StatementKind.SELECT)
                || targets.size() != 1
                || !Set.of("targetList", "limitOption", "op")
                        .containsAll(node.fields().keySet())) {
            return Optional.empty();
        }
        Node only = targets.getFirst();
        return Optional.of(new Target(ExpressionBuilder.expr(only.child("val")), only.optionalText("name")));
    }

    /** The offset in the source of the first definition in its WITH clause. */
    public static Optional<Integer> firstDefinition(ParsedStatement statement) {
        return statement.node().children("withClause").stream()
                .map(with -> with.children("ctes").getFirst().location())
                .findFirst();
    }
}
