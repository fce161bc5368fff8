package dev.blindfold.server.execute;

import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.print.Printed;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Makes an error about a rewritten statement speak of the client's own: its positions, and no ciphertext. */
public final class RewrittenErrors {
    private static final String HIDDEN = "<encrypted>";

    /** Any cell is longer than this; PostgreSQL cuts long values short with dots. */
    private static final Pattern CIPHERTEXT =
            Pattern.compile("\\{[\"\\\\]+x[^}]*?(}|\\.\\.\\.)|\\\\+x[0-9a-f]{24,}(\\.\\.\\.)?");

    private RewrittenErrors() {}

    public static SqlException explain(SqlException error, Printed statement, ParsedStatement source) {
        String position = error.fields().get(SqlException.POSITION);
        int origin = position == null ? -1 : statement.origin(Integer.parseInt(position));
        SqlException explained = error.with(
                        SqlException.POSITION, origin < 0 ? null : Integer.toString(source.position(origin)))
                .with(
                        SqlException.DETAIL,
                        Lists.ifPresent(error.fields().get(SqlException.DETAIL), RewrittenErrors::hideCiphertext));
        // A value that would fit an index in the clear may not as a cell.
        boolean indexEntry = error.state().equals(SqlState.PROGRAM_LIMIT_EXCEEDED)
                && error.text().startsWith("index row");
        return indexEntry
                ? explained.with(
                        SqlException.HINT,
                        "An indexed column labelled 'order' holds about 290 bytes of text; 'equality' holds about 2,600.")
                : explained;
    }

    public static String hideCiphertext(String text) {
        return CIPHERTEXT.matcher(text).replaceAll(HIDDEN);
    }

    static <T> T explaining(Printed statement, ParsedStatement source, Supplier<T> work) {
        try {
            return work.get();
        } catch (SqlException error) {
            throw explain(error, statement, source);
        }
    }
}
