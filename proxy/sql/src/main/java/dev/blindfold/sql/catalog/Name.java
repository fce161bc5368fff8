package dev.blindfold.sql.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The name of a relation, routine or type; with no schema, the search path finds it. */
public record Name(@Nullable String schema, String name) {
    /** PostgreSQL cuts a longer identifier. */
    public static final int MOST_BYTES = 63;

    /** The longest start of a text that has no more than so many bytes. */
    public static String cut(String text, int bytes) {
        CharBuffer unread = CharBuffer.wrap(text);
        UTF_8.newEncoder().encode(unread, ByteBuffer.allocate(bytes), true);
        return text.substring(0, unread.position());
    }

    /** From a dotted name. A leading database name is dropped. */
    public static Name of(List<String> parts) {
        return new Name(parts.size() > 1 ? parts.get(parts.size() - 2) : null, parts.getLast());
    }

    public static String quote(String identifier) {
        return '"' + identifier.replace("\"", "\"\"") + '"';
    }

    public String sql() {
        return schema == null ? quote(name) : quote(schema) + "." + quote(name);
    }

    @Override
    public String toString() {
        return schema == null ? name : schema + "." + name;
    }
}
