package dev.blindfold.server.trigger;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Turns a table's rows into values for a trigger, in which the encrypted columns are secret, and back. */
record TableRows(Context context, Relation table) {
    static Row bytesOf(@Nullable List<@Nullable Datum> row) {
        List<byte @Nullable []> values = new ArrayList<>();
        if (row != null) {
            row.forEach(value -> values.add(value == null ? null : value.bytes()));
        }
        return new Row(values);
    }

    Value.@Nullable Row read(@Nullable List<@Nullable Datum> row) {
        if (row == null) {
            return null;
        }
        List<Relation.Column> columns = table.columns();
        return Value.Row.of(
                Lists.map(columns, Relation.Column::name),
                Lists.generate(
                        columns.size(),
                        i -> context.routines()
                                .valueOf(row.get(i), columns.get(i).type())
                                .concealed(columns.get(i).encrypted())));
    }

    /** A row as a partition or a child has it, whose columns may be in another order. */
    Value.@Nullable Row as(Relation home, Value.@Nullable Row row) {
        if (row == null || home.oid() == table.oid()) {
            return row;
        }
        List<String> names = Lists.map(home.columns(), Relation.Column::name);
        if (names.size() != row.names().size()) {
            throw SqlException.refusal(
                    "the triggers of %s use encrypted columns, and a write to its parent %s does not see all of its row"
                            .formatted(home.name().name(), table.name().name()),
                    "Write to the child itself.");
        }
        return Value.Row.of(names, Lists.map(names, name -> field(row, name)));
    }

    static Value field(Value.Row row, String name) {
        return row.fields().get(row.names().indexOf(name));
    }

    static Value.Row with(Value.Row row, Map<String, Value> changed) {
        return row.with(Lists.map(row.names(), name -> changed.getOrDefault(name, field(row, name))));
    }

    /** Some columns of a row, in a form that can be compared. */
    List<@Nullable Datum> key(Value.Row row, List<String> columns) {
        List<@Nullable Datum> values = new ArrayList<>();
        columns.forEach(name -> values.add(context.routines()
                .datumOf(field(row, name), table.column(name).orElseThrow().type())));
        return values;
    }

    /** The row that a trigger has returned, which must have no secret in a plain column. */
    Value.Row checked(Value.Row row) {
        return Value.Row.of(Lists.map(table.columns(), Relation.Column::name), Lists.map(table.columns(), column -> {
            Value field = field(row, column.name());
            EncryptedColumn secret = field.secret();
            if (secret != null && column.encrypted() == null && !field.isNull() && table.isTable()) {
                throw Writes.intoPlainColumn(secret, table, column.name());
            }
            return field.concealed(column.encrypted());
        }));
    }

    /**
     * PostgreSQL applies domains to a row before its triggers see it. The write checks only the values that they leave.
     *
     * @param result null if they have dropped the row
     */
    void checkReplaced(Value.Row proposed, Value.@Nullable Row result, Predicate<String> isAssigned) {
        for (Relation.Column column : table.columns()) {
            if (column.domain() == 0 || !isAssigned.test(column.name())) {
                continue;
            }
            Value value = field(proposed, column.name());
            List<String> name = List.of(column.name());
            // A generated column has no value yet.
            boolean isGone =
                    result == null ? !value.isNull() : !key(proposed, name).equals(key(result, name));
            if (isGone) {
                context.routines().assign(value, SqlType.of(column.domain()));
            }
        }
    }

    List<@Nullable Datum> write(Value.Row row) {
        List<@Nullable Datum> values = new ArrayList<>();
        for (Value field : row.fields()) {
            values.add(context.routines()
                    .datumOf(field, table.columns().get(values.size()).type()));
        }
        return values;
    }
}
