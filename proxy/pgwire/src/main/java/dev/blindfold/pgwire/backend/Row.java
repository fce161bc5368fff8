package dev.blindfold.pgwire.backend;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The values of a DataRow. The typed readers expect the text format and no NULL. */
public record Row(List<byte @Nullable []> values) {
    public static Row ofText(String... texts) {
        List<byte @Nullable []> values = new ArrayList<>();
        for (String text : texts) {
            values.add(text.getBytes(UTF_8));
        }
        return new Row(values);
    }

    public byte @Nullable [] raw(int column) {
        return values.get(column);
    }

    public boolean isNull(int column) {
        return raw(column) == null;
    }

    public @Nullable String optionalText(int column) {
        return isNull(column) ? null : text(column);
    }

    public String text(int column) {
        return new String(requireNonNull(raw(column)), UTF_8);
    }

    public long number(int column) {
        return Long.parseLong(text(column));
    }

    /** An integer, or an OID in the same 32 bits that the protocol uses. */
    public int integer(int column) {
        return (int) number(column);
    }

    public boolean flag(int column) {
        return text(column).equals("t");
    }

    @Override
    public String toString() {
        return "Row[" + values.size() + "]";
    }
}
