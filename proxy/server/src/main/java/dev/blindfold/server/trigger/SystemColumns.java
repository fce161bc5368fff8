package dev.blindfold.server.trigger;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Trigger;
import dev.blindfold.values.Datum;
import dev.blindfold.values.SqlType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The system columns of OLD, which history triggers read to see whether the transaction has written the row itself. */
final class SystemColumns {
    private static final Pattern USE = Pattern.compile("(?i)\\bold\\s*\\.\\s*(xmin|ctid|tableoid)\\b");
    private static final List<String> NAMES = List.of("xmin", "ctid", "tableoid");
    private static final List<SqlType> TYPES = List.of(SqlType.of(28), SqlType.TID, SqlType.OID);

    private SystemColumns() {}

    static boolean areUsedBy(Trigger trigger) {
        return USE.matcher(trigger.function().body()).find();
    }

    /** For a row that is locked, and yet to be written. Empty if its address is not known. */
    static Map<String, Value> of(Context context, Relation home, @Nullable Datum tuple) {
        Map<String, Value> values = new HashMap<>();
        if (tuple != null) {
            String sql = "SELECT %s FROM ONLY %s WHERE ctid OPERATOR(pg_catalog.=) $1"
                    .formatted(String.join(", ", NAMES), home.name().sql());
            for (Row row : context.database().query(new Request(sql, List.of(Parameter.of(tuple)), Formats.BINARY))) {
                for (int i = 0; i < NAMES.size(); i++) {
                    Datum value = new Datum(TYPES.get(i), requireNonNull(row.raw(i)));
                    values.put(NAMES.get(i), context.routines().valueOf(value, value.type()));
                }
            }
        }
        return values;
    }
}
