package dev.blindfold.server.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.error.SqlException;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The CONTEXT of an error in COPY's data, as PostgreSQL words it. */
record ErrorContext(String table) {
    static final char FIELD = 'W';

    private static final int MOST_QUOTED_BYTES = 100;

    SqlException atLine(SqlException error, long line) {
        return error.with(FIELD, prefix() + line);
    }

    /** For a later error, which keeps the context that it has, such as a trigger's. It does not hold on to the row. */
    UnaryOperator<SqlException> around(InputRow row) {
        long line = row.line();
        String text = quotedLine(row);
        return error -> {
            String inner = error.fields().get(FIELD);
            return error.with(FIELD, (inner == null ? "" : inner + "\n") + prefix() + line + text);
        };
    }

    SqlException inRow(SqlException error, InputRow row) {
        return error.with(FIELD, prefix() + row.line() + quotedLine(row));
    }

    /** A binary value has no text. */
    SqlException inColumn(SqlException error, long line, String column, byte @Nullable [] text) {
        return error.with(FIELD, prefix() + line + ", column " + column + (text == null ? "" : quoted(text)));
    }

    String prefix() {
        return "COPY " + table + ", line ";
    }

    static String quotedLine(InputRow row) {
        return row instanceof InputRow.Line line ? quoted(line.text()) : "";
    }

    static String quoted(byte[] text) {
        int end = Math.min(text.length, MOST_QUOTED_BYTES);
        while (end > 0 && end < text.length && (text[end] & 0xc0) == 0x80) {
            end--;
        }
        return ": \"" + new String(text, 0, end, UTF_8) + (end < text.length ? "...\"" : "\"");
    }
}
