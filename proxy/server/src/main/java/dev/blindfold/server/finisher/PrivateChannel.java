package dev.blindfold.server.finisher;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * Turns the private database's own troubles into errors that mean something to a client. What a sink throws, such as
 * the failure of the client's socket, passes unchanged.
 */
final class PrivateChannel implements SqlChannel {
    /** Disk full, out of memory, and past temp_file_limit. */
    private static final Set<String> EXHAUSTED = Set.of("53100", "53200", "53400");

    private static final class SinkFailure extends RuntimeException {
        private final RuntimeException thrown;

        SinkFailure(RuntimeException thrown) {
            this.thrown = thrown;
        }
    }

    private final SqlChannel channel;
    private final UnaryOperator<SqlException> explanation;

    PrivateChannel(SqlChannel channel, UnaryOperator<SqlException> explanation) {
        this.channel = channel;
        this.explanation = explanation;
    }

    @Override
    public Description describe(String sql, List<SqlType> parameterTypes) {
        return explaining(() -> channel.describe(sql, parameterTypes));
    }

    @Override
    public String run(Request request, Consumer<Row> sink) {
        return explaining(() -> channel.run(request, marking(sink)));
    }

    @Override
    public Cursor open(Request request) {
        Cursor cursor = explaining(() -> channel.open(request));
        return new Cursor() {
            @Override
            public boolean fetch(int rows, Consumer<Row> sink) {
                return explaining(() -> cursor.fetch(rows, marking(sink)));
            }

            @Override
            public void close() {
                explaining(() -> {
                    cursor.close();
                    return cursor;
                });
            }
        };
    }

    static Consumer<Row> marking(Consumer<Row> sink) {
        return row -> {
            try {
                sink.accept(row);
            } catch (RuntimeException e) {
                throw new SinkFailure(e);
            }
        };
    }

    <T> T explaining(Supplier<T> call) {
        return translating(() -> {
            try {
                return call.get();
            } catch (SqlException e) {
                throw explanation.apply(e);
            }
        });
    }

    static <T> T translating(Supplier<T> call) {
        try {
            return call.get();
        } catch (SinkFailure e) {
            throw e.thrown;
        } catch (UncheckedIOException _) {
            throw died();
        } catch (SqlException e) {
            if (EXHAUSTED.contains(e.state())) {
                throw new SqlException(
                                SqlState.PROGRAM_LIMIT_EXCEEDED,
                                "finishing this statement outside the database needs too much memory")
                        .with(
                                SqlException.HINT,
                                "Filter on more columns that the database can compare, or raise BLINDFOLD_FINISH_MEMORY_MB.");
            }
            throw ErrorResponse.isFatal(e) ? died() : e;
        }
    }

    /** Not of class 08, which would make a driver drop its own sound connection. */
    private static SqlException died() {
        return new SqlException(
                        SqlState.SYSTEM_ERROR, "the proxy's private PostgreSQL stopped while finishing this statement")
                .with(SqlException.HINT, "It restarts by itself, so the statement can be tried again.");
    }
}
