package dev.blindfold.server.auth;

import dev.blindfold.server.policy.DottedName;
import dev.blindfold.values.error.SetupException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Some encrypted columns, as in {@code customers.name, shop.orders.*}. */
public record ColumnList(List<Item> items) {
    /** In an item, stands for every name. No real name is empty. */
    private static final String ANY = "";

    public static final ColumnList ALL = new ColumnList(List.of(new Item(ANY, ANY, ANY)));
    public static final ColumnList NONE = new ColumnList(List.of());

    private static final Pattern ITEM =
            Pattern.compile("\\G\\s*(?:(?:(%1$s|\\*)%2$s)?(%1$s)%2$s(%1$s|\\*)|\\*)\\s*(?:,(?!\\s*$)|$)"
                    .formatted(DottedName.PART, DottedName.DOT));

    /** With no schema it means the only encrypted table of that name, or else the one in {@code public}. */
    record Item(@Nullable String schema, String table, String column) {
        boolean covers(ColumnPlace place) {
            boolean inSchema = schema == null
                    ? !place.ambiguous() || place.schemas().equals(Set.of("public"))
                    : schema.equals(ANY) || place.schemas().equals(Set.of(schema));
            return inSchema && fits(table, place.table()) && fits(column, place.column());
        }

        @Override
        public String toString() {
            return table.equals(ANY)
                    ? "*"
                    : (schema == null ? "" : print(schema) + ".") + print(table) + "." + print(column);
        }

        private static boolean fits(String wanted, String name) {
            return wanted.equals(ANY) || wanted.equals(name);
        }

        private static String print(String name) {
            return name.equals(ANY) ? "*" : DottedName.print(name);
        }
    }

    public static ColumnList parse(String text) {
        List<Item> items = new ArrayList<>();
        Matcher item = ITEM.matcher(text);
        int end = 0;
        while (item.find()) {
            items.add(
                    item.group(2) == null
                            ? ALL.items.getFirst()
                            : new Item(
                                    item.group(1) == null ? null : read(item.group(1)),
                                    read(item.group(2)),
                                    read(item.group(3))));
            end = item.end();
        }
        if (!text.substring(end).isBlank()) {
            throw new SetupException("`" + text.substring(end).strip()
                    + "` does not start with [SCHEMA.]TABLE.COLUMN, [SCHEMA.]TABLE.* or *; quote names as in SQL");
        }
        return new ColumnList(List.copyOf(items));
    }

    /** Format 1 of the user list had exact names with no quotes, and meant every schema. */
    static ColumnList ofFormat1(String text) {
        return new ColumnList(Stream.of(text.split(",", -1))
                .filter(item -> !item.isEmpty())
                .map(item -> item.equals("*") ? ALL.items.getFirst() : itemOfFormat1(item))
                .toList());
    }

    public boolean isAll() {
        return items.containsAll(ALL.items);
    }

    boolean covers(ColumnPlace place) {
        return items.stream().anyMatch(item -> item.covers(place));
    }

    @Override
    public String toString() {
        return items.stream().map(Item::toString).collect(Collectors.joining(", "));
    }

    private static Item itemOfFormat1(String item) {
        int dot = item.indexOf('.', 1);
        int last = item.endsWith(".") ? dot : item.lastIndexOf('.');
        String column = item.substring(last + 1);
        return new Item(ANY, item.substring(0, last), column.equals("*") ? ANY : column);
    }

    private static String read(String part) {
        return part.equals("*") ? ANY : DottedName.read(part);
    }
}
