package dev.blindfold.server.workload;

import static java.util.Objects.requireNonNullElse;

import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import java.io.BufferedReader;
import java.io.Reader;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.ObjLongConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A table of statements as CSV, such as an export of pg_stat_statements.
 *
 * @param header the number of the line that names the columns
 * @param column the place of the one named query
 */
record Export(char separator, int header, int column) {
    private static final int MOST_TITLE_LINES = 5;
    private static final Pattern NAMES = Pattern.compile("(?: *\"?\\w*\"? *(?:([,;\t|])|$))++");

    static Optional<Export> formOf(String head) {
        List<String> lines = head.lines().limit(MOST_TITLE_LINES).toList();
        for (int index = 0; index < lines.size(); index++) {
            Matcher names = NAMES.matcher(lines.get(index));
            if (names.matches()) {
                String separator = requireNonNullElse(names.group(1), ",");
                int column = Stream.of(lines.get(index).split(Pattern.quote(separator), -1))
                        .map(name -> name.replace("\"", "").strip().toLowerCase(Locale.ROOT))
                        .toList()
                        .indexOf("query");
                if (column >= 0) {
                    return Optional.of(new Export(separator.charAt(0), index + 1, column));
                }
            } else if (SqlScript.startsStatement(lines.get(index))) {
                break;
            }
        }
        return Optional.empty();
    }

    /** Lenient, since a log may have been cut anywhere. */
    static CsvReader<CsvRecord> records(Reader text, char separator) {
        return CsvReader.builder()
                .fieldSeparator(separator)
                .allowExtraFields(true)
                .allowMissingFields(true)
                .trimWhitespacesAroundQuotes(true)
                .ofCsvRecord(text);
    }

    void read(BufferedReader text, ObjLongConsumer<String> sink) {
        for (CsvRecord row : records(text, separator)) {
            if (row.getStartingLineNumber() > header
                    && row.getFieldCount() > column
                    && !row.getField(0).startsWith("```")) {
                sink.accept(row.getField(column), row.getStartingLineNumber());
            }
        }
    }
}
