package dev.blindfold.server.session;

import static java.util.Objects.requireNonNullElse;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.server.execute.Planning;
import dev.blindfold.sql.bind.References;
import dev.blindfold.sql.introspect.Introspection;
import dev.blindfold.sql.largeobject.ObjectPlanner;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** The statements that read and write rows: relayed if all their tables are plain, and planned otherwise. */
final class RowCommands {
    private final ClientState state;

    RowCommands(ClientState state) {
        this.state = state;
    }

    Command of(ParsedStatement statement, List<SqlType> declared) {
        if (ObjectPlanner.mayHandleContent(statement)
                && state.catalog().objectKeys().areInUse()) {
            return new ObjectCommands(state).of(statement, declared);
        }
        Resolved resolved = resolve(state, statement);
        Planning planning = resolved.planning();
        if (resolved.isEncrypted() || resolved.namesRelation() || !planning.computesWithValues(declared)) {
            return of(resolved, declared);
        }
        return planning.planTableless(declared)
                .map(planned -> planned(resolved, planned))
                .orElseGet(() -> resolved.relayed().onlyForItsLiterals());
    }

    /** For a statement that the proxy has made for the database: only its tables decide whether it is planned. */
    Command ofTables(ParsedStatement statement, List<SqlType> declared) {
        return of(resolve(state, statement), declared);
    }

    private Command of(Resolved resolved, List<SqlType> declared) {
        return resolved.isEncrypted()
                ? planned(resolved, resolved.planning().planOrAdopt(declared))
                : resolved.relayed();
    }

    private Command planned(Resolved resolved, Planned planned) {
        ParsedStatement statement = resolved.statement();
        boolean onlyReads = !planned.writes()
                && !resolved.hasEffects()
                && resolved.planning().namesOnlyTables();
        if (planned.plan() instanceof Plan.Direct direct && !direct.readsPages()) {
            return new Command.Piped(planned, direct, resolved.effect(), resolved.current(), onlyReads);
        }
        Command.Shape shape = shape(state, statement, planned);
        return new Command.Local(
                () -> shape,
                (arguments, formats, sink) -> {
                    boolean last = state.takeLastOfBatch(planned) && !resolved.changesSettings();
                    Execution execution = new Execution(state, statement, planned, arguments);
                    if (last) {
                        execution.endBatchWith(
                                planned.plan(), state.isInBlock(), onlyReads && !state.batchHasChanges());
                    }
                    return run(execution, planned, resolved.effect(), formats, sink);
                },
                resolved.current(),
                planned,
                planned.writes() || resolved.changesSettings()
                        ? null
                        : (arguments, formats, spool, rows) -> new Execution(state, statement, planned, arguments)
                                .open(planned.plan(), formats, spool, rows),
                planned.plan() instanceof Plan.Staged staged && staged.canBePosted() && !resolved.changesSettings()
                        ? (arguments, tag) -> post(new Execution(state, statement, planned, arguments), staged, tag)
                        : null);
    }

    private void post(Execution execution, Plan.Staged plan, Consumer<String> tag) {
        Backend backend = state.backend();
        AtomicBoolean skipped = new AtomicBoolean();
        backend.then(execution::restartClock, () -> skipped.set(true));
        try {
            execution.post(plan, tag);
        } catch (SqlException e) {
            // An earlier statement's error has been taken for this one's on its way here.
            throw skipped.get() ? requireNonNullElse(backend.failure(), e) : e;
        }
    }

    /** A procedure may do anything to the session. */
    Command call(ParsedStatement statement) {
        Resolved resolved = resolve(state, statement);
        return new Command.Relayed(resolved.plainOnly("CALL").sql(), state::settingsChanged, resolved.current());
    }

    String run(
            ParsedStatement statement,
            Planned planned,
            Runnable effect,
            List<Parameter> arguments,
            Formats formats,
            Consumer<Row> sink) {
        return run(new Execution(state, statement, planned, arguments), planned, effect, formats, sink);
    }

    private String run(Execution execution, Planned planned, Runnable effect, Formats formats, Consumer<Row> sink) {
        Runnable guard = Printing.guard(state, planned, formats);
        String tag = execution.run(planned.plan(), formats, sink);
        effect.run();
        guard.run();
        return tag;
    }

    static Command.Shape shape(ClientState state, ParsedStatement statement, Planned planned) {
        Description description = Execution.describe(state, statement, planned);
        return new Command.Shape(description.parameters(), planned.returnsRows() ? description.fields() : null);
    }

    static Resolved resolve(ClientState state, ParsedStatement statement) {
        return resolve(state, statement, statement);
    }

    /** Looks only at the names in a part of the statement. */
    static Resolved resolve(ClientState state, ParsedStatement statement, ParsedStatement part) {
        state.checkSettings();
        Planning planning = new Planning(state, statement);
        References references = planning.references(part);
        WriteRights.require(state, part);
        if (references.usesEncryptedTable()) {
            Introspection.refuseDescriptions(part, state.catalog());
        }
        return new Resolved(
                statement,
                planning,
                state,
                references.usesEncryptedTable()
                        || statement.provenance().secret().isPresent(),
                references.namesRelation(),
                references.mayChangeSettings(),
                references.mayHaveEffects());
    }

    /** A statement whose names have been looked up. */
    record Resolved(
            ParsedStatement statement,
            Planning planning,
            ClientState state,
            boolean isEncrypted,
            boolean namesRelation,
            boolean changesSettings,
            boolean hasEffects) {
        Runnable effect() {
            return changesSettings ? state::settingsChanged : () -> {};
        }

        BooleanSupplier current() {
            return () -> {
                state.checkSettings();
                return planning.isCurrent();
            };
        }

        Command.Relayed relayed() {
            return new Command.Relayed(
                    state.catalog().introspection().rewrite(statement, state.catalog()), effect(), current());
        }

        Command.Relayed plainOnly(String what) {
            if (isEncrypted) {
                throw SqlException.refusal(
                        what + " cannot use an encrypted table in this way",
                        "Run the query as a statement of its own.");
            }
            return relayed();
        }
    }
}
