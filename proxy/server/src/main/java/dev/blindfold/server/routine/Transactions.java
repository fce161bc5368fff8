package dev.blindfold.server.routine;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Grammar;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.routine.Step;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** What routines do to the transaction: savepoints for handlers, COMMIT and ROLLBACK, and settings that last for a call. */
final class Transactions {
    private static final String INVALID_TRANSACTION_TERMINATION = "2D000";

    /** Where a block with handlers has begun. Exactly one of the methods ends it. */
    final class Savepoint {
        private final String name = Name.quote("blindfold block " + ++depth);
        private final int outer = depth - 1;

        void release() {
            execute("RELEASE SAVEPOINT " + name);
            depth = outer;
        }

        /** Says whether the error was the database's own. */
        boolean rollBack() {
            boolean fromDatabase = host.recover();
            execute("ROLLBACK TO SAVEPOINT " + name);
            host.recover();
            release();
            return fromDatabase;
        }

        /** The error goes on, and whatever handles it undoes this block too. */
        void abandon() {
            depth = outer;
        }
    }

    private final Interpreter interpreter;
    private final RoutineHost host;
    private int depth;

    Transactions(Interpreter interpreter, RoutineHost host) {
        this.interpreter = interpreter;
        this.host = host;
    }

    /**
     * A handler would turn a refusal, which PostgreSQL would not have raised, or a sign of tampering into a wrong answer.
     * PostgreSQL's own errors of the same class have no hint.
     */
    static boolean mayBeCaught(SqlException error) {
        boolean isRefusal = error.state().equals(SqlState.FEATURE_NOT_SUPPORTED)
                && !ErrorResponse.isFromDatabase(error)
                && error.fields().containsKey(SqlException.HINT);
        return !ErrorResponse.isFatal(error)
                && !isRefusal
                && !Set.of(SqlState.DATA_CORRUPTED, SqlState.PROGRAM_LIMIT_EXCEEDED)
                        .contains(error.state());
    }

    /** No block is open where a client's statement begins. */
    void reset() {
        depth = 0;
    }

    Savepoint savepoint() {
        host.requireBlock();
        Savepoint savepoint = new Savepoint();
        execute("SAVEPOINT " + savepoint.name);
        return savepoint;
    }

    void end(Step.End step, boolean allowed) {
        if (!allowed || depth > 0) {
            throw new SqlException(
                    INVALID_TRANSACTION_TERMINATION,
                    allowed
                            ? "cannot " + (step.commits() ? "commit" : "roll back")
                                    + " while a subtransaction is active"
                            : "invalid transaction termination");
        }
        List<String> kept = step.chain()
                ? List.of("transaction_isolation", "transaction_read_only", "transaction_deferrable")
                : List.of();
        List<String> values = Lists.map(kept, interpreter::setting);
        host.requireBlock();
        execute(step.commits() ? "COMMIT" : "ROLLBACK");
        if (step.chain()) {
            host.requireBlock();
            IntStream.range(0, kept.size())
                    .forEach(i -> host.context()
                            .database()
                            .execute("SET LOCAL %s = %s".formatted(kept.get(i), Printer.quote(values.get(i)))));
        }
    }

    /** Applies a routine's SET clauses and SECURITY DEFINER around a call. */
    <T> T around(Code code, Supplier<T> call) {
        SequencedMap<String, String> wanted = new LinkedHashMap<>(code.settings());
        if (code.securityDefiner() && mustChangeRole(code)) {
            wanted.putFirst("role", code.owner());
        }
        return under(wanted, code.isUnquoted() ? () -> asBound(call) : call);
    }

    /** Runs text that PostgreSQL would have bound when it was made. */
    <T> T asBound(Supplier<T> text) {
        SequencedMap<String, String> wanted = new LinkedHashMap<>();
        host.context().catalog().operatorPath().ifPresent(path -> wanted.put("search_path", path));
        return under(wanted, text);
    }

    private <T> T under(SequencedMap<String, String> wanted, Supplier<T> call) {
        SequencedMap<String, String> before = new LinkedHashMap<>();
        T result;
        try {
            wanted.forEach((name, value) -> {
                before.put(name, interpreter.setting(name));
                set(name, value);
            });
            result = call.get();
        } catch (SqlException error) {
            // No rollback need follow: a policy keeps the error of its value until the value is used.
            try {
                before.reversed().forEach(this::set);
            } catch (SqlException _) {
                // The database has failed too, and its rollback restores them.
            }
            throw error;
        }
        before.reversed().forEach(this::set);
        return result;
    }

    private boolean mustChangeRole(Code code) {
        Row row = host.context()
                .database()
                .query(
                        "SELECT current_user OPERATOR(pg_catalog.=) $1::pg_catalog.name, pg_catalog.pg_has_role(session_user, $1::pg_catalog.name, $2)",
                        code.owner(),
                        Grammar.current().major() < 16 ? "MEMBER" : "SET")
                .getFirst();
        if (!row.flag(0) && !row.flag(1)) {
            throw SqlException.refusal(
                    "SECURITY DEFINER routine %s runs on the trusted side, where it cannot have the rights of its owner %s"
                            .formatted(code.name().name(), code.owner()),
                    "Make the session's role a member of the owner, or make the routine SECURITY INVOKER.");
        }
        return !row.flag(0);
    }

    private void set(String name, String value) {
        if (!interpreter.setting(name).equals(value)) {
            host.context().database().query("SELECT pg_catalog.set_config($1, $2, true)", name, value);
            host.settingsChanged();
        }
    }

    private void execute(String sql) {
        host.prepare(interpreter.runner().statement(sql), List.of()).run(List.of(), Formats.TEXT, _ -> {});
        host.executed();
    }
}
