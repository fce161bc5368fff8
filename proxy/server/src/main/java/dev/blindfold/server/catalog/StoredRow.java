package dev.blindfold.server.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A row of one of the catalog's tables, as text. */
record StoredRow(String table, List<@Nullable String> fields) {
    /** OIDs from here up differ between clusters. */
    private static final long FIRST_VARIABLE_OID = 10_000;

    private static final Set<String> TYPED = Set.of("columns", "retired", "column_bases");
    private static final int DECLARED_TYPE = 2;

    static StoredRow of(String table, @Nullable Object... values) {
        List<@Nullable String> fields = new ArrayList<>();
        for (Object value : values) {
            fields.add(value == null ? null : value.toString());
        }
        return new StoredRow(table, fields);
    }

    String text(int field) {
        String text = field < fields.size() ? fields.get(field) : null;
        if (text == null) {
            throw new IllegalArgumentException("a row of " + table + " lacks a field");
        }
        return text;
    }

    int integer(int field) {
        return (int) Long.parseLong(text(field));
    }

    /** What the MAC covers: an unambiguous text that a dump and restore leave the same. */
    String signed() {
        StringBuilder text = new StringBuilder(table);
        for (int i = 0; i < fields.size(); i++) {
            String field = fields.get(i);
            if (TYPED.contains(table) && i == DECLARED_TYPE && Long.parseLong(text(i)) >= FIRST_VARIABLE_OID) {
                field = "other";
            }
            text.append(field == null ? " -" : " " + field.getBytes(UTF_8).length + ":" + field);
        }
        return text.append('\n').toString();
    }
}
