package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.sql.command.Declaration;
import dev.blindfold.sql.command.Motion;
import dev.blindfold.sql.plan.Formula;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Description;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Reads an open cursor over encrypted tables. */
sealed interface CursorReader extends AutoCloseable permits RemoteCursor, FinishedCursor {
    /**
     * Runs a FETCH or MOVE, and returns its tag.
     *
     * @param formats for all the query's outputs
     */
    String move(String sql, Motion motion, Formats formats, Consumer<Row> sink);

    /** The last outputs, this many, of the row that it is on. They are text, and empty for NULL. */
    Optional<List<String>> current(int count);

    /** The error of this cursor's that the database's stands for, if it does. */
    default Optional<SqlException> meaningOf(SqlException error) {
        return Optional.empty();
    }

    @Override
    default void close() {}

    /** Declares a cursor. */
    static CursorReader open(
            ClientState state,
            Execution execution,
            Plan plan,
            List<Description.Field> fields,
            Declaration declaration,
            int addresses) {
        // Past its transaction, nothing would keep a spliced value's pages from being swept,
        // and the commit is to fail if a row does.
        if (plan instanceof Plan.Direct direct
                && !(declaration.isHeld() && (direct.readsPages() || computes(direct, fields)))) {
            state.database()
                    .run(
                            execution.request(
                                    declaration.head()
                                            + (declaration.isHeld()
                                                    ? lasting(direct)
                                                    : direct.text().sql()),
                                    execution.parameters(direct),
                                    Formats.TEXT),
                            _ -> {});
            return new RemoteCursor(execution, direct, addresses);
        }
        return FinishedCursor.open(state, execution, plan, fields, declaration);
    }

    /** A cell's type is its column's own domain, which may be dropped while the cursor is held. */
    private static String lasting(Plan.Direct plan) {
        List<String> names = Lists.generate(plan.width(), i -> "c" + i);
        List<String> values = new ArrayList<>(names);
        plan.outputs().stream().flatMap(Optional::stream).forEach(output -> castCells(output, values));
        return values.equals(names)
                ? plan.text().sql()
                : "SELECT %s FROM (%s) AS held (%s)"
                        .formatted(String.join(", ", values), plan.text().sql(), String.join(", ", names));
    }

    private static void castCells(Formula<Integer> formula, List<String> values) {
        String type = switch (formula.operation()) {
            case Formula.Decrypt _, Formula.Slice _ -> "pg_catalog.bytea";
            case Formula.Addends _ -> "pg_catalog.bytea[]";
            default -> null;
        };
        if (type != null) {
            int column = formula.inputs().getFirst();
            values.set(column, "c" + column + "::" + type);
        }
        formula.operands().forEach(operand -> castCells(operand, values));
    }

    private static boolean computes(Plan.Direct plan, List<Description.Field> fields) {
        return fields.stream().allMatch(field -> BuiltinTypes.isPortable(field.type()))
                && plan.outputs().stream()
                        .flatMap(Optional::stream)
                        .anyMatch(it -> it.uses(Formula.Arithmetic.class::isInstance));
    }
}
