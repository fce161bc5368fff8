package dev.blindfold.server.relabel;

import dev.blindfold.server.table.SchemaWork;

/** Tells how far each table has come, by the values that have been encrypted. */
final class RowProgress implements SchemaWork.RowCounter {
    private final OnlineChange.Progress progress;
    private String step = "";
    private long expected;
    private long done;

    RowProgress(OnlineChange.Progress progress) {
        this.progress = progress;
    }

    @Override
    public void begin(String table, long values) {
        step = table;
        expected = values;
        done = 0;
        advance(0);
    }

    /** The database has yet to rewrite the table when the last value is encrypted, so that is not the end. */
    @Override
    public void advance(int values) {
        done += values;
        if (expected > 0) {
            progress.report(step, Math.min(done, expected) * 9, expected * 10);
        }
    }

    @Override
    public void finish() {
        progress.report(step, 1, 1);
    }
}
