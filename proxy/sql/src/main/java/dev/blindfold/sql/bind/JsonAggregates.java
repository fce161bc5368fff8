package dev.blindfold.sql.bind;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;

/** Turns JSON_ARRAYAGG and JSON_OBJECTAGG into the calls that PostgreSQL makes for them, so that planning has one kind of aggregate. */
final class JsonAggregates {
    private static final SqlType JSON = SqlType.of(114);
    private static final SqlType JSONB = SqlType.of(3802);

    private JsonAggregates() {}

    /** Its operands are bound already. */
    static Expr asCall(Expr.JsonAggregate aggregate, Typing typing) {
        List<Expr> arguments = new ArrayList<>(aggregate.call().arguments());
        if (aggregate.formatted()) {
            SqlType type = typing.of(arguments.getLast());
            if (Family.of(type) == Family.TEXT) {
                arguments.add(typing.cast(arguments.removeLast(), JSON));
            } else if (!type.is(JSON) && !type.is(JSONB)) {
                throw unsupported(aggregate, "FORMAT JSON on a value that is not text");
            }
        }
        SqlType result = aggregate.returning() != null
                ? typing.of(new Expr.Cast(Expr.Literal.NULL, aggregate.returning()))
                : Lists.map(arguments, typing::of).contains(JSONB) ? JSONB : JSON;
        String function = aggregate.call().function();
        Expr call = aggregate
                .call()
                .withArguments(arguments)
                .withName(List.of("pg_catalog", result.is(JSONB) ? function.replace("json", "jsonb") : function));
        if (result.is(JSON) || result.is(JSONB)) {
            return call;
        }
        if (!result.is(SqlType.TEXT)) {
            throw unsupported(aggregate, "a result that is not json, jsonb or text");
        }
        return typing.cast(call, result);
    }

    private static SqlException unsupported(Expr.JsonAggregate aggregate, String what) {
        return SqlException.refusal(
                aggregate.name() + " with " + what + " is not supported in a statement that uses an encrypted table",
                "Convert it with a cast.");
    }
}
