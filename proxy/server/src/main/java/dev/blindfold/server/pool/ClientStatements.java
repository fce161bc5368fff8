package dev.blindfold.server.pool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Descriptions;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A client's prepared statements, which are parsed again on whatever connection it needs them. */
final class ClientStatements {
    private static final String OWN = "blindfold ";
    private static final String WITH_DRAWN = OWN + "drawn";

    /** Longer parameters are not searched for statements that a routine may run. */
    private static final int LONGEST_RUN = 4096;

    /** Sends messages as they are. */
    interface Sender {
        void parse(Parse parse, Reply reply);

        void close(String statement, Reply reply);
    }

    private static final class Statement {
        private Parse parse;
        private final long parsed = System.nanoTime();

        /** Where it was last used under one of the pool's names. */
        private SharedStatements.@Nullable Entry entry;

        /** The stay in which the database has it under its own name. */
        private @Nullable Stay named;

        /** What the text was last read against, and what that gave. */
        private @Nullable KnownCode code;

        private Traces traces = Traces.NONE;

        Statement(Parse parse) {
            this.parse = parse;
        }
    }

    private final Borrower borrower;
    private final Sender sender;
    private final Map<String, Statement> byName = new HashMap<>();

    ClientStatements(Borrower borrower, Sender sender) {
        this.borrower = borrower;
        this.sender = sender;
    }

    /** The unnamed statement, and those that the proxy closes as soon as they have run, keep their names. */
    static boolean keepsName(String name) {
        return name.isEmpty() || (name.startsWith(OWN) && !Character.isDigit(name.charAt(name.length() - 1)));
    }

    /** Notes a statement without showing it to the database. */
    void defer(Parse parse) {
        byName.put(parse.name(), new Statement(parse));
    }

    /** The database always gets it, so that the client hears of its errors now. */
    void parse(Parse parse, Reply reply) {
        Statement statement = new Statement(parse);
        before(reply, () -> nameExecuted(traces(statement)));
        byName.put(parse.name(), statement);
        Reply watched = new Watched(reply, () -> byName.remove(parse.name(), statement));
        if (keepsName(parse.name())) {
            parseUnderName(statement, watched);
        } else {
            parseShared(statement, watched);
        }
    }

    /** Returns what brings the statement back, in case the Close is skipped. */
    Runnable close(String name) {
        Statement statement = byName.remove(name);
        if (statement == null) {
            return () -> {};
        }
        Link link = borrower.link();
        if (link != null && statement.entry != null) {
            link.statements().release(statement.entry);
        }
        return () -> byName.put(name, statement);
    }

    void forgetNamed() {
        byName.keySet().removeIf(name -> !keepsName(name));
    }

    /** Makes sure that the connection has the statement, and returns its name there. On failure the reply is abandoned. */
    String toDescribe(String name, Reply reply) {
        Statement statement = byName.get(name);
        if (statement == null) {
            return name;
        }
        before(reply, () -> nameExecuted(traces(statement)));
        return place(statement, reply);
    }

    /** Reads a statement's description. The client may rely on those types of parameters, whatever DDL follows. */
    Consumer<Message> typing(String name) {
        Statement statement = byName.get(name);
        return message -> {
            if (statement != null && message.type() == 't') {
                List<SqlType> types = Descriptions.readTypes(new Message('t', message.body()));
                statement.parse = new Parse(name, statement.parse.sql(), types);
            }
        };
    }

    /** Like {@link #toDescribe}, for a statement that is about to run. */
    String toBind(Bind bind, Reply reply) {
        Statement statement = byName.get(bind.statement());
        if (statement == null) {
            return bind.statement();
        }
        Traces traces = traces(statement);
        before(reply, () -> prepareFor(traces, bind.parameters()));
        Statement drawing = withDrawn(statement, WITH_DRAWN);
        String name;
        if (drawing == null) {
            name = place(statement, reply);
        } else {
            name = WITH_DRAWN;
            before(reply, () -> name(drawing));
        }
        if (traces.has(Trace.DEALLOCATES)) {
            forgetPlaces();
        }
        return name;
    }

    /** The text to send for a simple query. */
    String toQuery(String sql, Reply reply) {
        Traces traces = borrower.code().of(sql);
        before(reply, () -> prepareFor(traces, List.of()));
        byName.remove("");
        if (traces.has(Trace.DEALLOCATES)) {
            forgetPlaces();
        }
        return traces.has(Trace.READS_DRAWN) ? borrower.drawn().supply(sql) : sql;
    }

    /** The database may no longer have any statement. */
    void forgetPlaces() {
        shared().removeAll();
        byName.forEach((name, statement) -> statement.named = keepsName(name) ? statement.named : null);
    }

    private Traces traces(Statement statement) {
        KnownCode code = borrower.code();
        if (!code.equals(statement.code)) {
            statement.traces = code.of(statement.parse.sql());
            statement.code = code;
        }
        return statement.traces;
    }

