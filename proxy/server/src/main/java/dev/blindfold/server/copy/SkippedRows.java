package dev.blindfold.server.copy;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.execute.Budget;
import dev.blindfold.server.execute.Context;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;

/** Counts the rows that ON_ERROR leaves out. Nothing may be written to the client while the data flows, so its notices wait. */
final class SkippedRows {
    /** A row with a field that its type does not accept. The field is as an error would quote it. */
    record Skip(long line, String column, String field) {}

    private static final String CAUSE = "due to data type incompatibility";
    private static final String NO_ERROR = "00000";

    private final CopyOptions.Tolerance tolerance;
    private final ErrorContext errors;
    private final List<String> notices = new ArrayList<>();
    private final Budget budget = new Budget(Long.MAX_VALUE);
    private long count;

    SkippedRows(CopyOptions.Tolerance tolerance, ErrorContext errors) {
        this.tolerance = tolerance;
        this.errors = errors;
    }

    /** Returns whether that is still within REJECT_LIMIT. */
    boolean add(Skip skip) {
        if (tolerance.verbosity() == CopyOptions.Verbosity.VERBOSE) {
            notices.add("skipping row %s at line %d for column \"%s\"%s"
                    .formatted(CAUSE, skip.line(), skip.column(), skip.field()));
            budget.count(Row.ofText(notices.getLast()));
        }
        return ++count <= tolerance.mostSkipped();
    }

    SqlException tooMany(Skip last) {
        return new SqlException(
                        SqlState.INVALID_TEXT_REPRESENTATION,
                        "skipped more than REJECT_LIMIT (" + tolerance.mostSkipped() + ") rows " + CAUSE)
                .with(ErrorContext.FIELD, errors.prefix() + last.line() + ", column " + last.column() + last.field());
    }

    void report(Context context, boolean completed) {
        for (String notice : notices) {
            context.notice(
                    "NOTICE", new SqlException(NO_ERROR, notice).with(ErrorContext.FIELD, "COPY " + errors.table()));
        }
        if (completed && count > 0 && tolerance.verbosity() != CopyOptions.Verbosity.SILENT) {
            context.notice(
                    "NOTICE",
                    new SqlException(NO_ERROR, count + (count == 1 ? " row was" : " rows were") + " skipped " + CAUSE));
        }
    }

    /** Throws at the first that is one too many. */
    void addAll(List<Skip> skips) {
        for (Skip skip : skips) {
            if (!add(skip)) {
                throw tooMany(skip);
            }
        }
    }
}
