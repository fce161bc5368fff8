package dev.blindfold.server.relabel;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.table.Change;
import dev.blindfold.server.table.Indexes;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;

/** Finds the btrees in which some row's entry would no longer fit. A cell is longer than its value, and does not compress. */
final class IndexLengths {
    private static final int MOST_ROWS = 1_000_000;

    /** What an entry holds beside its header. */
    private static final int MOST_BYTES = 2696;

    private static final int MOST_BYTES_OF_A_CHARACTER = 4;

    /** Each with its table or the table's root, and its bare columns. Its predicate is of use while those are plain. */
    private static final String BTREES = """
            SELECT coalesce(pg_partition_root(indrelid), indrelid)::oid, c.relname,
                ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (indkey)),
                coalesce(pg_get_expr(indpred, indrelid), 'true'), indrelid::regclass
            FROM pg_index JOIN pg_class c ON c.oid = indexrelid JOIN pg_am m ON m.oid = relam
            WHERE amname = 'btree' AND coalesce(pg_partition_root(indrelid), indrelid) = ANY ($1::oid[])
              AND pg_relation_size(indrelid) > 0""";

    /** A cell takes so many bytes for each byte of its value, once that is filled to a multiple of the step. */
    private record Growth(int factor, int step, int overhead) {
        static Growth of(EncryptedColumn entry) {
            int pad = Optional.ofNullable(entry.label().pad()).orElse(1);
            return switch (entry.key().format()) {
                case ORDERED -> new Growth(entry.key().family() == Family.BYTEA ? 10 : 9, pad, 39);
                case ORDERED_BOLDYREVA -> new Growth(3, Math.max(pad, 8), 47);
                case DETERMINISTIC -> new Growth(1, Math.max(pad, 16), 26);
                default -> new Growth(1, Math.max(pad, 16), 50);
            };
        }

        long of(long bytes) {
            return factor * Math.ceilDiv(bytes, step) * step + overhead;
        }

        String sql(TableColumn column) {
            String value = column.quoted() + (column.column().type().is(SqlType.BYTEA) ? "" : "::text");
            return "coalesce(%d * ((octet_length(%s)::bigint + %d) / %d) + %d, 0)"
                    .formatted(factor * step, value, step - 1, step, overhead);
        }
    }

    private IndexLengths() {}

    /** Tells of each such index, with the columns that make it so. */
    static void judge(
            Rehearsal session,
            SchemaWork work,
            Collection<Change> changes,
            BiConsumer<Set<TableColumn.Id>, SqlException> refusals) {
        Map<Integer, List<Change>> byTable = changes.stream()
                .filter(change -> change.column().encrypted() == null && mostBytes(change) != 0)
                .collect(Collectors.groupingBy(change -> change.column().table().oid()));
        for (Row index : work.query(BTREES, SqlArrays.oids(byTable.keySet()))) {
            List<String> names = SqlArrays.names(index.text(2));
            List<Change> growing = byTable.getOrDefault(index.integer(0), List.of()).stream()
                    .filter(change -> names.contains(change.column().name()))
                    .toList();
            if (growing.stream().mapToLong(it -> growth(it).of(mostBytes(it))).sum() <= MOST_BYTES) {
                continue;
            }
            boolean plain = !growing.getFirst().column().table().isEncrypted();
            String sql =
                    "SELECT FROM (SELECT %s FROM ONLY %s WHERE %s LIMIT %d) bf$sample (bytes) WHERE bytes > %d LIMIT 1"
                            .formatted(
                                    String.join(
                                            " + ",
                                            Lists.map(growing, it -> growth(it).sql(it.column()))),
                                    index.text(4),
                                    plain ? index.text(3) : "true",
                                    MOST_ROWS,
                                    MOST_BYTES);
            // A table that cannot be read has a blocker of its own.
            session.attempt(() -> {
                if (!work.query(sql).isEmpty()) {
                    refusals.accept(
                            growing.stream().map(it -> it.column().id()).collect(Collectors.toSet()),
                            Indexes.tooLong(String.join(" or ", Lists.map(growing, it -> "column " + it.column()))));
                }
            });
        }
    }

    private static Growth growth(Change change) {
        return Growth.of(requireNonNull(change.target()));
    }

    /** Zero for a type whose values are all short. */
    private static long mostBytes(Change change) {
        EncryptedColumn entry = requireNonNull(change.target());
        int modifier = entry.type().modifier();
        return switch (entry.key().family()) {
            // The modifier is 4 more than the length.
            case TEXT -> modifier < 0 ? Integer.MAX_VALUE : (modifier - 4L) * MOST_BYTES_OF_A_CHARACTER;
            case BYTEA, OPAQUE -> Integer.MAX_VALUE;
            default -> 0;
        };
    }
}
