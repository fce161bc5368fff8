package dev.blindfold.server.relabel;

import dev.blindfold.server.table.SchemaWork;

/** Tells how far one label has come, by the rows that it has encrypted. */
final class RowProgress implements SchemaWork.RowCounter {
    private final String step;
    private final OnlineChange.Progress progress;
    private long expected;
    private long done;

    RowProgress(String step, OnlineChange.Progress progress) {
        this.step = step;
        this.progress = progress;
    }

    @Override
    public void expect(long rows) {
        expected += rows;
        advance(0);
    }

    /** The database has yet to rewrite the table when the last row is encrypted, so that is not the end. */
    @Override
    public void advance(int rows) {
        done += rows;
        if (expected > 0) {
            progress.report(step, Math.min(done, expected) * 9, expected * 10);
        }
    }

    void finish() {
        progress.report(step, 1, 1);
    }
}
