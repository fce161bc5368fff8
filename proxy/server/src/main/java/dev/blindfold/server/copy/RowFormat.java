package dev.blindfold.server.copy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Writes rows in one of COPY's formats. Safe for many threads. */
final class RowFormat {
    static final byte[] SIGNATURE = "PGCOPY\n\377\r\n\0".getBytes(ISO_8859_1);

    /** The letters for the control characters from backspace to carriage return. */
    static final String ESCAPE_LETTERS = "btnvfr";

    /** This very array, as a field, stands for the column's default. In text, no other field is written like it. */
    static final byte[] DEFAULT = {'\\', 'D'};

    private static final byte[] END_MARKER = {'\\', '.'};

    private final CopyOptions.Format format;
    private final byte delimiter;
    private final byte[] nullText;
    private final byte quote;
    private final byte escape;

    private RowFormat(CopyOptions.Format format, int delimiter, String nullText, int quote, int escape) {
        this.format = format;
        this.delimiter = (byte) delimiter;
        this.nullText = nullText.getBytes(UTF_8);
        this.quote = (byte) quote;
        this.escape = (byte) escape;
    }

    static RowFormat of(CopyOptions options) {
        return new RowFormat(
                options.format(), options.delimiter(), options.nullText(), options.quote(), options.escape());
    }

    /** The binary format, or text with no options. */
    static RowFormat standard(boolean binary) {
        return new RowFormat(binary ? CopyOptions.Format.BINARY : CopyOptions.Format.TEXT, '\t', "\\N", 0, 0);
    }

    @SuppressWarnings("ReferenceEquality") // A value may have the same bytes.
    static boolean isDefault(byte @Nullable [] field) {
        return DEFAULT == field;
    }

    boolean isBinary() {
        return format == CopyOptions.Format.BINARY;
    }

    /** What comes before the first row. */
    byte[] opening() {
        return isBinary() ? new Bytes(0).add(SIGNATURE).int32(0).int32(0).take() : new byte[0];
    }

    /** What comes after the last row. */
    byte[] closing() {
        return isBinary() ? new byte[] {-1, -1} : new byte[0];
    }

    /** In CSV, the columns that the predicate picks are always quoted. */
    void write(List<byte @Nullable []> fields, IntPredicate alwaysQuoted, Bytes out) {
        if (isBinary()) {
            out.int16(fields.size());
            for (byte[] field : fields) {
                if (field == null) {
                    out.int32(-1);
                } else {
                    out.int32(field.length).add(field);
                }
            }
            return;
        }
        for (int i = 0; i < fields.size(); i++) {
            byte[] field = fields.get(i);
            if (i > 0) {
                out.add(delimiter);
            }
            if (field == null) {
                out.add(nullText);
            } else if (isDefault(field)) {
                out.add(field);
            } else if (format == CopyOptions.Format.TEXT) {
                writeEscaped(field, out);
            } else if (alwaysQuoted.test(i) || needsQuotes(field, fields.size() == 1)) {
                writeQuoted(field, out);
            } else {
                out.add(field);
            }
        }
        out.add('\n');
    }

    private void writeEscaped(byte[] field, Bytes out) {
        int from = 0;
        for (int at = 0; at < field.length; at++) {
            byte unit = field[at];
            boolean control = unit >= '\b' && unit <= '\r';
            if (control || unit == '\\' || unit == delimiter) {
                out.add(field, from, at).add('\\').add(control ? ESCAPE_LETTERS.charAt(unit - '\b') : unit);
                from = at + 1;
            }
        }
        out.add(field, from, field.length);
    }

    private boolean needsQuotes(byte[] field, boolean alone) {
        for (byte unit : field) {
            if (unit == delimiter || unit == quote || unit == '\n' || unit == '\r') {
                return true;
            }
        }
        return Arrays.equals(field, nullText) || (alone && Arrays.equals(field, END_MARKER));
    }

    private void writeQuoted(byte[] field, Bytes out) {
        out.add(quote);
        for (byte unit : field) {
            if (unit == quote || unit == escape) {
                out.add(escape);
            }
            out.add(unit);
        }
        out.add(quote);
    }
}
