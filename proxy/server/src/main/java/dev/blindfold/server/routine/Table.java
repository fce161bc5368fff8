package dev.blindfold.server.routine;

import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.tree.Lists;
import java.util.List;

/**
 * What a statement has returned.
 *
 * @param shape a row of NULLs, with the names, types and secrecy of the columns
 * @param rows all, or as many as were wanted
 * @param count how many it returned or changed
 */
record Table(Value.Row shape, List<List<Value>> rows, String tag, long count) {
    static Table of(List<String> names, List<Value> values) {
        return new Table(Value.Row.of(names, Lists.map(values, Table::blank)), List.of(values), "SELECT 1", 1);
    }

    /** A NULL of the same type and secrecy. */
    static Value blank(Value value) {
        return switch (value) {
            case Value.Scalar it -> new Value.Scalar(it.type(), null, it.secret());
            case Value.Row it -> new Value.Row(it.type(), it.names(), Lists.map(it.fields(), Table::blank), true);
        };
    }

    Value.Row row(int index) {
        return shape.with(rows.get(index));
    }

    /** A row of NULLs if there is none. */
    Value.Row first() {
        return rows.isEmpty() ? shape.with(shape.fields()) : row(0);
    }
}
