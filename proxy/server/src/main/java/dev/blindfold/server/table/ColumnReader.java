package dev.blindfold.server.table;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.cell.Binding;
import dev.blindfold.server.cell.Cells;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Lists;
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

    /**
     * Some rows' values. They are not NULL, unless they are to be bound.
     *
     * @param places which row it is, as its table's OID, its ctid, its file and its xmin
     * @param identities for values that are to be bound, what identifies each row
     */
    public record Batch(
            List<List<Parameter>> places, List<@Nullable Datum> values, List<List<@Nullable Datum>> identities) {}

    private final SchemaWork work;
    private final TableColumn column;
    private final @Nullable EncryptedColumn bound;
    private final String source;

    public ColumnReader(SchemaWork work, TableColumn column) {
        this(work, column, null);
    }

    /** For values that are to be stored under another entry. */
    public ColumnReader(SchemaWork work, TableColumn column, @Nullable EncryptedColumn target) {
        bound = target != null && target.isBound() ? target : null;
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
     * Only for the rows, called {@code bf$row}, that meet two conditions. Returns how many values there were.
     *
     * @param extent the cheap one, which is tested a second time to size the batches
     */
    public long forEachBatch(String extent, String condition, Consumer<Batch> consumer) {
        AtomicLong count = new AtomicLong();
        EncryptedColumn entry = column.encrypted();
        List<String> fields = new ArrayList<>(List.of(source));
        Binding was = null;
        if (entry != null && entry.isBound()) {
            fields.add(Name.quote(entry.companion(Facet.BIND)));
            was = binding(entry, fields);
        }
        Optional<Binding> old = Optional.ofNullable(was);
        int identity = PLACE.size() + fields.size();
        Optional<Binding> next = Optional.ofNullable(bound).map(it -> binding(it, fields));
        // Unlike IS NOT NULL, this does not look inside a composite value.
        String wanted = "%s bf$row WHERE %s AND %s"
                .formatted(
                        column.table().name().sql(),
                        old.isPresent() || next.isPresent() ? "true" : "num_nulls(" + column.quoted() + ") = 0",
                        extent);
        withEveryRowVisible(work, column.table(), () -> {
            Request request =
                    Request.of("SELECT tableoid, ctid, pg_relation_filenode(tableoid), xmin, %s FROM %s AND %s"
                            .formatted(String.join(", ", fields), wanted, condition));
            int size = batchSize(wanted);
            try (SqlChannel.Cursor cursor = work.context().database().open(request.binary())) {
                for (List<Row> all = cursor.fetch(size); !all.isEmpty(); all = cursor.fetch(size)) {
                    List<Row> rows = old.isEmpty() ? all : verified(all, old.get(), identity);
                    List<@Nullable Datum> values = open(rows, PLACE.size());
                    if (old.isEmpty() && next.isEmpty() && values.contains(null)) {
                        throw SqlException.corrupted(column.toString());
                    }
                    if (!rows.isEmpty()) {
                        consumer.accept(new Batch(
                                Lists.map(rows, ColumnReader::placeOf),
                                values,
                                next.map(it -> Lists.map(
                                                rows,
                                                row -> it.identity(
                                                        row.values().subList(identity, identity + it.width()))))
                                        .orElse(List.of())));
                    }
                    count.addAndGet(rows.size());
                }
            }
        });
        return count.get();
    }

    /** Adds the columns that identify the entry's rows to the fields. */
    private Binding binding(EncryptedColumn entry, List<String> fields) {
        List<Relation.Column> identity = column.table().identityOf(entry);
        identity.forEach(part -> fields.add(Name.quote(part.name())));
        return new Binding(entry, identity, work.context().catalog()::cells);
    }

    /** A value that has been moved must not come out of a rewrite as genuine. The proofs end at this position. */
    private List<Row> verified(List<Row> rows, Binding binding, int end) {
        rows.forEach(row -> binding.verify(row.raw(PLACE.size()), row.values().subList(PLACE.size() + 1, end)));
        return rows.stream()
                .filter(row -> bound != null || !row.isNull(PLACE.size()))
                .toList();
    }

    /** About so many of the values that are not NULL, from all over the table, or else all. */
    public void sample(int count, Consumer<Datum> consumer) {
        long rows = count();
        forEachBatch(
                "mod(hashtid(bf$row.ctid), %d) = 0".formatted(Math.max(1, rows / count)),
                "true",
                batch -> batch.values().forEach(value -> consumer.accept(requireNonNull(value))));
    }

    /** How many values are not NULL. */
    public long count() {
        AtomicLong count = new AtomicLong();
        String sql = "SELECT count(%s) FROM %s bf$row"
                .formatted(column.quoted(), column.table().name().sql());
        withEveryRowVisible(
                work, column.table(), () -> count.set(work.query(sql).getFirst().number(0)));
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
                () -> found.addAll(work.query("SELECT FROM %s bf$row WHERE num_nulls(%s) = %d LIMIT 1"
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
