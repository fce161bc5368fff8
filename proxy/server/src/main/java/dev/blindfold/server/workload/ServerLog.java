package dev.blindfold.server.workload;

import de.siegmar.fastcsv.reader.CsvRecord;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.Optional;
import java.util.function.ObjLongConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The forms of PostgreSQL's log. Its statements are those of log_statement and log_min_duration_statement. */
enum ServerLog {
    JSON("^\\s*\\{.*\"error_severity\"\\s*:") {
        @Override
        void read(BufferedReader text, ObjLongConsumer<String> sink) throws IOException {
            long number = 0;
            for (String line = text.readLine(); line != null; line = text.readLine()) {
                number++;
                try {
                    JsonNode entry = JsonMapper.shared().readTree(line);
                    take(entry.path("message").asString(""), number, sink);
                } catch (JacksonException _) {
                    // A line that was cut is counted with the statements that cannot be read.
                    if (line.contains("\"message\"")) {
                        sink.accept(line, number);
                    }
                }
            }
        }
    },
    CSV(
            "^\"?\\d{4}-\\d\\d-\\d\\d[ T]\\d\\d:\\d\\d:[^,\\r\\n]*,.*,\\s*\"?(LOG|ERROR|FATAL|WARNING)\"?,\\s*\"?\\w{1,5}\"?,") {
        private static final int MESSAGE_FIELD = 13;

        @Override
        void read(BufferedReader text, ObjLongConsumer<String> sink) {
            for (CsvRecord row : Export.records(text, ',')) {
                if (row.getFieldCount() > MESSAGE_FIELD) {
                    take(row.getField(MESSAGE_FIELD), row.getStartingLineNumber(), sink);
                }
            }
        }
    },
    /** Whatever log_line_prefix is. */
    STDERR("^(?!\\s*--)[^'\\r\\n]*?(?<![A-Za-z])LOG:\\s") {
        private static final Pattern ENTRY = Pattern.compile(
                "(?!\\t)[^']*?(?<![A-Za-z])(LOG|ERROR|FATAL|PANIC|WARNING|NOTICE|INFO|DEBUG\\d?|DETAIL|HINT|CONTEXT|QUERY|STATEMENT|LOCATION):\\s");

        @Override
        void read(BufferedReader text, ObjLongConsumer<String> sink) throws IOException {
            StringBuilder message = new StringBuilder();
            long number = 0;
            long start = 0;
            for (String line = text.readLine(); line != null; line = text.readLine()) {
                number++;
                Matcher entry = ENTRY.matcher(line);
                if (entry.lookingAt()) {
                    take(message.toString(), start, sink);
                    message.setLength(0);
                    message.append(entry.group(1).equals("LOG") ? line.substring(entry.end()) : "");
                    start = number;
                } else if (!message.isEmpty()) {
                    message.append('\n').append(line);
                }
            }
            take(message.toString(), start, sink);
        }
    };

    /** A verbose log has the SQLSTATE first. Lines on parsing and binding repeat what is then executed. */
    private static final Pattern STATEMENT =
            Pattern.compile("\\s*(?:\\w{5}:\\s+)?(?:duration:\\s+\\S+\\s+ms\\s+)?(?:statement|execute\\s[^:]*):\\s");

    private final Pattern sign;

    ServerLog(String sign) {
        this.sign = Pattern.compile(sign, Pattern.MULTILINE);
    }

    static Optional<ServerLog> formOf(String head) {
        return Stream.of(values()).filter(it -> it.sign.matcher(head).find()).findFirst();
    }

    /** Gives the sink each statement, with the number of its line. */
    abstract void read(BufferedReader text, ObjLongConsumer<String> sink) throws IOException;

    static void take(String message, long line, ObjLongConsumer<String> sink) {
        Matcher start = STATEMENT.matcher(message);
        if (start.lookingAt()) {
            SqlScript.split(message.substring(start.end()), (sql, _) -> sink.accept(sql, line));
        }
    }
}
