package dev.blindfold.server.execute;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.plan.Literals;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.Datum;
import dev.blindfold.values.error.SqlException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a statement's literals as it is planned, so that a bad one fails at Parse and a later SET changes none. */
final class LiteralReader {
    private final Context context;
    private final ParsedStatement source;

    LiteralReader(Context context, ParsedStatement source) {
        this.context = context;
        this.source = source;
    }

    Planned read(Statement statement, Planned planned) {
        List<Expr.Literal> written = Trees.inventory(statement).expressions().stream()
                .filter(Expr.Literal.class::isInstance)
                .map(Expr.Literal.class::cast)
                .toList();
        if (written.isEmpty()) {
            return planned;
        }
        Map<Source.Text, Datum> values = new HashMap<>();
        for (Source.Text literal : Literals.in(planned.plan())) {
            try {
                values.put(literal, context.values().parse(literal.text().getBytes(UTF_8), literal.type()));
            } catch (SqlException e) {
                throw e.with(SqlException.POSITION, position(literal, written));
            }
        }
        return planned.with(new Literals(context.settings(), values));
    }

    private @Nullable String position(Source.Text literal, List<Expr.Literal> written) {
        return written.stream()
                .filter(each -> each.text().equals(literal.text()) && each.at().offset() >= 0)
                .map(each -> each.at().offset())
                .min(Integer::compare)
                .map(offset -> Integer.toString(source.position(offset)))
                .orElse(null);
    }
}
