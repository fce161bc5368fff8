package dev.blindfold.server.policy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.server.home.Home;
import dev.blindfold.server.home.SetupException;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.error.SqlException;
import dev.blindfold.sql.value.SqlType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The lines of the home's file {@code policy}, each {@code [schema.]table.column = label}. */
public record Policy(List<Entry> entries) {
    public static final String FILE = "policy";

    private static final String NAME = "(\"(?:[^\"]|\"\")+\"|[\\p{L}_][\\p{L}\\p{N}_$]*)";
    private static final Pattern LINE = Pattern.compile("(?:%1$s\\.)?%1$s\\.%1$s\\s*=([^#]*)(?:#.*)?".formatted(NAME));
    private static final Set<String> EXEMPT_SCHEMAS =
            Set.of("pg_temp", "pg_catalog", "information_schema", "blindfold");

    /** With no schema, it is about the tables of that name in every schema. */
    public record Entry(int line, Name table, String column, Label label) {
        public boolean covers(Name relation) {
            return table.name().equals(relation.name())
                    && (table.schema() == null
                            ? !EXEMPT_SCHEMAS.contains(requireNonNull(relation.schema()))
                            : table.schema().equals(relation.schema()));
        }

        @Override
        public String toString() {
            return FILE + ", line " + line + " (" + table + "." + column + ")";
        }
    }

    public static Policy read(Home home) {
        return parse(home.read(FILE).map(bytes -> new String(bytes, UTF_8)).orElse(""));
    }

    /** Throws a {@link SetupException} that names the first line that makes no sense. */
    public static Policy parse(String text) {
        List<Entry> entries = new ArrayList<>();
        List<String> lines =
                text.replace("\uFEFF", "").lines().map(String::strip).toList();
        for (int index = 0; index < lines.size(); index++) {
            if (!lines.get(index).isEmpty() && !lines.get(index).startsWith("#")) {
                Entry entry = entry(index + 1, lines.get(index));
                for (Entry earlier : entries) {
                    if (earlier.table().equals(entry.table())
                            && earlier.column().equals(entry.column())) {
                        throw new SetupException(entry + ": line " + earlier.line() + " already lists this column");
                    }
                }
                entries.add(entry);
            }
        }
        return new Policy(List.copyOf(entries));
    }

    /** The entry for a column of a table. One that names the schema wins. */
    public Optional<Entry> entryFor(Relation table, String column) {
        return entries.stream()
                .filter(entry -> (table.kind() == 'r' || table.kind() == 'p')
                        && entry.covers(table.name())
                        && entry.column().equals(column))
                .max(Comparator.comparing(entry -> entry.table().schema() != null));
    }

    /** The relation, with a hazard if a listed column of it is plain, as when it was made behind the proxy's back. */
    public Relation guard(Relation table) {
        return table.columns().stream()
                .filter(column -> column.encrypted() == null
                        // Its large objects are encrypted, and not their numbers.
                        && !column.type().is(SqlType.OID)
                        && entryFor(table, column.name()).isPresent())
                .findFirst()
                .map(column -> new Relation(
                        table.oid(),
                        table.name(),
                        table.kind(),
                        table.columns(),
                        "the policy file lists its column " + column.name()
                                + ", which is not encrypted yet; label it, or run `blindfold policy apply`"))
                .orElse(table);
    }

    private static Entry entry(int line, String text) {
        Matcher parts = LINE.matcher(text);
        if (!parts.matches()) {
            throw new SetupException(FILE + ", line " + line + ": expected table.column = label");
        }
        try {
            Name table = new Name(parts.group(1) == null ? null : unquote(parts.group(1)), unquote(parts.group(2)));
            return new Entry(line, table, unquote(parts.group(3)), LabelParser.parse(parts.group(4)));
        } catch (SqlException e) {
            throw new SetupException(FILE + ", line " + line + ": " + e.text(), e);
        }
    }

    /** As in SQL, where only ASCII letters fold. */
    private static String unquote(String name) {
        return name.startsWith("\"")
                ? name.substring(1, name.length() - 1).replace("\"\"", "\"")
                : Pattern.compile("[A-Z]+")
                        .matcher(name)
                        .replaceAll(upper -> upper.group().toLowerCase(Locale.ROOT));
    }
}
