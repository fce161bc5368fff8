package dev.blindfold.server.workload;

import de.siegmar.fastcsv.reader.CsvRecord;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.function.ObjLongConsumer;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The forms of PostgreSQL's log. Its statements are those of log_statement and log_min_duration_statement. */
enum ServerLog {
    JSON("^\\s*\\{.*\"error_severity\"\\s*:") {
        @Override
        void read(BufferedReader text, MatchResult sign, ObjLongConsumer<String> sink) throws IOException {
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
    /** A spreadsheet may have saved it, with another separator or other columns. */
    CSV("^\\W*\\d[^'\\r\\n]*([,;\\t]) *\"?(?:LOG|ERROR|FATAL|WARNING)\"?\\1 *\"?\\w{0,5}\"?\\1") {
        @Override
        void read(BufferedReader text, MatchResult sign, ObjLongConsumer<String> sink) {
            for (CsvRecord row : Export.records(text, sign.group(1).charAt(0))) {
                row.getFields().stream()
                        .filter(field -> STATEMENT.matcher(field).lookingAt())
                        .findFirst()
                        .ifPresent(message -> take(message, row.getStartingLineNumber(), sink));
            }
        }
    },
    /** Whatever log_line_prefix is. */
    STDERR("^(?!\\s*--)[^'\\r\\n]*?(?<![A-Za-z])LOG:\\s") {
        private static final Pattern ENTRY = Pattern.compile(
                "(?!\\t)[^']*?(?<![A-Za-z])(LOG|ERROR|FATAL|PANIC|WARNING|NOTICE|INFO|DEBUG\\d?|DETAIL|HINT|CONTEXT|QUERY|STATEMENT|LOCATION):\\s");

        @Override
        void read(BufferedReader text, MatchResult sign, ObjLongConsumer<String> sink) throws IOException {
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
    static final Pattern STATEMENT =
            Pattern.compile("\\s*(?:\\w{5}:\\s+)?(?:duration:\\s+\\S+\\s+ms\\s+)?(?:statement|execute\\s[^:]*):\\s");

    private final Pattern sign;

    ServerLog(String sign) {
        this.sign = Pattern.compile(sign, Pattern.MULTILINE);
    }

    /** Reads the text if its head is that of a log, and says whether it was. */
    static boolean read(String head, BufferedReader text, ObjLongConsumer<String> sink) throws IOException {
        for (ServerLog form : values()) {
            Matcher found = form.sign.matcher(head);
            if (found.find()) {
                form.read(text, found, sink);
                return true;
            }
        }
        return false;
    }

    /** Gives the sink each statement, with the number of its line. */
    abstract void read(BufferedReader text, MatchResult sign, ObjLongConsumer<String> sink) throws IOException;

    static void take(String message, long line, ObjLongConsumer<String> sink) {
        Matcher start = STATEMENT.matcher(message);
        if (start.lookingAt()) {
            SqlScript.split(message.substring(start.end()), (sql, _) -> sink.accept(sql, line));
        }
    }
}
