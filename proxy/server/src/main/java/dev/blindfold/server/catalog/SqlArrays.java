package dev.blindfold.server.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.values.SqlType;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One-dimensional arrays, as parameters and results of the proxy's own statements. */
public final class SqlArrays {
    private static final SqlType TEXT_ARRAY = SqlType.of(1009);

    private SqlArrays() {}

    /** In binary, which no setting of the client's can change the meaning of. */
    public static Parameter texts(Collection<? extends @Nullable String> items) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        // Dimensions, a flag that the reader works out for itself, the element type, the length and the first index.
        for (int word : new int[] {1, 0, SqlType.TEXT.oid(), items.size(), 1}) {
            out.writeBytes(ByteBuffer.allocate(4).putInt(word).array());
        }
        for (String item : items) {
            byte[] bytes = item == null ? new byte[0] : item.getBytes(UTF_8);
            out.writeBytes(ByteBuffer.allocate(4)
                    .putInt(item == null ? -1 : bytes.length)
                    .array());
            out.writeBytes(bytes);
        }
        return new Parameter(TEXT_ARRAY, true, out.toByteArray());
    }

    public static String oids(Collection<Integer> oids) {
        return oids.stream().map(Integer::toUnsignedString).collect(Collectors.joining(",", "{", "}"));
    }

    /** Reads an array as PostgreSQL prints it. */
    static List<@Nullable String> parse(String text) {
        List<@Nullable String> items = new ArrayList<>();
        int at = 1;
        while (at < text.length() - 1) {
            StringBuilder item = new StringBuilder();
            boolean quoted = text.charAt(at) == '"';
            at += quoted ? 1 : 0;
            while (quoted ? text.charAt(at) != '"' : text.charAt(at) != ',' && text.charAt(at) != '}') {
                at += text.charAt(at) == '\\' ? 1 : 0;
                item.append(text.charAt(at++));
            }
            at += quoted ? 2 : 1;
            items.add(!quoted && "NULL".contentEquals(item) ? null : item.toString());
        }
        return items;
    }

    /** Reads an array that has no NULL. */
    public static List<String> names(String text) {
        List<String> names = new ArrayList<>();
        for (String item : parse(text)) {
            names.add(requireNonNull(item));
        }
        return List.copyOf(names);
    }
}
