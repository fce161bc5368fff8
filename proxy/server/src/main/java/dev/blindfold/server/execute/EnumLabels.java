package dev.blindfold.server.execute;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The labels that an enum has now. A cell holds a label's text, which only this list can validate. */
record EnumLabels(String type, Set<String> labels) {
    private static final String QUERY = """
            SELECT pg_catalog.format_type($1, NULL), enumlabel FROM (SELECT) AS always
            LEFT JOIN pg_catalog.pg_enum ON enumtypid OPERATOR(pg_catalog.=) $1""";

    static EnumLabels read(SqlChannel database, SqlType type) {
        List<Row> rows = database.query(QUERY, Integer.toUnsignedString(type.oid()));
        return new EnumLabels(
                rows.getFirst().text(0),
                rows.stream()
                        .filter(row -> !row.isNull(1))
                        .map(row -> row.text(1))
                        .collect(Collectors.toUnmodifiableSet()));
    }

    void require(Datum value) {
        String label = Datums.text(value);
        if (!labels.contains(label)) {
            throw new SqlException(
                    SqlState.INVALID_TEXT_REPRESENTATION,
                    "invalid input value for enum " + type + ": \"" + label + "\"");
        }
    }
}
