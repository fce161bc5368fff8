package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.SqlType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the database claims about a relation.
 *
 * @param stamp the catalog that the same statement saw
 * @param fixedSnapshot whether the transaction keeps one snapshot, so that asking again would not help
 * @param outdated whether the relation's columns have changed since that snapshot
 * @param involved whether it has rules, triggers or children
 * @param attributes every column, hidden ones too
 */
public record Described(
        Stamp stamp,
        boolean fixedSnapshot,
        boolean outdated,
        int oid,
        Name name,
        char kind,
        boolean involved,
        List<Attribute> attributes) {
    private static final String DESCRIBE = """
            SELECT d.*, (SELECT a.atttypid FROM pg_catalog.pg_attribute a
                         WHERE a.attrelid OPERATOR(pg_catalog.=) d.relation AND a.attnum OPERATOR(pg_catalog.=) d.column_number)
            FROM blindfold.describe_relation(%s) d""";

    /**
     * A column.
     *
     * @param type the one under its domains
     * @param domain the OID of its domain, or 0
     * @param entry the id in that domain's name, if it is one of the proxy's
     */
    public record Attribute(
            String name,
            int number,
            SqlType type,
            int domain,
            @Nullable Name collation,
            @Nullable Integer entry) {}

    public static Optional<Described> read(SqlChannel database, Name name) {
        String sql = DESCRIBE.formatted(
                "COALESCE(blindfold.out_of_reach($2, $3), pg_catalog.to_regclass($1)::pg_catalog.oid)");
        return of(database.query(sql, name.sql(), name.schema(), name.name()), name);
    }

    public static Optional<Described> read(SqlChannel database, int oid) {
        return of(database.query(DESCRIBE.formatted("$1"), Integer.toUnsignedString(oid)), null);
    }

    public boolean has(String column) {
        return attributes.stream().anyMatch(attribute -> attribute.name().equals(column));
    }

    /** The columns that have one of the proxy's domains. */
    public Map<String, Integer> entries() {
        Map<String, Integer> entries = new HashMap<>();
        for (Attribute attribute : attributes) {
            if (attribute.entry() != null) {
                entries.put(attribute.name(), attribute.entry());
            }
        }
        return entries;
    }

    /** Whatever the client has said of the name counts for more than what the database says. */
    private static Optional<Described> of(List<Row> rows, @Nullable Name asked) {
        if (rows.isEmpty()) {
            return Optional.empty();
        }
        Row first = rows.getFirst();
        // An index has its keys' domains, but no statement reads or writes it.
        boolean isIndex = "i".equalsIgnoreCase(first.optionalText(7));
        String schema =
                asked == null || asked.schema() == null || asked.schema().startsWith(Temporaries.SCHEMA + "_")
                        ? first.text(5)
                        : asked.schema();
        return Optional.of(new Described(
                Stamp.read(first, 0),
                first.flag(2),
                first.flag(3),
                first.integer(4),
                new Name(schema, asked == null ? first.text(6) : asked.name()),
                first.isNull(7) ? 'r' : first.text(7).charAt(0),
                !first.isNull(8) && first.flag(8),
                rows.stream()
                        .filter(row -> !row.isNull(9))
                        .map(row -> attribute(row, isIndex))
                        .toList()));
    }

    private static Attribute attribute(Row row, boolean isIndex) {
        return new Attribute(
                row.text(9),
                row.integer(10),
                new SqlType(row.integer(11), row.integer(12)),
                row.integer(16) == row.integer(11) ? 0 : row.integer(16),
                row.isNull(13) ? null : new Name(row.text(13), row.text(14)),
                isIndex || row.isNull(15) ? null : row.integer(15));
    }
}
