package dev.blindfold.server.verify;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.cell.Cells;
import dev.blindfold.server.relabel.OperatorSession;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.Canonical;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Datums;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;

/** Samples a column for the {@link Attacks}. It decrypts the cells to score them, and keeps only a number for each value. */
public final class RecoverySurvey {
    private static final int FEWEST_ROWS = 20;
    private static final int MOST_ROWS = 100_000;
    private static final long MOST_BYTES = 256 << 20;
    private static final int BATCH_BYTES = 4 << 20;

    private final SqlChannel database;
    private final EncryptedColumn column;
    private final Cells cells;
    private final List<Attacks.Row> rows = new ArrayList<>();
    private final Map<ByteBuffer, Integer> buckets = new HashMap<>();
    private final Values values;
    private final boolean hasBuckets;
    private int longest;

    private RecoverySurvey(OperatorSession session, EncryptedColumn column) {
        this.database = session.database();
        this.column = column;
        cells = session.catalog().cells(column);
        values = session.values();
        hasBuckets = column.facets().contains(Facet.BUCKET);
    }

    /** Empty for a spliced column, and for one with too few rows to tell anything. */
    public static Optional<Recovery> of(OperatorSession session, Exposure exposure) {
        EncryptedColumn column = exposure.column();
        return column.key().format() == CellFormat.SPLICED
                ? Optional.empty()
                : session.transact(() -> new RecoverySurvey(session, column).measure(exposure));
    }

    private Optional<Recovery> measure(Exposure exposure) {
        // A policy then gives an error, where it would silently hide rows.
        database.execute("SET LOCAL row_security = off");
        database.execute("SET LOCAL search_path = pg_catalog, pg_temp");
        String stored = Site.ofEntry(database, column.id()).stream()
                .filter(Site::isTable)
                .map(this::select)
                .collect(Collectors.joining(" UNION ALL "));
        if (!stored.isEmpty()) {
            sample(stored);
        }
        if (rows.size() < FEWEST_ROWS) {
            return Optional.empty();
        }
        // The halves must not depend on the cells' order, or on the key.
        rows.sort(Comparator.comparingLong(Attacks.Row::value));
        Collections.shuffle(rows, new Random(1));
        return Optional.of(Recovery.of(
                exposure,
                new Attacks(rows),
                longest,
                buckets.values().stream()
                        .mapToDouble(count -> (double) count / rows.size())
                        .max(),
                column.facets().contains(Facet.PATHS) ? frequentTokens(stored) : 0));
    }

    /** One that nearly every document has is part of their common shape, and tells none from another. */
    private long frequentTokens(String stored) {
        return database.query("""
                        WITH sample AS (SELECT tokens FROM (%s) s (cell, rank, tokens) LIMIT %d)
                        SELECT count(*) FROM (SELECT count(*) AS n FROM sample, unnest(tokens) token GROUP BY token) repeats
                        WHERE n > 2 AND n::float8 / (SELECT count(*) FROM sample) BETWEEN 0.05 AND 0.95""".formatted(stored, MOST_ROWS)).getFirst().number(0);
    }

    /** The cell, and two things that the rows are sorted by, which together are equal for equal values. */
    private String select(Site site) {
        String cell = Name.quote(site.column()) + "::bytea";
        String repeating = Exposure.repeatingFacet(column)
                .map(facet -> facet == Facet.CELL ? cell : Name.quote(column.companion(facet)))
                .orElse("0");
        return "SELECT %s, %s, %s FROM ONLY %s bf$row WHERE %1$s IS NOT NULL"
                .formatted(
                        cell,
                        column.facets().contains(Facet.RANK) ? Name.quote(column.companion(Facet.RANK)) : "0",
                        repeating,
                        site.relation().sql());
    }

    private void sample(String stored) {
        Row size = database.query(
                        "SELECT count(*), coalesce(sum(octet_length(cell)), 0), coalesce(max(octet_length(cell)), 0) FROM (%s) s (cell)"
                                .formatted(stored))
                .getFirst();
        double share = Math.min(MOST_ROWS / (size.number(0) + 1.0), MOST_BYTES / (size.number(1) + 1.0));
        String ranked = "SELECT cell, dense_rank() OVER (ORDER BY a, b) FROM (%s) s (cell, a, b)".formatted(stored);
        // The sorting attack counts the cells below one in the whole dump, and not in the sample.
        boolean countsAll = column.key().format().isOrdered() && isCounted(column.type());
        Request request = Request.of(
                (countsAll ? "SELECT * FROM (" + ranked + " OFFSET 0) r" : ranked) + " WHERE random() < $1::float8",
                Double.toString(share));
        int batch = Math.clamp(BATCH_BYTES / (size.number(2) + 1), 1, MOST_ROWS);
        try (SqlChannel.Cursor cursor = database.open(request.binary())) {
            for (List<Row> fetched = cursor.fetch(batch); !fetched.isEmpty(); fetched = cursor.fetch(batch)) {
                fetched.forEach(this::add);
            }
        }
    }

    /** A damaged cell is left to {@code verify}. */
    private void add(Row row) {
        byte[] cell = requireNonNull(row.raw(0));
        CellCheck.authenticates(() -> {
            Datum value = cells.open(cell, column.type());
            longest = Math.max(longest, value.bytes().length);
            if (hasBuckets) {
                buckets.merge(ByteBuffer.wrap(cells.tagTokens().of(Facet.BUCKET, value, values)), 1, Integer::sum);
            }
            return rows.add(new Attacks.Row(
                    number(value), ByteBuffer.wrap(requireNonNull(row.raw(1))).getLong(), cell.length));
        });
    }

    private static boolean isCounted(SqlType type) {
        return Family.of(type) == Family.INTEGER || Family.of(type) == Family.DATE;
    }

    private long number(Datum value) {
        return isCounted(value.type())
                ? Datums.toLong(value)
                : UUID.nameUUIDFromBytes(Canonical.encode(value, column.key().family()))
                        .getLeastSignificantBits();
    }
}
