package dev.blindfold.pgwire.backend;

import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Descriptions;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Runs the proxy's own statements under names of their own, so the client's unnamed statement and portal survive. */
final class BackendChannel implements SqlChannel {
    static final String NAME = "blindfold internal";
    private static final int MOST_KEPT = 64;

    /** A kept statement reads its literals only once. Functions' names are in double quotes. */
    private static final Pattern QUOTED_CLOCK =
            Pattern.compile("(?i)(?<![\"a-z])(now|today|tomorrow|yesterday)(?![\"a-z])");

    private final Backend backend;
    private final IdentityHashMap<String, String> kept = new IdentityHashMap<>();
    private boolean endsBatch;
    private int cursors;
    private int statements;

    BackendChannel(Backend backend) {
        this.backend = backend;
    }

    @Override
    public Description describe(String sql, List<SqlType> parameterTypes) {
        List<SqlType> parameters = new ArrayList<>();
        List<Description.Field> fields = new ArrayList<>();
        parse(sql, parameterTypes, Reply.IGNORE);
        backend.describe('S', NAME, message -> {
            if (message.type() == 't') {
                parameters.addAll(Descriptions.readTypes(message));
                return false;
            }
            fields.addAll(Descriptions.readFields(message));
            return true;
        });
        backend.close('S', NAME, Reply.IGNORE);
        backend.await();
        return new Description(parameters, fields);
    }

    @Override
    public String run(Request request, Consumer<Row> sink) {
        boolean last = takeEndsBatch();
        bindOnce(request, Reply.IGNORE);
        return execute(sink, last);
    }

    @Override
    public String runRepeated(Request request, Consumer<Row> sink) {
        boolean last = takeEndsBatch();
        String name = bindRepeated(request, Reply.IGNORE);
        String tag = execute(sink, last);
        if (name != null) {
            kept.put(request.sql(), name);
        }
        return tag;
    }

    @Override
    public void post(Request request, Consumer<String> tag, UnaryOperator<SqlException> explain) {
        Reply reply = new Reply() {
            @Override
            public boolean accept(Message message) {
                if (message.type() == 'C') {
                    tag.accept(message.string());
                }
                return true;
            }

            @Override
            public SqlException explain(SqlException error) {
                return explain.apply(error);
            }

            @Override
            public void abandon() {
                kept.remove(request.sql());
            }
        };
        String name = bindRepeated(request, reply);
        if (name != null) {
            kept.put(request.sql(), name);
        }
        backend.execute(NAME, 0, reply);
        backend.close('P', NAME, Reply.IGNORE);
    }

    @Override
    public void endBatchWithNext() {
        endsBatch = true;
    }

    void forgetStatements() {
        kept.clear();
        statements = 0;
    }

    @Override
    public Cursor open(Request request) {
        String portal = NAME + " " + ++cursors;
        bind(portal, request, Reply.IGNORE);
        return new Cursor() {
            @Override
            public boolean fetch(int count, Consumer<Row> sink) {
                StringBuilder tag = new StringBuilder();
                backend.execute(portal, count, rows(sink, tag));
                backend.await();
                return tag.isEmpty();
            }

            @Override
            public void close() {
                if (!backend.isFailed()) {
                    backend.close('P', portal, Reply.IGNORE);
                }
            }
        };
    }

    @Override
    public void stayBusy(BooleanSupplier wanted) {
        Naps.take(backend, wanted);
    }

    private boolean takeEndsBatch() {
        boolean last = endsBatch;
        endsBatch = false;
        return last;
    }

    private void bindOnce(Request request, Reply reply) {
        bind(NAME, request, reply);
        backend.close('S', NAME, Reply.IGNORE);
    }

    /** Returns the statement's name, if it can be kept. It is kept only if it works, so one that DDL has spoiled is made again. */
    private @Nullable String bindRepeated(Request request, Reply reply) {
        String name = kept.remove(request.sql());
        if (name == null) {
            if (!request.changed().isEmpty()
                    || QUOTED_CLOCK.matcher(request.sql()).find()) {
                bindOnce(request, reply);
                return null;
            }
            if (statements == MOST_KEPT) {
                forgetStatements();
            }
            name = NAME + " " + statements++;
            backend.close('S', name, Reply.IGNORE);
            backend.parse(new Parse(name, request.sql(), request.types()), reply);
        }
        backend.close('P', NAME, Reply.IGNORE);
        backend.bind(new Bind(NAME, name, request.parameters(), request.results()), reply);
        return name;
    }

    private String execute(Consumer<Row> sink, boolean last) {
        StringBuilder tag = new StringBuilder();
        backend.execute(NAME, 0, rows(sink, tag));
        backend.close('P', NAME, Reply.IGNORE);
        if (last) {
            backend.syncEarly();
        }
        backend.await();
        return tag.toString();
    }

    private void parse(String sql, List<SqlType> types, Reply reply) {
        // An error may have left the last one open.
        backend.close('S', NAME, Reply.IGNORE);
        backend.parse(new Parse(NAME, sql, types), reply);
    }

    private void bind(String portal, Request request, Reply reply) {
        request.changed().forEach(it -> setLocally(it.setting(), it.atParse()));
        parse(request.sql(), request.types(), reply);
        request.changed().forEach(it -> setLocally(it.setting(), it.current()));
        backend.close('P', portal, Reply.IGNORE);
        backend.bind(new Bind(portal, NAME, request.parameters(), request.results()), reply);
    }

    private void setLocally(String setting, String value) {
        String name = NAME + " setting";
        Request request = Request.of("SELECT pg_catalog.set_config($1, $2, true)", setting, value);
        backend.close('S', name, Reply.IGNORE);
        backend.parse(new Parse(name, request.sql(), request.types()), Reply.IGNORE);
        backend.bind(new Bind(name, name, request.parameters(), request.results()), Reply.IGNORE);
        backend.execute(name, 0, Reply::endsExecute);
        backend.close('P', name, Reply.IGNORE);
        backend.close('S', name, Reply.IGNORE);
    }

    private static Reply rows(Consumer<Row> sink, StringBuilder tag) {
        return message -> {
            if (message.type() == 'D') {
                sink.accept(new Row(message.values()));
            } else if (message.type() == 'C') {
                tag.append(message.string());
            }
            return Reply.endsExecute(message);
        };
    }
}
