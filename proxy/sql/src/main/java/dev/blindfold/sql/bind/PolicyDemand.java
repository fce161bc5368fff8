package dev.blindfold.sql.bind;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A policy that an existing row has to pass before an upsert or a MERGE changes it. It is tested before the new values are
 * computed, whose errors could quote a hidden row. SQL can raise only by a failing cast, so that error is put right here.
 */
public final class PolicyDemand {
    private static final String VIOLATION = " row violates row-level security policy (USING expression) for table \"";
    private static final Pattern RAISED = Pattern.compile("bf\\$<(.*)>bf\\$", Pattern.DOTALL);

    private PolicyDemand() {}

    /** True, or an error. The row is what PostgreSQL's message calls it. */
    static Expr of(Expr condition, String row, String table) {
        Expr failure = Expr.Literal.string("bf$<" + row + VIOLATION + table + "\">bf$");
        return new Expr.Cast(
                Expr.Form.of(
                        Syntax.CASE,
                        condition,
                        new Expr.Cast(Expr.Literal.string("true"), TypeName.builtin("text")),
                        failure),
                TypeName.builtin("bool"));
    }

    public static SqlException explained(SqlException error) {
        Matcher raised = RAISED.matcher(error.text());
        return raised.find() ? new SqlException(SqlState.INSUFFICIENT_PRIVILEGE, raised.group(1)) : error;
    }
}
