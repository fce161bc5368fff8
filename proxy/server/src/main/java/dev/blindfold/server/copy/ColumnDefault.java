package dev.blindfold.server.copy;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Planning;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Spellings;
import dev.blindfold.values.Datum;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The value of an encrypted column that a row of a COPY leaves out.
 *
 * @param varies whether it is computed for each row, which only the session's thread may do
 */
record ColumnDefault(Supplier<@Nullable Datum> value, boolean varies) {
    private static final String VOLATILE = """
            SELECT FROM pg_catalog.pg_proc
            WHERE proname OPERATOR(pg_catalog.=) $1 AND provolatile OPERATOR(pg_catalog.=) 'v'""";

    /** A default that is the same for the whole statement, such as {@code now()}, is computed at once, and once. */
    static ColumnDefault of(Context context, ParsedStatement statement, EncryptedColumn column) {
        String sql = column.appliedDefault();
        if (sql == null) {
            return new ColumnDefault(() -> null, false);
        }
        Supplier<@Nullable Datum> each =
                new Planning(context, statement).constant(ExpressionBuilder.parse(sql), column.type(), column);
        if (varies(column, context.database())) {
            return new ColumnDefault(each, true);
        }
        Datum once = each.get();
        return new ColumnDefault(() -> once, false);
    }

    static boolean varies(EncryptedColumn column, SqlChannel database) {
        String sql = column.appliedDefault();
        if (sql == null) {
            return false;
        }
        return Spellings.functions(ParsedStatement.parse("SELECT " + sql)).stream()
                .map(Name::name)
                .anyMatch(name -> !database.query(VOLATILE, name).isEmpty());
    }
}
