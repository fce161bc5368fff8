package dev.blindfold.server.trigger;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a table's rows into values for a trigger, in which the encrypted columns are secret, and back. */
record TableRows(Context context, Relation table) {
    static Row bytesOf(List<@Nullable Datum> row) {
        List<byte @Nullable []> values = new ArrayList<>();
        row.forEach(value -> values.add(value == null ? null : value.bytes()));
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

    /** The row that a trigger has returned, which must have no secret in a plain column. */
    Value.Row checked(Value.Row row) {
        return row.with(Lists.generate(row.fields().size(), i -> {
            Relation.Column column = table.columns().get(i);
            Value field = row.fields().get(i);
            EncryptedColumn secret = field.secret();
            if (secret != null && column.encrypted() == null && !field.isNull() && table.isTable()) {
                throw Writes.intoPlainColumn(secret, table, column.name());
            }
            return field.concealed(column.encrypted());
        }));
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
