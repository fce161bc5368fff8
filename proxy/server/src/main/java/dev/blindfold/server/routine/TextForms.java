package dev.blindfold.server.routine;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The text format of rows, and of strings in JSON. */
final class TextForms {
    private TextForms() {}

    static String row(List<@Nullable String> fields) {
        StringJoiner text = new StringJoiner(",", "(", ")");
        for (String field : fields) {
            boolean quoted = field != null
                    && (field.isEmpty() || field.chars().anyMatch(c -> "\"\\(), \t\n\r\f\u000b".indexOf(c) >= 0));
            text.add(
                    field == null
                            ? ""
                            : quoted ? '"' + field.replace("\\", "\\\\").replace("\"", "\"\"") + '"' : field);
        }
        return text.toString();
    }

    static List<@Nullable String> fields(String written, int count) {
        String text = written.strip();
        List<@Nullable String> fields = new ArrayList<>();
        int at = text.startsWith("(") ? 1 : text.length();
        while (at < text.length() && fields.size() < Math.max(1, count)) {
            int start = at;
            StringBuilder field = new StringBuilder();
            for (boolean quoted = false; at < text.length() && (quoted || ",)".indexOf(text.charAt(at)) < 0); at++) {
                char character = text.charAt(at);
                if (at + 1 < text.length() && (character == '\\' || (quoted && text.startsWith("\"\"", at)))) {
                    field.append(text.charAt(++at));
                } else if (character == '"') {
                    quoted = !quoted;
                } else {
                    field.append(character);
                }
            }
            fields.add(at++ == start ? null : field.toString());
        }
        if (at != text.length() || !text.endsWith(")") || fields.size() != Math.max(1, count)) {
            throw new SqlException(
                    SqlState.INVALID_TEXT_REPRESENTATION, "malformed record literal: \"" + written + "\"");
        }
        return fields.subList(0, count);
    }

    /** A string of JSON. */
    static String quoted(String text) {
        StringBuilder quoted = new StringBuilder("\"");
        text.chars()
                .forEach(c -> quoted.append(
                        c < ' '
                                ? "\\u%04x".formatted(c)
                                : c == '"' || c == '\\' ? "\\" + (char) c : String.valueOf((char) c)));
        return quoted.append('"').toString();
    }
}
