package dev.blindfold.server.verify;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.relabel.OperatorSession;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/** Measures each column's exposure. It counts ciphertexts in the database, and decrypts nothing. */
public final class ExposureSurvey {
    private static final String KEYS = """
            SELECT FROM pg_catalog.pg_attribute a
            JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
            WHERE t.typname = $1 AND t.typnamespace = 'blindfold'::pg_catalog.regnamespace AND (
                EXISTS (SELECT FROM pg_catalog.pg_index WHERE indrelid = attrelid AND indisunique AND attnum = ANY (indkey))
                OR EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conrelid = attrelid AND contype = 'f' AND attnum = ANY (conkey)))""";

    private ExposureSurvey() {}

    public static List<Exposure> of(OperatorSession session) {
        return uncounted(session).stream()
                .map(known -> new Exposure(
                        known.column(),
                        known.sharers(),
                        known.column().key().format().isComparable()
                                && session.transact(() -> !session.database()
                                        .query(
                                                KEYS,
                                                EncryptedColumn.DOMAIN_PREFIX
                                                        + known.column().id())
                                        .isEmpty()),
                        Exposure.repeatingFacet(known.column())
                                .map(facet -> session.transact(() -> count(session.database(), known.column(), facet)))
                                .orElse(null)))
                .toList();
    }

    /** What follows from the catalog alone. */
    public static List<Exposure> uncounted(OperatorSession session) {
        List<EncryptedColumn> columns = session.transact(session.catalog()::encryptedColumns).stream()
                .sorted(Comparator.comparing(EncryptedColumn::name))
                .toList();
        return columns.stream()
                .map(column -> new Exposure(column, sharers(column, columns), false, null))
                .toList();
    }

    private static List<String> sharers(EncryptedColumn column, List<EncryptedColumn> all) {
        return all.stream()
                .filter(other -> other.id() != column.id()
                        && other.key().id() == column.key().id())
                .map(EncryptedColumn::name)
                .toList();
    }

    private static Exposure.Counts count(SqlChannel database, EncryptedColumn column, Facet facet) {
        // A policy then gives an error, where it would silently hide rows.
        database.execute("SET LOCAL row_security = off");
        String values = Site.ofEntry(database, column.id()).stream()
                .filter(Site::isTable)
                .map(site -> "SELECT " + Name.quote(facet == Facet.CELL ? site.column() : column.companion(facet))
                        + " FROM ONLY " + site.relation().sql() + " bf$row")
                .collect(Collectors.joining(" UNION ALL "));
        if (values.isEmpty()) {
            return new Exposure.Counts(0, 0, 0);
        }
        Row row = database.query("""
                SELECT coalesce(pg_catalog.sum(n), 0), pg_catalog.count(*), coalesce(pg_catalog.max(n), 0)
                FROM (SELECT pg_catalog.count(*) FROM (%s) cells (cell) WHERE cell IS NOT NULL GROUP BY cell) repeats (n)""".formatted(values)).getFirst();
        return new Exposure.Counts(row.number(0), row.number(1), row.number(2));
    }
}
