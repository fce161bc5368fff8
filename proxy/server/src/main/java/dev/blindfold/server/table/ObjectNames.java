package dev.blindfold.server.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.function.Predicate;

/** Names an index or a constraint as PostgreSQL does when the statement gives no name. */
final class ObjectNames {
    private static final int MOST_BYTES = 63;

    private ObjectNames() {}

    /** The first of {@code table_columns_suffix}, {@code table_columns_suffix1} and so on that is free. */
    static String choose(String table, String columns, String suffix, Predicate<String> taken) {
        for (int attempt = 0; ; attempt++) {
            String name = join(table, columns, attempt == 0 ? suffix : suffix + attempt);
            if (!taken.test(name)) {
                return name;
            }
        }
    }

    /** Shortens the longer of the two parts until all fits. */
    private static String join(String table, String columns, String suffix) {
        int room = MOST_BYTES - suffix.length() - (columns.isEmpty() ? 1 : 2);
        int first = bytes(table);
        int second = bytes(columns);
        while (first + second > room) {
            if (first > second) {
                first--;
            } else {
                second--;
            }
        }
        return clip(table, first) + (columns.isEmpty() ? "" : "_" + clip(columns, second)) + "_" + suffix;
    }

    private static String clip(String text, int mostBytes) {
        String clipped = text;
        while (bytes(clipped) > mostBytes) {
            clipped = clipped.substring(0, clipped.offsetByCodePoints(clipped.length(), -1));
        }
        return clipped;
    }

    private static int bytes(String text) {
        return text.getBytes(UTF_8).length;
    }
}
