package dev.blindfold.values.error;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * An error for the client, as the fields of an ErrorResponse. Its text may quote the client's own input, so it goes
 * to that client and never to a log.
 */
public final class SqlException extends RuntimeException {
    public static final char STATE = 'C';
    public static final char MESSAGE = 'M';
    public static final char DETAIL = 'D';
    public static final char HINT = 'H';
    public static final char POSITION = 'P';

    private final Map<Character, String> fields;

    public SqlException(String state, String message) {
        this(Map.of(STATE, state, MESSAGE, message));
    }

    /** From fields keyed by their protocol codes. */
    public SqlException(Map<Character, String> fields) {
        super(fields.get(MESSAGE));
        this.fields = Collections.unmodifiableMap(new TreeMap<>(fields));
    }

    /** The proxy cannot keep its promise for this statement; the hint says what would allow it. */
    public static SqlException refusal(String message, String hint) {
        return new SqlException(SqlState.FEATURE_NOT_SUPPORTED, message).with(HINT, hint);
    }

    /** A stored value failed authentication. Says which column, and nothing else. */
    public static SqlException corrupted(String column) {
        return new SqlException(SqlState.DATA_CORRUPTED, "a value of column " + column + " failed authentication");
    }

    /** For a statement that the proxy's heap could not hold while planning it. */
    public static SqlException tooLarge() {
        return new SqlException(SqlState.PROGRAM_LIMIT_EXCEEDED, "statement is too large for the proxy's memory")
                .with(HINT, "Split it, pass the values as an array or by COPY, or give the proxy a larger heap.");
    }

    public String state() {
        return fields.getOrDefault(STATE, SqlState.INTERNAL_ERROR);
    }

    public String text() {
        return fields.getOrDefault(MESSAGE, "");
    }

    public Map<Character, String> fields() {
        return fields;
    }

    /** A copy with one field set, or removed when the value is null. */
    public SqlException with(char field, @Nullable String value) {
        Map<Character, String> changed = new TreeMap<>(fields);
        changed.compute(field, (_, _) -> value);
        return new SqlException(changed);
    }
}
