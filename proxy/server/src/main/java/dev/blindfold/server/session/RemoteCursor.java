package dev.blindfold.server.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.sql.command.Motion;
import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.print.Printed;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A cursor of the database's, whose rows the proxy decrypts. */
final class RemoteCursor implements CursorReader {
    private final Execution execution;
    private final Plan.Direct plan;
    private final int remembered;
    private List<String> current = List.of();

    /** @param remembered how many of the last outputs {@link #current} will be asked for */
    RemoteCursor(Execution execution, Plan.Direct plan, int remembered) {
        this.execution = execution;
        this.plan = plan;
        this.remembered = remembered;
    }

    @Override
    public String move(String sql, Motion motion, Formats formats, Consumer<Row> sink) {
        // Only a FETCH shows which row a motion ends on.
        boolean fetches = motion.silent() && remembered > 0 && !motion.stays() && !motion.isUnbounded();
        String sent = fetches ? "FETCH" + sql.substring(afterFirstWord(sql)) : sql;
        @Nullable Row[] last = new Row[1];
        String tag = execution.run(plan, new Printed(sent, Map.of()), List.of(), formats, row -> {
            last[0] = row;
            if (!fetches) {
                sink.accept(row);
            }
        });
        long rows = Long.parseLong(tag.substring(tag.indexOf(' ') + 1));
        if (!motion.stays()) {
            current = last[0] != null && motion.endsOnRow(rows) ? Addresses.last(last[0], remembered) : List.of();
        }
        return motion.tag(rows);
    }

    @Override
    public Optional<List<String>> current(int count) {
        return Optional.of(current).filter(it -> !it.isEmpty());
    }

    private static int afterFirstWord(String sql) {
        byte[] text = sql.getBytes(UTF_8);
        return new String(text, 0, requireNonNull(new Lexer(text, 0).next()).end(), UTF_8).length();
    }
}
