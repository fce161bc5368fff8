package dev.blindfold.server.verify;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import java.util.List;

/** A column of a table, a partition or a materialized view that holds the cells of a catalog entry. */
record Site(Name relation, String column, boolean isTable) {
    private static final String BY_DOMAIN = """
            SELECT n.nspname, c.relname, a.attname, c.relkind <> 'm'
            FROM pg_catalog.pg_attribute a
            JOIN pg_catalog.pg_class c ON c.oid = a.attrelid
            JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
            JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
            JOIN pg_catalog.pg_namespace tn ON tn.oid = t.typnamespace
            WHERE tn.nspname = 'blindfold' AND t.typname = $1 AND NOT a.attisdropped AND n.nspname <> 'blindfold'
              AND c.relkind IN ('r', 'm', 'f') AND c.relispopulated AND c.relpersistence <> 't'
            ORDER BY 1, 2, 3""";

    static List<Site> ofEntry(SqlChannel database, int entry) {
        return database.query(BY_DOMAIN, EncryptedColumn.DOMAIN_PREFIX + entry).stream()
                .map(row -> new Site(new Name(row.text(0), row.text(1)), row.text(2), row.flag(3)))
                .toList();
    }

    /** Locks it until the transaction ends, and says whether it still holds this entry's cells. */
    boolean holds(SqlChannel database, int entry) {
        database.execute("SELECT FROM ONLY " + relation.sql() + " WHERE false");
        return ofEntry(database, entry).contains(this);
    }

    /** Quoted, so that no two sites have the same. */
    String sql() {
        return relation.sql() + "." + Name.quote(column);
    }

    @Override
    public String toString() {
        return relation + "." + column;
    }
}
