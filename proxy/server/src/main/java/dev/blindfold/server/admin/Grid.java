package dev.blindfold.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.message.Descriptions;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Description;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Keeps as much of a result as the console shows. */
final class Grid {
    static final int MOST_ROWS = 100;
    private static final int MOST_CHARACTERS = 100_000;
    private static final int MOST_VALUE_CHARACTERS = 1000;
    private static final int MOST_BINARY_BYTES = 24;

    /**
     * The kept rows, as text.
     *
     * @param columns empty if the rows came with no names
     * @param more whether there were further rows
     */
    record Shown(List<String> columns, List<List<@Nullable String>> rows, boolean more) {}

    private final Formats formats;
    private final List<List<@Nullable String>> rows = new ArrayList<>();
    private List<String> columns = List.of();
    private int characters;
    private boolean more;

    Grid(Formats formats) {
        this.formats = formats;
    }

    /** Takes RowDescription, DataRow and PortalSuspended, and ignores any other message. */
    void accept(Message message) {
        switch (message.type()) {
            case 'T' -> columns = Lists.map(Descriptions.readFields(message), Description.Field::name);
            case 'D' -> add(message);
            case 's' -> more = true;
            default -> {}
        }
    }

    Shown shown() {
        return new Shown(columns, rows, more);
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
        List<@Nullable String> row = new ArrayList<>();
        for (byte[] value : message.values()) {
            String text = show(value, formats.isBinary(row.size()));
            characters += text == null ? 1 : 1 + text.length();
            row.add(text);
        }
        rows.add(row);
    }
}
