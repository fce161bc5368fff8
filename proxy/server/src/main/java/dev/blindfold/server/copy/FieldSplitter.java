package dev.blindfold.server.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Utf8;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Splits a line of text or CSV into its fields. Safe for many threads. */
final class FieldSplitter {
    private final CopyOptions options;
    private final byte[] nullText;
    private final byte @Nullable [] defaultText;

    FieldSplitter(CopyOptions options) {
        this.options = options;
        this.nullText = options.nullText().getBytes(UTF_8);
        this.defaultText = Lists.ifPresent(options.defaultText(), text -> text.getBytes(UTF_8));
    }

    List<byte @Nullable []> split(byte[] line) {
        List<byte @Nullable []> fields = new ArrayList<>();
        Bytes field = new Bytes(0);
        byte special = options.isCsv() ? options.quote() : (byte) '\\';
        for (int start = 0; start <= line.length; ) {
            int end = start;
            while (end < line.length && line[end] != options.delimiter() && line[end] != special) {
                end++;
            }
            if (end == line.length || line[end] != special) {
                fields.add(
                        isNull(line, start, end)
                                ? null
                                : isDefault(line, start, end)
                                        ? RowFormat.DEFAULT
                                        : Arrays.copyOfRange(line, start, end));
            } else if (options.isCsv()) {
                // A quoted field is never NULL or a default.
                end = unquote(line, start, field);
                fields.add(field.take());
            } else {
                end = addEscaped(line, start, field, fields);
            }
            start = end + 1;
        }
        return fields;
    }

    /** Applies FORCE_NOT_NULL and FORCE_NULL. */
    byte @Nullable [] forced(byte @Nullable [] field, boolean notNull, boolean toNull) {
        if (field == null) {
            return notNull ? nullText : null;
        }
        return toNull && !RowFormat.isDefault(field) && Arrays.equals(field, nullText) ? null : field;
    }

    private boolean isNull(byte[] line, int start, int end) {
        return Arrays.equals(line, start, end, nullText, 0, nullText.length);
    }

    private boolean isDefault(byte[] line, int start, int end) {
        return defaultText != null && Arrays.equals(line, start, end, defaultText, 0, defaultText.length);
    }

    /** Returns where the field ends. */
    private int unquote(byte[] line, int start, Bytes field) {
        boolean quoted = false;
        int at = start;
        for (; at < line.length && (quoted || line[at] != options.delimiter()); at++) {
            boolean escapes = quoted
                    && line[at] == options.escape()
                    && at + 1 < line.length
                    && (line[at + 1] == options.escape() || line[at + 1] == options.quote());
            if (escapes) {
                field.add(line[++at]);
            } else if (line[at] == options.quote()) {
                quoted = !quoted;
            } else {
                field.add(line[at]);
            }
        }
        if (quoted) {
            throw LineReader.malformed("unterminated CSV quoted field");
        }
        return at;
    }

    /** Returns where the field ends. */
    private int addEscaped(byte[] line, int start, Bytes field, List<byte @Nullable []> fields) {
        int at = start;
        int end = start;
        while (at < line.length && line[at] != options.delimiter()) {
            if (line[at] != '\\') {
                field.add(line[at++]);
            } else if (++at < line.length) {
                at = unescape(line, at, field);
            } else {
                // A backslash at the very end of the data counts for nothing.
                break;
            }
            end = at;
        }
        byte[] value = field.take();
        fields.add(
                isNull(line, start, end)
                        ? null
                        : isDefault(line, start, end) ? RowFormat.DEFAULT : Utf8.validate(value));
        return at;
    }

    /** Reads what follows a backslash, and returns where it ends. */
    private static int unescape(byte[] line, int from, Bytes field) {
        int radix = line[from] == 'x' ? 16 : 8;
        int first = radix == 16 ? from + 1 : from;
        int at = first;
        int code = 0;
        for (; at < Math.min(line.length, from + 3) && line[at] > 0 && Character.digit(line[at], radix) >= 0; at++) {
            code = code * radix + Character.digit(line[at], radix);
        }
        if (at > first) {
            field.add(code);
            return at;
        }
        int letter = RowFormat.ESCAPE_LETTERS.indexOf(line[from]);
        field.add(letter < 0 ? line[from] : '\b' + letter);
        return from + 1;
    }
}