    private void prepareFor(Traces traces, List<Parameter> parameters) {
        borrower.note(traces);
        for (int index : traces.settingParameters()) {
            byte[] name = index < parameters.size() ? parameters.get(index).bytes() : null;
            if (name != null) {
                borrower.note(TraceReader.ofSetting(new String(name, UTF_8)));
            }
        }
        if (traces.has(Trace.DRAWS_BY_PARAMETER)) {
            texts(parameters).forEach(name -> borrower.note(borrower.code().ofSequence(name)));
        }
        if (traces.has(Trace.EXECUTES)) {
            texts(parameters).forEach(text -> borrower.note(borrower.code().ofValue(text)));
            for (Statement executed : executedBy(traces)) {
                Traces inner = traces(executed);
                borrower.note(inner.settingParameters().isEmpty() ? inner : inner.and(Traces.of(Trace.PINS)));
            }
        }
        nameExecuted(traces);
        if (traces.has(Trace.LISTS_STATEMENTS)) {
            showOnlyOwn();
        }
    }

    private static List<String> texts(List<Parameter> parameters) {
        return parameters.stream()
                .flatMap(parameter -> Stream.ofNullable(parameter.bytes()))
                .filter(text -> text.length <= LONGEST_RUN)
                .map(text -> new String(text, UTF_8))
                .toList();
    }

    /** EXECUTE finds a statement by the client's name for it. */
    private void nameExecuted(Traces traces) {
        if (traces.has(Trace.EXECUTES)) {
            for (Statement executed : executedBy(traces)) {
                Statement drawing = withDrawn(executed, executed.parse.name());
                if (drawing != null) {
                    executed.named = null;
                }
                name(drawing == null ? executed : drawing);
            }
        }
    }

    /** A stand-in for one run, if the statement needs values that were drawn on other connections. */
    private @Nullable Statement withDrawn(Statement statement, String name) {
        Parse parse = statement.parse;
        String sql = traces(statement).has(Trace.READS_DRAWN) ? borrower.drawn().supply(parse.sql()) : parse.sql();
        return sql.equals(parse.sql()) ? null : new Statement(new Parse(name, sql, parse.types()));
    }

    private List<Statement> executedBy(Traces traces) {
        return byName.values().stream()
                .filter(it -> !keepsName(it.parse.name())
                        && traces.words().contains(it.parse.name().toLowerCase(Locale.ROOT)))
                .toList();
    }

    /** For {@code pg_prepared_statements}: no statement of another client's, and its own under their names. */
    private void showOnlyOwn() {
        shared().removeAll();
        shared().sweep(sender::close);
        for (String name : List.copyOf(shared().named())) {
            if (!byName.containsKey(name)) {
                sender.close(name, Reply.IGNORE);
            }
        }
        byName.values().stream()
                .filter(it -> !it.parse.name().isEmpty() && !it.parse.name().startsWith(OWN))
                .toList()
                .forEach(this::name);
    }

    private String place(Statement statement, Reply reply) {
        Parse parse = statement.parse;
        if (isNamed(statement)) {
            return parse.name();
        }
        if (keepsName(parse.name())) {
            before(reply, () -> parseUnderName(statement, explaining(reply)));
            return parse.name();
        }
        SharedStatements.Entry entry = statement.entry;
        if (entry == null || !shared().stillServes(entry, scope())) {
            SharedStatements.Key key = key(parse);
            statement.entry = key == null ? null : shared().find(key, statement.parsed);
            if (statement.entry == null) {
                before(reply, () -> parseShared(statement, explaining(reply)));
            }
        }
        return requireNonNull(statement.entry).name();
    }

    private boolean isNamed(Statement statement) {
        return statement.named != null && statement.named.equals(borrower.stay());
    }

    private void name(Statement statement) {
        if (!isNamed(statement)) {
            sender.close(statement.parse.name(), Reply.IGNORE);
            parseUnderName(statement, Reply.IGNORE);
        }
    }

    private void parseUnderName(Statement statement, Reply reply) {
        shared().named().add(statement.parse.name());
        statement.named = borrower.stay();
        sender.parse(statement.parse, new Watched(reply, () -> statement.named = null));
    }

    private void parseShared(Statement statement, Reply reply) {
        SharedStatements shared = shared();
        SharedStatements.Entry entry = shared.add(key(statement.parse));
        Reply watched = new Watched(reply, () -> shared.remove(entry));
        statement.entry = entry;
        before(watched, () -> shared.sweep(sender::close));
        sender.parse(new Parse(entry.name(), statement.parse.sql(), statement.parse.types()), watched);
    }

    /** A literal such as {@code 'now'} is read once, for the client that prepares it. */
    private SharedStatements.@Nullable Key key(Parse parse) {
        Object scope = scope();
        return scope == null || borrower.code().of(parse.sql()).has(Trace.READS_CLOCK)
                ? null
                : new SharedStatements.Key(parse.sql(), parse.types(), scope);
    }

    private @Nullable Object scope() {
        return borrower.isSettled() ? borrower.settings().reading() : null;
    }

    private SharedStatements shared() {
        return requireNonNull(borrower.link()).statements();
    }

    /** Sends what has to precede a message. If that fails, the message is never sent. */
    private static void before(Reply reply, Runnable sending) {
        try {
            sending.run();
        } catch (SqlException e) {
            reply.abandon();
            throw e;
        }
    }

    /** For a Parse that the client did not ask for, whose error is that of the message after it. */
    private static Reply explaining(Reply next) {
        return new Reply() {
            @Override
            public boolean accept(Message message) {
                return true;
            }

            @Override
            public SqlException explain(SqlException error) {
                return next.explain(error);
            }
        };
    }
}
