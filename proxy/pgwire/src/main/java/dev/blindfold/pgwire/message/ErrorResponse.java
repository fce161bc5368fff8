package dev.blindfold.pgwire.message;

import dev.blindfold.values.error.SqlException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** ErrorResponse, and NoticeResponse, which has the same fields. */
public final class ErrorResponse {
    private static final char SEVERITY = 'S';
    private static final char SEVERITY_CODE = 'V';

    private ErrorResponse() {}

    public static SqlException read(Message message) {
        Map<Character, String> fields = new HashMap<>();
        for (int code = message.int8(); code != 0; code = message.int8()) {
            fields.put((char) code, message.string());
        }
        return new SqlException(fields);
    }

    /** The same error, as the last word of a connection. */
    public static SqlException fatal(SqlException error) {
        return error.with(SEVERITY, "FATAL").with(SEVERITY_CODE, "FATAL");
    }

    /** The same error, for a session that goes on although one of its connections has ended. */
    public static SqlException survivable(SqlException error) {
        return error.with(SEVERITY, "ERROR").with(SEVERITY_CODE, "ERROR");
    }

    public static boolean isFatal(SqlException error) {
        String severity = error.fields().get(SEVERITY_CODE);
        return "FATAL".equals(severity) || "PANIC".equals(severity);
    }

    /** The proxy's own errors have no severity until they are sent. */
    public static boolean isFromDatabase(SqlException error) {
        return error.fields().containsKey(SEVERITY);
    }

    public static void write(MessageWriter out, SqlException error) {
        write(out, 'E', "ERROR", error);
    }

    public static void writeNotice(MessageWriter out, String severity, SqlException notice) {
        write(out, 'N', severity, notice);
    }

    private static void write(MessageWriter out, char type, String severity, SqlException error) {
        Map<Character, String> fields = new LinkedHashMap<>();
        fields.put(SEVERITY, severity);
        fields.put(SEVERITY_CODE, severity);
        fields.putAll(error.fields());
        out.begin(type);
        fields.forEach((code, text) -> out.int8(code).string(text.replace('\0', ' ')));
        out.int8(0).end();
    }
}
