package dev.blindfold.server.session;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.sql.command.Transaction;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementKind;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One Query message. Each of its statements is planned only when those before it have run, since they may define or
 * label what it uses, and goes to the database by the extended protocol, which can carry ciphertext as parameters.
 */
final class SimpleQuery {
    private final ClientState state;
    private final Statements statements;
    private final Portals portals;
    private final Backend backend;
    private final MessageWriter out;

    /** Whether the proxy has opened a transaction, to stand for the one that PostgreSQL puts around several statements. */
    private boolean implicitBlock;

    private boolean explicitBlock;
    private @Nullable Message description;
    private @Nullable Message completion;

    SimpleQuery(ClientState state, Statements statements, Portals portals) {
        this.state = state;
        this.statements = statements;
        this.portals = portals;
        this.backend = state.backend();
        this.out = state.client().out();
    }

    /** Runs it to the database's ReadyForQuery. */
    void run(String sql) {
        state.catchUp();
        state.running(() -> sql);
        state.syncFollows(false);
        explicitBlock = state.isInBlock();
        statements.forgetUnnamed();
        Compiled compiled = statements.compiler().compile(sql, List.of(), Compiler.Use.QUERY, this::runSeveral);
        if (compiled != null) {
            if (compiled.command() instanceof Command.Relayed relayed
                    && compiled.literals().isEmpty()
                    && backend.queryEndsBatch()
                    && !state.isInOwnBlock()) {
                portals.close("");
                relay(compiled.source(), relayed);
                return;
            }
            state.syncFollows(true);
            run(compiled);
        }
        boolean inDatabase = portals.find("") instanceof Portal.Remote || compiled == null;
        portals.close("");
        if (state.isInBlock() && inDatabase) {
            backend.close('P', "", Reply.IGNORE);
        }
        // As in PostgreSQL, the last statement is complete only if the commit succeeds.
        state.sync();
        sendCompletion();
    }

    /** After an error, and with the database ready again. */
    void abandon() {
        if (implicitBlock) {
            backend.transact(channel -> channel.execute("ROLLBACK"));
        }
    }

    private void relay(Supplier<ParsedStatement> source, Command.Relayed command) {
        state.observer().statement(command.route());
        Reply reply = message -> {
            command.relay(message, state);
            return Reply.endsExecute(message);
        };
        backend.query(command.sql(), Replies.explained(reply, source, command), () -> {
            state.catalog().valuesSent();
            command.effect().run();
        });
    }

    private void runSeveral(List<ParsedStatement> parsed) {
        parsed.forEach(this::runOneOfSeveral);
        if (implicitBlock) {
            state.deferredTriggers().fireAll();
            implicitBlock = false;
            state.database().execute("COMMIT");
        }
    }

    private void runOneOfSeveral(ParsedStatement statement) {
        sendCompletion();
        state.catchUp();
        if (statement.is(StatementKind.TRANSACTION)) {
            if (controlTransaction(statement)) {
                return;
            }
        } else if (!explicitBlock && !implicitBlock) {
            state.database().execute("BEGIN");
            state.executed();
            state.blockBegan();
            implicitBlock = true;
        }
        run(new Compiled(statement, List.of(), statements.commands().of(statement, List.of())));
        backend.await();
    }

    /** Follows the statement's effect on the block, and says whether that is all there is to do. */
    private boolean controlTransaction(ParsedStatement statement) {
        Transaction transaction = Transaction.of(statement);
        Transaction.Action action = transaction.action();
        boolean wasImplicit = implicitBlock;
        boolean begins = transaction.begins();
        boolean ends = Set.of(Transaction.Action.COMMIT, Transaction.Action.ROLLBACK, Transaction.Action.PREPARE)
                        .contains(action)
                && !transaction.chain();
        if (wasImplicit && !begins && !ends) {
            throw new SqlException(
                    SqlState.NO_ACTIVE_SQL_TRANSACTION, "this statement can only be used in transaction blocks");
        }
        implicitBlock = false;
        explicitBlock = begins || (explicitBlock && !ends);
        if (wasImplicit && ends) {
            state.notice(
                    "WARNING",
                    new SqlException(SqlState.NO_ACTIVE_SQL_TRANSACTION, "there is no transaction in progress"));
        }
        // The open transaction simply becomes the client's.
        if (wasImplicit && begins) {
            if (!transaction.modes().isEmpty()) {
                state.database().execute("SET TRANSACTION " + transaction.modes());
            }
            out.begin('C')
                    .string(action == Transaction.Action.BEGIN ? "BEGIN" : "START TRANSACTION")
                    .end();
            return true;
        }
        return false;
    }

    private void run(Compiled compiled) {
        List<SqlType> parameters = switch (compiled.command()) {
            case Command.Piped it -> it.planned().parameters();
            case Command.Local it -> it.shape().get().parameters();
            case Command.Relayed _ -> List.of();
        };
        if (parameters.size() > compiled.literals().size()) {
            throw new SqlException(SqlState.UNDEFINED_PARAMETER, "there is no parameter $" + parameters.size());
        }
        Prepared statement = statements.add("", compiled, () -> {});
        statements.forgetUnnamed();
        ParsedStatement source = compiled.source().get();
        Formats formats = statements.commands().cursors().formatsOf(source);
        Portal portal = portals.bind(statement, new Bind("", "", List.of(), formats), () -> {});
        // PostgreSQL runs anything but a plain query to its end before it describes the rows.
        boolean describesFirst =
                source.is(StatementKind.SELECT) && !compiled.command().writes();
        portal.describe(describesFirst ? out::relay : message -> description = message, () -> {});
        portal.execute(0, this::sendDescription, message -> {
            sendDescription();
            completion = message;
        });
    }

    private void sendDescription() {
        if (description != null) {
            out.relay(description);
            description = null;
        }
    }

    private void sendCompletion() {
        if (completion != null) {
            out.relay(completion);
            completion = null;
        }
    }
}
