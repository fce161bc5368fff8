package dev.blindfold.server.policy;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.home.Home;
import dev.blindfold.server.home.Line;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The lines of the home's file {@code policy}, each {@code [schema.]table.column = label}. */
public record Policy(List<Entry> entries) {
    public static final String FILE = "policy";

    private static final Pattern LINE =
            Pattern.compile("(?:(%1$s)%2$s)?(%1$s)%2$s(%1$s)\\s*=\\s*(['\"]?)([^#]*?)\\4\\s*(?:#.*)?"
                    .formatted(DottedName.PART, DottedName.DOT));

    /** What an editor or a habit makes of the file's name. */
    private static final Pattern MISNAMED =
            Pattern.compile("(?i)\\s*policy\\s*(\\.(txt|text|conf|cfg|ini|properties|toml|ya?ml|sql|rtf))*");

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

        /** Whether the name is that of the table, or a working name for it. One with no schema may be in any. */
        boolean foresees(Name relation) {
            String schema = relation.schema();
            return isOrStandsFor(relation.name(), table.name())
                    && (schema == null
                            || schema.startsWith("pg_temp")
                            || (table.schema() == null
                                    ? !EXEMPT_SCHEMAS.contains(schema)
                                    : isOrStandsFor(schema, table.schema()) || WorkingNames.standsForAny(schema)));
        }

        /** What it is about, wherever it stands in the file. */
        public String subject() {
            return table + "." + column;
        }

        @Override
        public String toString() {
            return FILE + ", line " + line + " (" + subject() + ")";
        }
    }

    /** A home need not have the file, unless it has one that was meant to be it. */
    public static Policy read(Home home) {
        return home.read(FILE).map(Policy::parse).orElseGet(() -> {
            for (String name : home.names()) {
                if (MISNAMED.matcher(name).matches()) {
                    throw new SetupException(
                            home.path(name) + " is not read: the policy has to be a file named " + home.path(FILE));
                }
            }
            return new Policy(List.of());
        });
    }

    /** For a command that has no sense without one. */
    public static Policy require(Home home) {
        Policy policy = read(home);
        if (policy.entries().isEmpty()) {
            throw new SetupException(home.path(FILE) + " is missing, or lists no column");
        }
        return policy;
    }

    /** Throws a {@link SetupException} that names the first line that makes no sense. */
    public static Policy parse(byte[] content) {
        List<Entry> entries = new ArrayList<>();
        for (Line line : Line.of(FILE, content)) {
            Entry entry = entry(line);
            for (Entry earlier : entries) {
                if (earlier.table().equals(entry.table()) && earlier.column().equals(entry.column())) {
                    throw new SetupException(entry + ": line " + earlier.line() + " already lists this column");
                }
            }
            entries.add(entry);
        }
        return new Policy(List.copyOf(entries));
    }

    /** The entry for a column of a table. One that names the schema wins. */
    public Optional<Entry> entryFor(Relation table, String column) {
        return table.kind() == 'r' || table.kind() == 'p' ? entryFor(table.name(), column) : Optional.empty();
    }

    public Optional<Entry> entryFor(Name table, String column) {
        return entries.stream()
                .filter(entry -> entry.covers(table) && entry.column().equals(column))
                .max(Comparator.comparing(entry -> entry.table().schema() != null));
    }

    /** For a column that is not listed, the entry for which its name, or its table's or schema's, is a working name. */
    public Optional<Entry> entryForDraft(Name table, String column) {
        return entryFor(table, column).isPresent()
                ? Optional.empty()
                : entries.stream()
                        .filter(entry -> isOrStandsFor(column, entry.column()) && entry.foresees(table))
                        .max(Comparator.comparing(
                                        (Entry entry) -> entry.column().equals(column))
                                .thenComparing(entry -> entry.table().schema() != null));
    }

    /** Whether a table that a statement spells so could be a listed one, or a draft of one. */
    public boolean mayCover(Name spelled) {
        return entries.stream().anyMatch(entry -> entry.foresees(spelled));
    }

    /** The relation, with a hazard if a listed column of it is plain, as when it was made behind the proxy's back. */
    public Relation guard(Relation table) {
        return table.columns().stream()
                .filter(column -> column.encrypted() == null
                        // Its large objects are encrypted, and not their numbers.
                        && !column.type().is(SqlType.OID)
                        && entryFor(table, column.name()).isPresent())
                .findFirst()
                .map(
                        column -> new Relation(
                                table.oid(),
                                table.name(),
                                table.kind(),
                                table.columns(),
                                "the policy file lists its column " + column.name()
                                        + ", which is not encrypted yet; label it, or run `blindfold policy apply`, with --database for any but the upstream's"))
                .orElse(table);
    }

    private static boolean isOrStandsFor(String name, String listed) {
        return name.equals(listed) || WorkingNames.standsFor(name, listed);
    }

    private static Entry entry(Line line) {
        line.requirePlain(line.text().replaceAll("\"[^\"]*\"|#.*", ""));
        Matcher parts = LINE.matcher(line.text());
        if (!parts.matches()) {
            throw line.fault("expected table.column = label");
        }
        Name table = new Name(
                parts.group(1) == null ? null : DottedName.read(parts.group(1)), DottedName.read(parts.group(2)));
        try {
            Label label = LabelParser.parse(parts.group(5));
            return new Entry(line.number(), table, DottedName.read(parts.group(3)), label);
        } catch (SqlException e) {
            throw line.fault(e.text());
        }
    }
}
