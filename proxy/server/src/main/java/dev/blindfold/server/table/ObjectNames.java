package dev.blindfold.server.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.catalog.Name;
import java.util.function.Predicate;

/** Names an index or a constraint as PostgreSQL does when the statement gives no name. */
final class ObjectNames {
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
        int room = Name.MOST_BYTES - suffix.length() - (columns.isEmpty() ? 1 : 2);
        int first = bytes(table);
        int second = bytes(columns);
        while (first + second > room) {
            if (first > second) {
                first--;
            } else {
                second--;
            }
        }
        return Name.cut(table, first) + (columns.isEmpty() ? "" : "_" + Name.cut(columns, second)) + "_" + suffix;
    }

    private static int bytes(String text) {
        return text.getBytes(UTF_8).length;
    }
}
