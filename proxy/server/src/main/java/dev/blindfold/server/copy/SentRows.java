package dev.blindfold.server.copy;

import dev.blindfold.server.execute.RewrittenErrors;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Remembers the latest rows sent, so that the database's errors can name the client's lines and not the proxy's. */
final class SentRows {
    /** More than the sockets and the database can hold before an error comes back. */
    private static final long MOST_BYTES = 16 << 20;

    private static final int ROW_OVERHEAD = 64;
    private static final Pattern REST_OF_CONTEXT = Pattern.compile("(?s)(\\d{1,18})(.*)");
    private static final Pattern COLUMN = Pattern.compile(", column .*?(?=: |$)");

    /** The database quotes the line for these in every format but the binary one, which it may have been sent. */
    private static final Set<String> ROW_CONSTRAINTS = Set.of("23502", SqlState.CHECK_VIOLATION);

    private record Batch(List<InputRow> rows, long bytes) {}

    private final ErrorContext context;
    private final Deque<Batch> batches = new ArrayDeque<>();
    private long bytes;
    private long forgotten;

    SentRows(ErrorContext context) {
        this.context = context;
    }

    void clear() {
        batches.clear();
        bytes = 0;
        forgotten = 0;
    }

    void add(List<InputRow> rows, int sentBytes) {
        while (bytes > MOST_BYTES) {
            Batch oldest = batches.removeFirst();
            bytes -= oldest.bytes();
            forgotten += oldest.rows().size();
        }
        long held =
                rows.stream().mapToLong(row -> (long) row.size() + ROW_OVERHEAD).sum();
        batches.add(new Batch(rows, Math.max(held, sentBytes)));
        bytes += batches.getLast().bytes();
    }

    /** Rewrites the last line of the context. Lines before it, from a trigger, stay. */
    SqlException explain(SqlException original) {
        String detail = original.fields().get(SqlException.DETAIL);
        SqlException error =
                detail == null ? original : original.with(SqlException.DETAIL, RewrittenErrors.hideCiphertext(detail));
        String where = error.fields().getOrDefault(ErrorContext.FIELD, "");
        int at = where.indexOf(context.prefix());
        Matcher rest = REST_OF_CONTEXT.matcher(
                at < 0 ? "" : where.substring(at + context.prefix().length()));
        if (!rest.matches()) {
            // In another language, perhaps, and then its line number cannot be corrected.
            return where.contains("COPY") ? error.with(ErrorContext.FIELD, null) : error;
        }
        long index = Long.parseLong(rest.group(1)) - 1 - forgotten;
        Optional<InputRow> row = index < 0
                ? Optional.empty()
                : batches.stream()
                        .flatMap(batch -> batch.rows().stream())
                        .skip(index)
                        .findFirst();
        String told = row.map(found ->
                        where.substring(0, at) + context.prefix() + found.line() + detail(rest.group(2), found, error))
                .orElse(null);
        return error.with(ErrorContext.FIELD, told);
    }

    private static String detail(String original, InputRow row, SqlException error) {
        Matcher column = COLUMN.matcher(original);
        if (column.lookingAt()) {
            // Only a plain column's text is the client's own.
            return original.contains("\"\\x") ? column.group() : original;
        }
        return !original.isEmpty() || ROW_CONSTRAINTS.contains(error.state()) ? ErrorContext.quotedLine(row) : "";
    }
}
