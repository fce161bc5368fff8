package dev.blindfold.server.table;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.secrecy.Clock;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Optional;

/**
 * Refuses a check that the proxy could not enforce as PostgreSQL does. PostgreSQL tests it again whenever any column of
 * the row is updated, and the proxy only when its own is. That comes to the same if a value that passed once always will.
 */
final class CheckText {
    private CheckText() {}

    static void requireEnforceable(SchemaWork work, TableColumn column, EncryptedColumn.Check check) {
        Expr parsed = ExpressionBuilder.parse(check.sql());
        for (Expr part : Trees.inventory(parsed).expressions()) {
            if (!Clock.isReading(part)) {
                stateIn(work, part).ifPresent(what -> {
                    throw SqlException.refusal(
                            "check %s of encrypted column %s cannot use %s".formatted(check.name(), column, what),
                            "The proxy evaluates it apart from the session and the database. Test this in the application.");
                });
            }
        }
        if (!Clock.staysTrue(parsed)) {
            throw SqlException.refusal(
                    "check %s of encrypted column %s could become false as time passes".formatted(check.name(), column),
                    "The time can only be an upper bound, as in born <= current_date. Test this in the application.");
        }
    }

    /** The name of a node whose result depends on more than its operands. */
    private static Optional<String> stateIn(SchemaWork work, Expr part) {
        return switch (part) {
            case Expr.Keyword it -> Optional.of(it.word());
            case Expr.Cast it -> Optional.of(it.type().names().getLast()).filter(type -> type.matches("reg.*|aclitem"));
            case Expr.Call it -> Optional.of(it.function() + "()").filter(_ -> !isPure(work, it));
            default -> Optional.empty();
        };
    }

    private static boolean isPure(SchemaWork work, Expr.Call call) {
        // PostgreSQL printed the name for a search path that is not the client's, with a schema if it is a user's.
        Expr.Call builtin = call.name().size() == 1 ? call.withName(List.of("pg_catalog", call.function())) : call;
        Effects effects = new Effects(work.context().catalog());
        return !effects.needsDatabase(builtin) && !effects.isVolatile(Trees.inventory(builtin));
    }
}
