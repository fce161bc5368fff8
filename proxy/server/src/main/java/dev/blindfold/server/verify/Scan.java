package dev.blindfold.server.verify;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One pass over a site, which holds few rows in memory however large the table. */
final class Scan {
    /** With row security off, a policy gives an error where it would silently hide rows. */
    static final Map<String, String> SETTINGS = Map.of(
            "application_name", "blindfold verify",
            "client_encoding", "UTF8",
            "search_path", "pg_catalog, pg_temp",
            "row_security", "off",
            "default_transaction_isolation", "read committed",
            "statement_timeout", "0");

    private static final int PLACES_SHOWN = 20;
    private static final int MOST_ROWS = 256;
    private static final int BATCH_BYTES = 1 << 20;

    /** Judges a cell, which is not null, and its companions. It may use the connection. */
    interface Check {
        boolean isSound(byte[] cell, List<byte @Nullable []> companions);

        default boolean isSoundNull(List<byte @Nullable []> companions) {
            return companions.stream().allMatch(Objects::isNull);
        }
    }

    private Scan() {}

    /** @param companions SQL for each */
    static void run(SqlChannel database, Site site, List<String> companions, Check check, Report report) {
        String sql = "SELECT ctid::text, " + Name.quote(site.column())
                + companions.stream().map(companion -> ", " + companion).collect(Collectors.joining())
                + " FROM ONLY " + site.relation().sql() + " bf$row";
        long checked = 0;
        long failed = 0;
        List<String> places = new ArrayList<>();
        try (SqlChannel.Cursor cursor = database.open(Request.of(sql).binary())) {
            int longest = 1;
            int wanted = 1;
            for (List<Row> rows = cursor.fetch(wanted); !rows.isEmpty(); rows = cursor.fetch(wanted)) {
                for (Row row : rows) {
                    byte[] cell = row.raw(1);
                    List<byte @Nullable []> rest =
                            row.values().subList(2, row.values().size());
                    boolean sound = cell == null ? check.isSoundNull(rest) : check.isSound(cell, rest);
                    checked += cell == null && sound ? 0 : 1;
                    longest = Math.max(longest, cell == null ? 0 : cell.length);
                    if (!sound && ++failed <= PLACES_SHOWN) {
                        places.add(row.text(0));
                    }
                }
                wanted = Math.clamp(BATCH_BYTES / longest, 1, Math.min(2 * wanted, MOST_ROWS));
            }
        }
        report.scanned(site, checked, failed, places);
    }

    /** Runs work in a transaction of its own, so that one unreadable table does not hide the state of the others. */
    static void attempt(Backend backend, String column, Report report, Consumer<SqlChannel> work) {
        try {
            backend.transact(database -> {
                work.accept(database);
                return true;
            });
        } catch (SqlException e) {
            if (ErrorResponse.isFatal(e)) {
                throw e;
            }
            report.couldNotRead(column, e.text() + " (" + e.state() + ")");
        }
    }
}
