package dev.blindfold.server.admin;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** What was lately refused or finished in the main database, in memory alone. It keeps no statement and no value. */
final class Activity {
    private static final int MOST_KINDS = 1000;
    private static final Duration REMEMBERED = Duration.ofHours(24);

    /** Finding the label that would help plans the statement again. */
    private static final Duration BETWEEN_HINTS = Duration.ofSeconds(10);

    /** As the console shows it. */
    record Event(boolean refused, String what, String hint, long count, long secondsAgo) {}

    /** @param column the id of its entry; 0 if only the text names it */
    private record Kind(boolean refused, int column, String what) {}

    private static final class Tally {
        private final AtomicLong count = new AtomicLong();
        private volatile long last;
        private volatile long hinted;
        private volatile String hint = "";
    }

    private final Cache<Kind, Tally> kinds = Caffeine.newBuilder()
            .maximumSize(MOST_KINDS)
            .expireAfterAccess(REMEMBERED)
            .build();

    void running(Planned planned) {
        // The recheck of rows that a label has narrowed is no reason to change it.
        Obstacle reason = planned.heavy();
        if (reason != null && !reason.isLight()) {
            note(
                    new Kind(false, reason.column().id(), reason.summary()),
                    () -> planned.explanation().hint(reason));
        }
    }

    void failed(SqlException error) {
        if (error.state().equals(SqlState.FEATURE_NOT_SUPPORTED) && !ErrorResponse.isFromDatabase(error)) {
            int column = error.getCause() instanceof Obstacle it ? it.column().id() : 0;
            note(
                    new Kind(true, column, Grid.clip(error.text())),
                    () -> error.fields().getOrDefault(SqlException.HINT, ""));
        }
    }

    /** The latest first. */
    List<Event> of(EncryptedColumn column) {
        Pattern named = Pattern.compile("(?<![\\w$])" + Pattern.quote(column.name()) + "(?![\\w$])");
        long now = System.nanoTime();
        List<Event> events = new ArrayList<>();
        kinds.asMap().forEach((kind, tally) -> {
            if (kind.column() == 0 ? named.matcher(kind.what()).find() : kind.column() == column.id()) {
                events.add(new Event(
                        kind.refused(),
                        kind.what(),
                        tally.hint,
                        tally.count.get(),
                        Duration.ofNanos(Math.max(0, now - tally.last)).toSeconds()));
            }
        });
        events.sort(Comparator.comparingLong(Event::secondsAgo));
        return events;
    }

    private void note(Kind kind, Supplier<String> hint) {
        Tally tally = kinds.get(kind, _ -> new Tally());
        long now = System.nanoTime();
        tally.last = now;
        if (tally.count.getAndIncrement() == 0 || now - tally.hinted > BETWEEN_HINTS.toNanos()) {
            tally.hinted = now;
            tally.hint = hint.get();
        }
    }
}
