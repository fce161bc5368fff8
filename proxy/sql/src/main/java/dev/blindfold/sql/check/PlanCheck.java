package dev.blindfold.sql.check;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;

/** Confirms that the database will read the planned tree, and that the tree holds no secret. */
public final class PlanCheck {
    private PlanCheck() {}

    public static void verify(Plan.Direct plan, Secrets secrets) {
        Statement reparsed;
        try {
            reparsed = StatementBuilder.statement(
                    ParsedStatement.parse(plan.text().sql()).node());
        } catch (SqlException e) {
            throw e.state().equals(SqlState.PROGRAM_LIMIT_EXCEEDED) ? e : failure("its SQL does not parse");
        }
        if (!reparsed.equals(plan.tree())) {
            throw failure("its SQL does not read back as planned");
        }
        for (Expr expr : Trees.inventory(plan.tree()).expressions()) {
            Expr sent = expr instanceof Expr.Param(int index, Position at)
                            && plan.slots().get(index) instanceof Slot.Plain(int parameter)
                    ? new Expr.Param(parameter, at)
                    : expr instanceof Expr.Literal || expr instanceof Expr.Call ? expr : null;
            EncryptedColumn column = sent == null ? null : secrets.reason(sent);
            if (column != null) {
                throw failure("it would send a value for encrypted column " + column.name() + " in the clear");
            }
        }
    }

    private static SqlException failure(String why) {
        return SqlException.refusal(
                "the rewritten statement failed its check: " + why,
                "Nothing was sent. This is a defect in Blindfold; another way of writing the statement may avoid it.");
    }
}
