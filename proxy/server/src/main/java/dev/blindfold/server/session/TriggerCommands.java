package dev.blindfold.server.session;

import dev.blindfold.server.ddl.SchemaCommand;
import dev.blindfold.server.trigger.DeferredTriggers;
import dev.blindfold.server.trigger.Truncation;
import dev.blindfold.sql.command.SetConstraints;
import dev.blindfold.sql.ddl.Truncate;
import dev.blindfold.sql.parse.ParsedStatement;
import java.util.function.BooleanSupplier;

/** The statements that fire triggers without writing rows. */
final class TriggerCommands {
    private TriggerCommands() {}

    /** COMMIT or PREPARE TRANSACTION is relayed unless a deferred trigger is waiting for it. */
    static Command commit(ClientState state, ParsedStatement statement, Runnable effect, BooleanSupplier holds) {
        DeferredTriggers deferred = state.deferredTriggers();
        if (!deferred.mayBeWaiting()) {
            return new Command.Relayed(statement.sql(), effect, () -> !deferred.mayBeWaiting() && holds.getAsBoolean());
        }
        return new Command.Local(
                () -> Command.Shape.NOTHING,
                (_, _, _) -> {
                    state.beforeCommit();
                    String tag = state.database().execute(statement.sql());
                    effect.run();
                    return tag;
                },
                holds);
    }

    static Command setConstraints(ClientState state, ParsedStatement statement) {
        return Command.Local.of(() -> {
            String tag = state.database().execute(statement.sql());
            if (state.isInBlock()) {
                state.deferredTriggers().set(SetConstraints.of(statement));
            }
            return tag;
        });
    }

    /** RESET ALL is relayed unless the transaction has a log of deferred triggers. */
    static Command resetAll(ClientState state, ParsedStatement statement) {
        DeferredTriggers deferred = state.deferredTriggers();
        if (!deferred.mayBeWaiting()) {
            return new Command.Relayed(statement.sql(), state::settingsChanged, () -> !deferred.mayBeWaiting());
        }
        return Command.Local.of(() -> {
            String tag = deferred.across(() -> state.database().execute(statement.sql()));
            state.settingsChanged();
            return tag;
        });
    }

    static Command truncate(ClientState state, ParsedStatement statement) {
        return Command.Local.of(() -> {
            state.checkSettings();
            state.deferredTriggers().before(statement);
            return Truncation.run(state, Truncate.of(statement), () -> new SchemaCommand(state).run(statement));
        });
    }
}
