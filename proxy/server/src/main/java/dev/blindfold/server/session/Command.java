package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.pgwire.observe.Route;
import dev.blindfold.server.execute.Pulled;
import dev.blindfold.server.spool.RowSpool;
import dev.blindfold.server.spool.Spool;
import dev.blindfold.sql.introspect.EditedText;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the session does for one parsed statement. */
sealed interface Command {
    /** Whether what it was planned for still holds. This may use the database. */
    BooleanSupplier current();

    /** The plan, if it is a statement over encrypted tables. */
    default @Nullable Planned planned() {
        return null;
    }

    /** Whether it is known to write. */
    default boolean writes() {
        Planned planned = planned();
        return planned != null && planned.writes();
    }

    default Route route() {
        return switch (this) {
            case Relayed _ -> Route.RELAYED;
            case Piped _ -> Route.REWRITTEN;
            case Local it
            when it.planned() != null -> it.planned().plan() instanceof Plan.Direct ? Route.REWRITTEN : Route.FINISHED;
            case Local _ -> Route.COMMAND;
        };
    }

    /**
     * It concerns no encrypted column, so its messages pass through.
     *
     * @param effect what the session must note once it has sent it for execution
     * @param writtenPosition takes an error's position from this text to the client's statement
     * @param anyLiterals whether the same statement with other literals may be relayed too
     */
    record Relayed(
            String sql,
            Runnable effect,
            BooleanSupplier current,
            boolean showsViews,
            IntUnaryOperator writtenPosition,
            boolean anyLiterals)
            implements Command {
        Relayed(String sql, Runnable effect, BooleanSupplier current, boolean showsViews) {
            this(sql, effect, current, showsViews, IntUnaryOperator.identity(), true);
        }

        Relayed(EditedText text, Runnable effect, BooleanSupplier current) {
            this(
                    text.sql(),
                    effect,
                    current,
                    text.sql().contains("blindfold.pg_get_viewdef")
                            || text.sql().contains("blindfold.policy_text"),
                    text::writtenPosition,
                    true);
        }

        Relayed with(Runnable otherEffect, BooleanSupplier otherCurrent) {
            return new Relayed(sql, otherEffect, otherCurrent, showsViews, writtenPosition, anyLiterals);
        }

        Relayed onlyForItsLiterals() {
            return new Relayed(sql, effect, current, showsViews, writtenPosition, false);
        }

        Relayed(String sql, Runnable effect, BooleanSupplier current) {
            this(sql, effect, current, false);
        }

        /** Passes a message of its answer to the client. */
        void relay(Message message, ClientState state) {
            MessageWriter out = state.client().out();
            if (showsViews && message.type() == 'D') {
                out.begin('D')
                        .values(shown(new Row(message.values()), state).values())
                        .end();
            } else {
                out.relay(message);
            }
        }

        Row shown(Row row, ClientState state) {
            return showsViews ? state.catalog().sealedViews().open(row) : row;
        }

        static Relayed of(String sql, Runnable effect) {
            return new Relayed(sql, effect, () -> true);
        }

        @Override
        public String toString() {
            return "Relayed";
        }
    }

    /**
     * One rewritten statement, whose messages are translated as they pass.
     *
     * @param onlyReads whether it leaves nothing that a rollback would have to undo
     */
    record Piped(Planned planned, Plan.Direct plan, Runnable effect, BooleanSupplier current, boolean onlyReads)
            implements Command {}

    /** The proxy runs it, in steps of its own, when it is executed. */
    record Local(
            Supplier<Shape> shape,
            Runner runner,
            BooleanSupplier current,
            @Nullable Planned planned,
            @Nullable Opener opener,
            @Nullable Poster poster)
            implements Command {
        /** A statement that runs in one go. */
        Local(Supplier<Shape> shape, Runner runner, BooleanSupplier current, @Nullable Planned planned) {
            this(shape, runner, current, planned, null, null);
        }

        /** A command that is not a planned statement. */
        Local(Supplier<Shape> shape, Runner runner, BooleanSupplier current) {
            this(shape, runner, current, null);
        }
        /** A command with no parameters and no rows, whose action returns its tag. */
        static Local of(Supplier<String> action) {
            return new Local(() -> Shape.NOTHING, (_, _, _) -> action.get(), () -> true);
        }
    }

    /** A local command's parameters and outputs; no outputs, as opposed to an empty list, means that it returns no rows. */
    record Shape(List<SqlType> parameters, @Nullable List<Description.Field> fields) {
        static final Shape NOTHING = new Shape(List.of(), null);

        static Shape oneColumn(List<SqlType> parameters, String name, SqlType type) {
            return new Shape(parameters, List.of(new Description.Field(name, 0, 0, type, -1)));
        }
    }

    /** Begins a query whose rows are to be pulled. */
    interface Opener {
        Pulled open(List<Parameter> arguments, Formats formats, Spool spool, RowSpool rows);
    }

    /** Runs a write with no rows among messages that are still unanswered, and leaves its own last one so. */
    interface Poster {
        void post(List<Parameter> arguments, Consumer<String> tag);
    }

    interface Runner {
        /** Returns the command tag. */
        String run(List<Parameter> arguments, Formats formats, Consumer<Row> sink);
    }
}
