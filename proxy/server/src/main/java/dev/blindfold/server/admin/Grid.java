package dev.blindfold.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.message.Descriptions;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Keeps as much of a result as the console shows. */
final class Grid {
    static final int MOST_ROWS = 100;
    private static final int MOST_CHARACTERS = 100_000;
    private static final int MOST_VALUE_CHARACTERS = 1000;
    private static final int MOST_BINARY_BYTES = 24;
    private static final int MOST_PRINTED_BYTES = 8000;

    /** Gives the text of a plain value that came in binary. */
    interface Printer {
        Printer HEX = (_, value) -> requireNonNull(show(value, true));

        String print(int column, byte[] value);
    }

    /**
     * The kept rows, as text.
     *
     * @param columns empty if the rows came with no names
     * @param more whether there were further rows
     */
    record Shown(List<Heading> columns, List<List<@Nullable String>> rows, boolean more) {}

    private final Formats formats;
    private final Printer printer;

    /** Printing may use the finishing database, which the session may be in the middle of using. */
    private final List<List<Supplier<@Nullable String>>> rows = new ArrayList<>();

    private List<Heading> columns;
    private int characters;
    private boolean more;

    Grid(Formats formats) {
        this(formats, List.of(), Printer.HEX);
    }

    Grid(Formats formats, List<Heading> columns, Printer printer) {
        this.formats = formats;
        this.columns = columns;
        this.printer = printer;
    }

    /** Takes RowDescription, DataRow and PortalSuspended, and ignores any other message. */
    void accept(Message message) {
        switch (message.type()) {
            case 'T' -> {
                if (columns.isEmpty()) {
                    columns = Lists.map(Descriptions.readFields(message), field -> new Heading(field.name(), false));
                }
            }
            case 'D' -> add(message);
            case 's' -> more = true;
            default -> {}
        }
    }

    Shown shown() {
        List<List<@Nullable String>> texts = new ArrayList<>();
        for (List<Supplier<@Nullable String>> row : rows) {
            List<@Nullable String> cells = new ArrayList<>();
            row.forEach(cell -> cells.add(cell.get()));
            texts.add(cells);
        }
        return new Shown(columns, texts, more);
    }

    /** The start of a value: text as it is, and anything else in hexadecimal. */
    static @Nullable String show(byte @Nullable [] value, boolean binary) {
        if (value == null) {
            return null;
        }
        if (!binary) {
            return clip(new String(value, UTF_8));
        }
        String start = "\\x" + HexFormat.of().formatHex(value, 0, Math.min(value.length, MOST_BINARY_BYTES));
        return value.length > MOST_BINARY_BYTES ? start + "… (" + value.length + " bytes)" : start;
    }

    static String clip(String text) {
        return clip(text, MOST_VALUE_CHARACTERS);
    }

    static String clip(String text, int most) {
        int length = text.codePointCount(0, text.length());
        return length <= most
                ? text
                : text.substring(0, text.offsetByCodePoints(0, most)) + "… (" + length + " characters)";
    }

    private void add(Message message) {
        if (rows.size() == MOST_ROWS || characters > MOST_CHARACTERS) {
            more = true;
            return;
        }
        List<Supplier<@Nullable String>> row = new ArrayList<>();
        for (byte[] value : message.values()) {
            int column = row.size();
            boolean binary = formats.isBinary(column);
            if (value != null
                    && binary
                    && column < columns.size()
                    && !columns.get(column).ciphertext()) {
                row.add(plain(column, value));
                characters += 1 + Math.min(value.length, MOST_VALUE_CHARACTERS);
            } else {
                String text = show(value, binary);
                row.add(() -> text);
                characters += text == null ? 1 : 1 + text.length();
            }
        }
        rows.add(row);
    }

    private Supplier<@Nullable String> plain(int column, byte[] value) {
        if (value.length <= MOST_PRINTED_BYTES) {
            return () -> clip(printer.print(column, value));
        }
        String size = "a plain value of " + value.length + " bytes";
        return () -> size;
    }
}
