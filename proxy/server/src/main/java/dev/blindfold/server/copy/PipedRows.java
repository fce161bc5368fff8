package dev.blindfold.server.copy;

import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Planning;
import dev.blindfold.server.execute.RowFeed;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.write.CopyPlanner;
import dev.blindfold.values.Datum;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Rows that go through the row pipeline, for triggers, generated columns, checks over whole rows or WHERE. */
final class PipedRows implements CopyIn.Sink {
    private static final int BATCH_ROWS = 4096;
    private static final int BATCH_BYTES = 2 << 20;

    private final CopyTable table;
    private final SkippedRows skipped;
    private final RowReader reader;
    private final RowFeed feed;
    private final boolean whole;
    private long rowsHeld;
    private long bytesHeld;

    PipedRows(
            Context context,
            ParsedStatement statement,
            CopyTable table,
            CopyOptions options,
            @Nullable Expr where,
            SkippedRows skipped) {
        this.table = table;
        this.skipped = skipped;
        reader = new RowReader(
                context,
                statement,
                table,
                options,
                table.errors(),
                type -> options.isBinary() || !Plan.Carrier.of(type).asText());
        feed = new RowFeed(
                context,
                statement,
                new Planning(context, statement)
                        .planCopy(CopyPlanner.statement(
                                table.relation().name(), Lists.map(table.written(), Relation.Column::name), where)));
        whole = table.tellsStatements(context.database());
    }

    @Override
    public void open(Runnable accepted) {
        feed.start();
        accepted.run();
    }

    @Override
    public void add(List<InputRow> rows, long bytes) {
        RowReader.Batch batch = reader.readAll(rows);
        skipped.addAll(batch.skipped());
        for (int row = 0; row < batch.rows().size(); row++) {
            feed.next(table.errors().around(batch.rows().get(row)));
            List<@Nullable Datum> values = batch.values().get(row);
            for (int i = 0; i < values.size(); i++) {
                Datum value = values.get(i);
                if (value == null || !RowFormat.isDefault(value.bytes())) {
                    feed.set(i, value);
                } else if (!feed.takeDefault(i)) {
                    throw table.errors()
                            .inRow(
                                    RowReader.noDefault(table.written().get(i)),
                                    batch.rows().get(row));
                }
            }
        }
        rowsHeld += rows.size();
        bytesHeld += bytes;
        if (batch.error() != null) {
            // An earlier row may have an error of its own.
            flush();
            throw batch.error();
        }
        if (!whole && (rowsHeld >= BATCH_ROWS || bytesHeld >= BATCH_BYTES)) {
            flush();
        }
    }

    @Override
    public void flush() {
        if (!whole && rowsHeld > 0) {
            feed.write();
            rowsHeld = 0;
            bytesHeld = 0;
        }
    }

    @Override
    public boolean hasFailed() {
        return false;
    }

    @Override
    public String finish() {
        if (whole) {
            feed.write();
        }
        long written = feed.end();
        // A row counts whatever an INSTEAD OF trigger returns.
        return "COPY " + (table.relation().kind() == 'v' ? feed.taken() : written);
    }

    @Override
    public RuntimeException fail(RuntimeException cause) {
        return cause;
    }
}
