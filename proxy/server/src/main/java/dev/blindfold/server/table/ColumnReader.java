package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.cell.Cells;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Datum;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads all the values of a column, plain or encrypted, in batches of bounded size. */
public final class ColumnReader {
    private static final int MOST_ROWS = 1_000;
    private static final int BATCH_BYTES = 2 << 20;
    private static final List<SqlType> PLACE = List.of(SqlType.OID, SqlType.TID, SqlType.OID, SqlType.of(28));

    /** Which row it is, as its table's OID, its ctid, its file and its xmin, for each of some values that are not NULL. */
    public record Batch(List<List<Parameter>> places, List<@Nullable Datum> values) {}

    private final SchemaWork work;
    private final TableColumn column;
    private final String source;

    public ColumnReader(SchemaWork work, TableColumn column) {
        this.work = work;
        this.column = column;
        EncryptedColumn entry = column.encrypted();
        source = entry != null && entry.facets().contains(Facet.WRITTEN)
                ? Name.quote(entry.companion(Facet.WRITTEN))
                : column.quoted();
    }

    /** The caller owns the table and has locked it. The consumer may use the connection. */
    void forEachBatch(Consumer<Batch> consumer) {
        forEachBatch("true", "true", consumer);
    }

    /**
     * Only for the rows, called {@code original}, that meet two conditions. Returns how many values there were.
     *
     * @param extent the cheap one, which is tested a second time to size the batches
     */
    public long forEachBatch(String extent, String condition, Consumer<Batch> consumer) {
        AtomicLong count = new AtomicLong();
        // Unlike IS NOT NULL, this does not look inside a composite value.
        String wanted = "%s original WHERE num_nulls(%s) = 0 AND %s"
                .formatted(column.table().name().sql(), column.quoted(), extent);
        withEveryRowVisible(work, column.table(), () -> {
            Request request =
                    Request.of("SELECT tableoid, ctid, pg_relation_filenode(tableoid), xmin, %s FROM %s AND %s"
                            .formatted(source, wanted, condition));
            int size = batchSize(wanted);
            try (SqlChannel.Cursor cursor = work.context().database().open(request.binary())) {
                for (List<Row> rows = cursor.fetch(size); !rows.isEmpty(); rows = cursor.fetch(size)) {
                    List<@Nullable Datum> values = open(rows, PLACE.size());
                    if (values.contains(null)) {
                        throw SqlException.corrupted(column.toString());
                    }
                    consumer.accept(
                            new Batch(rows.stream().map(ColumnReader::placeOf).toList(), values));
                    count.addAndGet(rows.size());
                }
            }
        });
        return count.get();
    }

    boolean hasNull() {
        return hasRow(1);
    }

    /** Whether every row is known to have NULL. A fixed snapshot may miss some. */
    public boolean isAllNull() {
        return !work.hasFixedSnapshot() && !hasRow(0);
    }

    private boolean hasRow(int nulls) {
        List<Row> found = new ArrayList<>();
        withEveryRowVisible(
                work,
                column.table(),
                () -> found.addAll(work.query("SELECT FROM %s WHERE num_nulls(%s) = %d LIMIT 1"
                        .formatted(column.table().name().sql(), column.quoted(), nulls))));
        return !found.isEmpty();
    }

    /** Gives 40001 if the table holds a value that the transaction's snapshot hides. */
    void requireAllSeen() {
        UnseenValues.refuse(work, column.table(), source);
    }

    static void withEveryRowVisible(SchemaWork work, Relation table, Runnable reading) {
        work.internally(() -> {
            String alter = "ALTER TABLE " + table.name().sql();
            boolean forced = work.query(
                            "SELECT relforcerowsecurity AND row_security_active(oid) FROM pg_class WHERE oid = $1",
                            SchemaWork.oid(table.oid()))
                    .getFirst()
                    .flag(0);
            if (forced) {
                work.execute(alter + " NO FORCE ROW LEVEL SECURITY");
            }
            reading.run();
            if (forced) {
                work.execute(alter + " FORCE ROW LEVEL SECURITY");
            }
        });
    }

    /** The values in one position of rows, which have {@link #source} there in binary. */
    private List<@Nullable Datum> open(List<Row> rows, int position) {
        EncryptedColumn entry = column.encrypted();
        Function<byte[], Datum> opener;
        if (entry == null) {
            opener = bytes -> new Datum(column.column().type(), bytes);
        } else if (isSpliced()) {
            opener = work.context().splices(entry)::read;
        } else {
            Cells cells = work.context().catalog().cells(entry);
            opener = bytes -> cells.open(bytes, entry.type());
        }
        List<@Nullable Datum> values = new ArrayList<>();
        (entry == null || isSpliced() ? rows.stream() : rows.parallelStream())
                .map(row -> Optional.ofNullable(row.raw(position)).map(opener))
                .toList()
                .forEach(value -> values.add(value.orElse(null)));
        return values;
    }

    /** As many of these rows, given as what follows FROM, as fit if each is as long as the longest. */
    private int batchSize(String rows) {
        SqlType type =
                column.encrypted() != null ? SqlType.BYTEA : column.column().type();
        if (isSpliced()) {
            return 1;
        }
        if (BuiltinTypes.length(type) > 0) {
            return MOST_ROWS;
        }
        long longest = work.query("SELECT coalesce(max(octet_length(%s::%s)), 0) FROM %s"
                        .formatted(source, type.is(SqlType.BYTEA) ? "bytea" : "text", rows))
                .getFirst()
                .number(0);
        return Math.clamp(BATCH_BYTES / (longest + 1), 1, MOST_ROWS);
    }

    private static List<Parameter> placeOf(Row row) {
        return IntStream.range(0, PLACE.size())
                .mapToObj(index -> new Parameter(PLACE.get(index), true, row.raw(index)))
                .toList();
    }

    private boolean isSpliced() {
        return column.encrypted() != null && column.entry().key().format() == CellFormat.SPLICED;
    }
}
