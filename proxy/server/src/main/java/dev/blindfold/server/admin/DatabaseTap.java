package dev.blindfold.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.MessageReader;
import dev.blindfold.pgwire.message.MessageWriter;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.pgwire.observe.Route;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.PlanObserver;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.sql.rel.Explanation;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Datum;
import dev.blindfold.values.Description;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads what really crosses a connection to the database, and pairs each statement with its rows. */
final class DatabaseTap implements PlanObserver {
    private static final int MOST_EXCHANGES = 40;
    private static final int MOST_PARAMETERS = 100;
    private static final int MOST_SQL_CHARACTERS = 20_000;

    private record Sent(String sql, List<@Nullable String> parameters, Grid returned, boolean own) {}

    private final MessageSink requests = new MessageSink(this::request);
    private final MessageSink answers = new MessageSink(this::answer);
    private final Map<String, String> statements = new HashMap<>();
    private final Map<String, Sent> portals = new HashMap<>();
    private final Map<String, Function<Formats, Grid>> clientsWork = new HashMap<>();
    private final Activity activity;
    private final Deque<Sent> unanswered = new ArrayDeque<>();
    private final List<Sent> kept = new ArrayList<>();
    private int unlisted;
    private @Nullable Sent unbound;
    private @Nullable Route route;
    private int statementsSeen;
    private volatile Trace.Account account = new Trace.Account(Route.RELAYED, null, null, List.of());

    DatabaseTap(Activity activity) {
        this.activity = activity;
    }

    /** The same connection, with this tap on it. */
    Wire on(Wire wire) {
        try {
            Socket socket = (Socket) wire.transport();
            return new Wire(
                    new MessageReader(tapped(socket.getInputStream())),
                    new MessageWriter(tapped(socket.getOutputStream())),
                    socket);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The script's own BEGIN comes first. */
    @Override
    public synchronized void statement(Route taken) {
        route = statementsSeen++ == 0 ? null : taken;
    }

    @Override
    public void running(Planned planned) {
        activity.running(planned);
        if (planned.plan() instanceof Plan.Direct direct) {
            expect(direct.text().sql(), direct, Grid.Printer.HEX);
        }
        Obstacle reason = planned.mainObstacle();
        if (reason != null) {
            Explanation explanation = planned.explanation();
            account = new Trace.Account(
                    Route.FINISHED,
                    reason.summary(),
                    explanation.hint(reason),
                    planned.plan() instanceof Plan.Finished ? explanation.nodes(reason) : List.of());
        }
    }

    @Override
    public void failed(SqlException error) {
        activity.failed(error);
    }

    /** Rows that are to be finished come in binary, and with no description. */
    @Override
    public void sending(Request request, Plan.Direct plan, Context context) {
        List<Description.Field> fields =
                context.database().describe(request.sql(), request.types()).fields();
        Values values = context.values();
        expect(request.sql(), plan, (column, value) -> {
            try {
                return new String(values.print(new Datum(fields.get(column).type(), value)), UTF_8);
            } catch (SqlException _) {
                return Grid.Printer.HEX.print(column, value);
            }
        });
    }

    synchronized Trace.@Nullable Account account() {
        return route == null ? null : new Trace.Account(route, account.reason(), account.hint(), account.nodes());
    }

    private synchronized void expect(String sql, Plan.Direct plan, Grid.Printer printer) {
        clientsWork.put(sql, formats -> new Grid(formats, Heading.of(plan), printer));
    }

    synchronized List<Trace.Exchange> exchanges() {
        return Lists.map(
                kept,
                sent -> new Trace.Exchange(
                        Grid.clip(sent.sql(), MOST_SQL_CHARACTERS),
                        sent.parameters(),
                        sent.returned().shown(),
                        sent.own()));
    }

    synchronized int unlisted() {
        return unlisted;
    }

    boolean hasOverflowed() {
        return requests.hasOverflowed() || answers.hasOverflowed();
    }

    private synchronized void request(Message message) {
        switch (message.type()) {
            case 'P' -> parse(Parse.read(message));
            case 'B' -> bind(Bind.read(message));
            case 'E' -> unanswered.add(portals.getOrDefault(message.string(), bare("", true)));
            case 'Q' -> unanswered.add(keep(bare(message.string(), true)));
            default -> {}
        }
    }

    private void parse(Parse parse) {
        statements.put(parse.name(), parse.sql());
        // The client's statement is listed even if the database rejects its text.
        if (parse.name().isEmpty()) {
            unbound = keep(bare(parse.sql(), false));
        }
    }

    private void bind(Bind bind) {
        String sql = statements.getOrDefault(bind.statement(), "");
        boolean clients = bind.statement().isEmpty();
        if (clients) {
            kept.remove(unbound);
        }
        List<@Nullable String> values = new ArrayList<>();
        for (Parameter value : bind.parameters().stream().limit(MOST_PARAMETERS).toList()) {
            values.add(Grid.show(value.bytes(), value.binary()));
        }
        boolean own = !clients && !clientsWork.containsKey(sql);
        Grid grid = clientsWork.getOrDefault(sql, Grid::new).apply(bind.results());
        portals.put(bind.portal(), keep(new Sent(sql, values, grid, own)));
    }

    private synchronized void answer(Message message) {
        Sent oldest = unanswered.peek();
        if (message.type() == 'E') {
            // The database skips the rest of the batch.
            unanswered.clear();
        } else if (oldest != null) {
            oldest.returned().accept(message);
            if (Reply.endsExecute(message)) {
                unanswered.remove();
            }
        }
    }

    /** Each kind has a quota of its own, so that look-ups cannot crowd out the client's statement. */
    private Sent keep(Sent sent) {
        if (kept.stream().filter(other -> other.own() == sent.own()).count() < MOST_EXCHANGES) {
            kept.add(sent);
        } else {
            unlisted++;
        }
        return sent;
    }

    private static Sent bare(String sql, boolean own) {
        return new Sent(sql, List.of(), new Grid(Formats.TEXT), own);
    }

    /** A wire reads and writes only arrays. */
    private InputStream tapped(InputStream source) {
        return new FilterInputStream(source) {
            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                int count = in.read(bytes, offset, length);
                answers.write(bytes, offset, Math.max(count, 0));
                return count;
            }
        };
    }

    private OutputStream tapped(OutputStream target) {
        return new FilterOutputStream(target) {
            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                requests.write(bytes, offset, length);
                out.write(bytes, offset, length);
            }
        };
    }
}
