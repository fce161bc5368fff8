package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.plan.TableFacts;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Asks the session's connection for a table's primary key and statistics. */
final class TableLookup {
    /**
     * A table that has grown since it was analysed has more rows in proportion. One that has never been is taken to have the
     * wide rows that ciphertext makes.
     */
    private static final String FACTS = """
            SELECT a.attname, k.oid IS NOT NULL, s.n_distinct,
                CASE WHEN c.reltuples OPERATOR(pg_catalog.>) 0 THEN c.reltuples OPERATOR(pg_catalog.*) GREATEST(1,
                        pg_catalog.pg_relation_size(c.oid) OPERATOR(pg_catalog./) 8192.0 OPERATOR(pg_catalog./) GREATEST(c.relpages, 1))
                    WHEN c.relhassubclass THEN -1
                    ELSE pg_catalog.pg_relation_size(c.oid) OPERATOR(pg_catalog./) 500 END,
                GREATEST(s.null_frac, s.most_common_freqs[1])
            FROM pg_catalog.pg_class c
            JOIN pg_catalog.pg_namespace n ON n.oid OPERATOR(pg_catalog.=) c.relnamespace
            JOIN pg_catalog.pg_attribute a ON a.attrelid OPERATOR(pg_catalog.=) c.oid AND a.attnum OPERATOR(pg_catalog.>) 0
            LEFT JOIN pg_catalog.pg_constraint k ON k.conrelid OPERATOR(pg_catalog.=) c.oid
                AND k.contype OPERATOR(pg_catalog.=) 'p' AND NOT k.condeferrable
                AND a.attnum OPERATOR(pg_catalog.=) ANY (k.conkey)
                AND (c.relkind OPERATOR(pg_catalog.=) 'p' OR NOT c.relhassubclass)
            LEFT JOIN LATERAL (
                SELECT n_distinct, null_frac, most_common_freqs FROM pg_catalog.pg_stats
                WHERE schemaname OPERATOR(pg_catalog.=) n.nspname AND tablename OPERATOR(pg_catalog.=) c.relname
                    AND attname OPERATOR(pg_catalog.=) a.attname
                ORDER BY inherited DESC LIMIT 1) s ON true
            WHERE c.oid OPERATOR(pg_catalog.=) $1::pg_catalog.oid""";

    private TableLookup() {}

    static TableFacts facts(SqlChannel database, int table) {
        Set<String> primaryKey = new HashSet<>();
        Map<String, Double> distinct = new HashMap<>();
        Map<String, Double> commonest = new HashMap<>();
        double rows = -1;
        for (Row row : database.query(FACTS, Integer.toUnsignedString(table))) {
            rows = Double.parseDouble(row.text(3));
            if (row.flag(1)) {
                primaryKey.add(row.text(0));
            }
            if (!row.isNull(2)) {
                // A negative figure is a share of the rows.
                double values = Double.parseDouble(row.text(2));
                values = Math.max(1, values < 0 ? -values * rows : values);
                distinct.put(row.text(0), values);
                commonest.put(row.text(0), Math.max(rows / values, rows * Double.parseDouble(row.text(4))));
            }
        }
        return new TableFacts(primaryKey, rows, distinct, commonest);
    }
}
