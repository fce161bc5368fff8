package dev.blindfold.server.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Descriptions;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.server.execute.Budget;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Description;
import dev.blindfold.values.Settings;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A portal whose command the proxy runs. It keeps the rows that the client has not yet asked for. */
final class LocalPortal implements Portal {
    /** What running the command has left, and the settings that its rows were printed under, if it has a plan. */
    private record Result(
            Deque<Row> rows,
            String tag,
            @Nullable SqlException failure,
            @Nullable Settings settings) {}

    private final ClientState state;
    private final Prepared statement;
    private final Command.Local command;
    private final Bind bind;
    private @Nullable Result result;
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
            result = readAhead();
        }
    }

    @Override
    public void describe(Consumer<Message> description, Runnable noRows) {
        Planned planned = command.planned();
        List<Description.Field> fields = Lists.ifPresent(
                command.shape().get().fields(), described -> planned == null ? described : planned.inPortal(described));
        if (fields == null) {
            state.backend().then(noRows);
            return;
        }
        state.requireUnaborted();
        state.backend().then(() -> {
            statement.promise(fields);
            description.accept(Descriptions.ofFields(fields, bind.results()));
        });
    }

    @Override
    public void execute(int mostRows, Runnable beforeRow, Consumer<Message> end) {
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
            // Time has passed since Bind, and unlike a portal in the database this one holds no locks.
            if (!command.current().getAsBoolean()) {
                throw new SqlException(SqlState.SERIALIZATION_FAILURE, "a table changed between Bind and Execute");
            }
            result = mostRows > 0 && isQuery() ? readAhead() : runToEnd(mostRows <= 0 ? client : null);
        }
        executed = true;
        if (!resumed && mostRows > 0 && result.rows().size() > mostRows) {
            refuseSkippingLocked();
        }
        int sent = send(result, mostRows, client);
        // Like PostgreSQL, it does not look past the last row that was asked for.
        boolean suspended = mostRows > 0 && sent == mostRows;
        if (!suspended && result.failure() != null) {
            throw result.failure();
        }
        String tag = resumed ? result.tag().replaceFirst("\\d+$", Integer.toString(sent)) : result.tag();
        Message last = suspended ? new Message('s', new byte[0]) : new Message('C', (tag + '\0').getBytes(UTF_8));
        state.backend().then(() -> end.accept(last));
    }

    private int send(Result held, int mostRows, Consumer<Row> client) {
        UnaryOperator<Row> printing = held.settings() == null || held.rows().isEmpty()
                ? UnaryOperator.identity()
                : Printing.again(
                        state,
                        held.settings(),
                        requireNonNull(command.shape().get().fields()),
                        bind.results());
        int sent = 0;
        for (; !held.rows().isEmpty() && (mostRows <= 0 || sent < mostRows); sent++) {
            client.accept(printing.apply(held.rows().remove()));
        }
        return sent;
    }

    private boolean isQuery() {
        return command.planned() != null && !command.writes();
    }

    private Result readAhead() {
        Settings settings = state.settings();
        ReadAhead ahead = ReadAhead.of(state, this::run);
        return new Result(new ArrayDeque<>(ahead.rows()), ahead.tag(), ahead.failure(), settings);
    }

    /** With no sink, the rows are kept. */
    private Result runToEnd(@Nullable Consumer<Row> sink) {
        Deque<Row> rows = new ArrayDeque<>();
        Budget budget = new Budget(Long.MAX_VALUE);
        Settings settings = command.planned() == null ? null : state.settings();
        return new Result(rows, run(sink != null ? sink : row -> rows.add(budget.count(row))), null, settings);
    }

    private String run(Consumer<Row> sink) {
        String tag = command.runner().run(bind.parameters(), bind.results(), sink);
        state.executed();
        return tag;
    }

    private void refuseSkippingLocked() {
        Planned planned = command.planned();
        if (planned != null && planned.plan() instanceof Plan.Finished it && it.skipsLocked()) {
            throw requireNonNull(planned.reason())
                    .refusal("With SKIP LOCKED, it would lock more rows than the client has asked for.");
        }
    }
}
