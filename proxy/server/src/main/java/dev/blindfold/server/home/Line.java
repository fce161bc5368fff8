package dev.blindfold.server.home;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.error.SetupException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A line of a home file that is neither blank nor a comment. The text has no leading space. */
public record Line(String file, int number, String text) {
    /** What decoding leaves of another encoding. */
    private static final Pattern NOT_UTF_8 = Pattern.compile("[\\x00\\uFFFD]");

    /** What a word processor or a web page slips in, and the eye misses or takes for something else. */
    private static final Pattern DECEPTIVE =
            Pattern.compile("[\\p{C}\\p{Z}\\p{Pi}\\p{Pf}\\p{Pd}\\uFF01-\\uFF5E&&[^\\t -~]]");

    public static List<Line> of(String file, byte[] content) {
        List<String> texts =
                new String(content, UTF_8).replaceAll("(?m)^\uFEFF", "").lines().toList();
        List<Line> lines = new ArrayList<>();
        for (int index = 0; index < texts.size(); index++) {
            Line line = new Line(file, index + 1, texts.get(index).stripLeading());
            if (line.text.isEmpty() || line.text.startsWith("#")) {
                continue;
            }
            if (NOT_UTF_8.matcher(line.text.split("\\s#", 2)[0]).find()) {
                throw line.fault("this is not UTF-8 text, but perhaps UTF-16 or Windows-1252: save the file as UTF-8");
            }
            lines.add(line);
        }
        return lines;
    }

    /** Refuses a deceptive character in this part of the line. */
    public void requirePlain(String part) {
        Matcher found = DECEPTIVE.matcher(part);
        if (found.find()) {
            int character = found.group().codePointAt(0);
            throw fault(
                    "retype or remove the character U+%04X (%s)".formatted(character, Character.getName(character)));
        }
    }

    public SetupException fault(String what) {
        return new SetupException(this + ": " + what);
    }

    /** The text may hold a password. */
    @Override
    public String toString() {
        return file + ", line " + number;
    }
}
