package dev.blindfold.server.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Descriptions;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.server.execute.Pulled;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.values.Description;
import dev.blindfold.values.Settings;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A portal whose command the proxy runs. If the client asks for some of its rows, the others wait. */
final class LocalPortal implements Portal {
    private final ClientState state;
    private final Prepared statement;
    private final Command.Local command;
    private final Bind bind;
    private @Nullable ReadAhead result;

    /** The settings that its rows are printed under, if it has a plan. */
    private @Nullable Settings settings;

    private long sent;
    private boolean executed;

    LocalPortal(ClientState state, Prepared statement, Command.Local command, Bind bind) {
        this.state = state;
        this.statement = statement;
        this.command = command;
        this.bind = bind;
    }

    /** Runs the command now, if it is a query. */
    void open() {
        if (isQuery()) {
            state.backend().await();
            result = begin(null);
        }
    }

    void close() {
        if (result != null) {
            result.close();
        }
    }

    @Override
    public Prepared statement() {
        return statement;
    }

    @Override
    public void describe(Consumer<Message> description, Runnable noRows) {
        Planned planned = command.planned();
        List<Description.Field> fields = command.shape().get().fields();
        if (fields == null) {
            state.backend().then(noRows);
            return;
        }
        state.requireUnaborted();
        state.backend().then(() -> {
            statement.promise(fields);
            description.accept(
                    Descriptions.ofFields(planned == null ? fields : planned.inPortal(fields), bind.results()));
        });
    }

    @Override
    public void execute(int mostRows, Runnable beforeRow, Consumer<Message> end) {
        Command.Poster poster = executed ? null : command.poster();
        if (poster != null) {
            state.requireUnaborted();
            requireCurrent();
            poster.post(bind.parameters(), tag -> end.accept(completion(tag)));
            state.executed();
            executed = true;
            return;
        }
        state.backend().await();
        state.requireUnaborted();
        List<Description.Field> fields = command.shape().get().fields();
        boolean resumed = executed;
        if (resumed && fields == null) {
            throw new SqlException(
                    SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "portal \"" + bind.portal() + "\" cannot be run");
        }
        Consumer<Row> client = row -> {
            beforeRow.run();
            state.client().out().begin('D').values(row.values()).end();
        };
        if (result == null) {
            requireCurrent();
            state.aboutToRun(mostRows <= 0 ? command.planned() : null);
            result = begin(mostRows <= 0 ? client : null);
        } else {
            result.resume();
        }
        executed = true;
        if (!resumed && mostRows > 0 && result.rows().size() > mostRows) {
            refuseSkippingLocked();
        }
        long count = send(result, mostRows, client);
        boolean suspended = mostRows > 0 && count == mostRows;
        String tag = resumed ? result.tag().replaceFirst("\\d+$", Long.toString(count)) : result.tag();
        Message last = suspended ? new Message('s', new byte[0]) : completion(tag);
        state.backend().then(() -> end.accept(last));
    }

    /** Passes over up to this many rows, and says how many there were. Empty unless it is a query that has begun. */
    OptionalLong skip(long mostRows) {
        if (result == null || !isQuery()) {
            return OptionalLong.empty();
        }
        refuseSkippingLocked();
        result.resume();
        executed = true;
        long first = sent;
        while (sent - first < mostRows && result.has(sent)) {
            result.rows().dropBefore(++sent);
        }
        return OptionalLong.of(sent - first);
    }

    /** Like PostgreSQL, it does not look past the last row that was asked for. */
    private long send(ReadAhead ahead, int mostRows, Consumer<Row> client) {
        long first = sent;
        UnaryOperator<Row> printing = settings == null || !ahead.has(sent)
                ? UnaryOperator.identity()
                : Printing.again(
                        state, settings, requireNonNull(command.shape().get().fields()), bind.results());
        while ((mostRows <= 0 || sent - first < mostRows) && ahead.has(sent)) {
            client.accept(printing.apply(ahead.rows().get(sent)));
            ahead.rows().dropBefore(++sent);
        }
        return sent - first;
    }

    /** Time has passed since Bind, and unlike a portal in the database this one holds no locks. */
    private void requireCurrent() {
        if (!command.current().getAsBoolean()) {
            throw new SqlException(SqlState.SERIALIZATION_FAILURE, "a table changed between Bind and Execute");
        }
    }

    private static Message completion(String tag) {
        return new Message('C', (tag + '\0').getBytes(UTF_8));
    }

    private boolean isQuery() {
        return command.planned() != null && !command.writes();
    }

    /** With no sink, the rows wait. */
    private ReadAhead begin(@Nullable Consumer<Row> sink) {
        settings = command.planned() == null ? null : state.settings();
        Command.Opener opener = sink == null ? command.opener() : null;
        ReadAhead ahead = ReadAhead.of(
                state,
                sink == null && isQuery(),
                (spool, rows) -> opener != null
                        ? opener.open(bind.parameters(), bind.results(), spool, rows)
                        : Pulled.atOnce(() -> command.runner()
                                .run(bind.parameters(), bind.results(), sink != null ? sink : rows::add)));
        state.executed();
        return ahead;
    }

    private void refuseSkippingLocked() {
        Planned planned = command.planned();
        if (planned != null && planned.plan().skipsLocked()) {
            throw requireNonNull(planned.reason())
                    .refusal("With SKIP LOCKED, it would lock more rows than the client has asked for.");
        }
    }
}
