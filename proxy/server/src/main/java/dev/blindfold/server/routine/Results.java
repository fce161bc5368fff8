package dev.blindfold.server.routine;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.execute.Budget;
import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What one call returns, checked against the routine's result type as it is added. */
final class Results {
    private static final String WRONG_RECORD = "returned record type does not match expected record type";
    private static final int BYTES_PER_VALUE = 48;

    private final Conversions conversions;
    private final Code code;
    private final List<Value> values = new ArrayList<>();
    private final Budget budget = new Budget(Long.MAX_VALUE);
    private Value shape;

    /** The shape is a NULL of the type, with the fields that the caller expects if it is a record. */
    Results(Conversions conversions, Code code, Value shape) {
        this.conversions = conversions;
        this.code = code;
        this.shape = shape;
    }

    /** A NULL that is as secret as the queries that have given rows, or would have. */
    Value shape() {
        return shape;
    }

    /** One, unless the routine returns a set. */
    List<Value> values() {
        return values;
    }

    /** The value of an expression. */
    void add(Value value) {
        if (!(shape instanceof Value.Row expected)) {
            keep(conversions.assign(value, code.result()));
        } else if (value instanceof Value.Row row) {
            keep(row.isNull() && !expected.names().isEmpty() ? expected : matched(row, expected, WRONG_RECORD));
        } else if (value.isNull()) {
            keep(expected);
        } else {
            throw new SqlException(
                    SqlState.DATATYPE_MISMATCH,
                    "cannot return non-composite value from function returning composite type");
        }
    }

    /** The rows of a query. An SQL function's are converted, where those of RETURN QUERY must match. */
    void addAll(Table table) {
        Value secrecy = rowAsValue(table.shape());
        shape = secrecy instanceof Value.Row row
                        && shape instanceof Value.Row own
                        && row.fields().size() == own.fields().size()
                ? new Value.Row(
                        own.type(),
                        own.names(),
                        Lists.generate(
                                row.fields().size(),
                                i -> own.fields()
                                        .get(i)
                                        .concealed(row.fields().get(i).secret())),
                        true)
                : shape.concealed(secrecy.secret());
        IntStream.range(0, table.rows().size()).forEach(i -> keep(rowAsValue(table.row(i))));
    }

    private Value rowAsValue(Value.Row row) {
        String mismatch = "structure of query does not match function result type";
        if (!(shape instanceof Value.Row expected)) {
            return matched(row, Value.Row.of(List.of(""), List.of(shape)), mismatch)
                    .fields()
                    .getFirst();
        }
        boolean isWhole = code.language().equals("sql")
                && code.kind() != 'p'
                && row.fields().size() == 1
                && row.fields().getFirst() instanceof Value.Row
                && !(expected.fields().size() == 1 && expected.fields().getFirst() instanceof Value.Row);
        Value.Row given = isWhole ? (Value.Row) row.fields().getFirst() : row;
        return given.isNull() ? Table.blank(expected) : matched(given, expected, mismatch);
    }

    private Value.Row matched(Value.Row row, Value.Row expected, String mismatch) {
        if (expected.names().isEmpty()) {
            return row;
        }
        boolean isSql = code.language().equals("sql");
        if (row.fields().size() != expected.fields().size()) {
            throw isSql
                    ? new SqlException("42P13", "return type mismatch in function declared to return record")
                    : new SqlException(SqlState.DATATYPE_MISMATCH, mismatch)
                            .with(
                                    SqlException.DETAIL,
                                    "Number of returned columns (%d) does not match expected column count (%d)."
                                            .formatted(
                                                    row.fields().size(),
                                                    expected.fields().size()));
        }
        for (int i = 0; i < row.fields().size() && !isSql; i++) {
            SqlType type = row.fields().get(i).type();
            SqlType wanted = expected.fields().get(i).type();
            if (!type.is(wanted) && Value.Scalar.isBinary(type) && Value.Scalar.isBinary(wanted)) {
                throw new SqlException(SqlState.DATATYPE_MISMATCH, mismatch)
                        .with(
                                SqlException.DETAIL,
                                "Returned type %s does not match expected type %s in column %d."
                                        .formatted(
                                                BuiltinTypes.displayName(type),
                                                BuiltinTypes.displayName(wanted),
                                                i + 1));
            }
        }
        return conversions.fit(row, expected);
    }

    private void keep(Value value) {
        if (code.returnsSet()) {
            List<byte @Nullable []> held = new ArrayList<>(List.of(new byte[BYTES_PER_VALUE]));
            for (Value field : value instanceof Value.Row row ? row.fields() : List.of(value)) {
                held.add(field instanceof Value.Scalar it ? it.bytes() : null);
            }
            budget.count(new Row(held));
        }
        values.add(value);
    }
}
