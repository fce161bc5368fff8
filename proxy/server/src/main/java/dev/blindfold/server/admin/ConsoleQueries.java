package dev.blindfold.server.admin;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.advice.Advice;
import dev.blindfold.server.advice.Advisor;
import dev.blindfold.server.auth.User;
import dev.blindfold.server.databases.Databases;
import dev.blindfold.server.databases.Visit;
import dev.blindfold.server.home.Home;
import dev.blindfold.server.keys.MasterKey;
import dev.blindfold.server.listen.Listener;
import dev.blindfold.server.listen.Sessions;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.relabel.OperatorSession;
import dev.blindfold.server.relabel.PolicyPlan;
import dev.blindfold.server.relabel.PolicyPlanner;
import dev.blindfold.server.relabel.Rehearsal;
import dev.blindfold.server.session.ClientSession;
import dev.blindfold.server.verify.ExposureSurvey;
import dev.blindfold.server.workload.Statistics;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;

/** The console's work on the database. A statement goes through a session like any client's, with a tap behind it. */
final class ConsoleQueries {
    private static final int MOST_AT_ONCE = 4;
    private static final Duration TIME_LIMIT = Duration.ofSeconds(30);

    private final Connector connector;
    private final Databases databases;
    private final Sessions.Source source;
    private final Listener listener;
    private final Activity activity;
    private final MasterKey master;
    private final Home home;
    private final Semaphore seats = new Semaphore(MOST_AT_ONCE);

    ConsoleQueries(
            Connector connector,
            Databases databases,
            Sessions.Source source,
            Listener listener,
            Activity activity,
            MasterKey master,
            Home home) {
        this.activity = activity;
        this.master = master;
        this.home = home;
        this.connector = connector;
        this.databases = databases;
        this.source = source;
        this.listener = listener;
    }

    /** Counting scans the tables. */
    List<ColumnReport> columns(boolean counted) {
        return seated(() -> {
            try (Visit visit = databases.enter();
                    OperatorSession session = visit.database().operator(_ -> {})) {
                session.transact(() -> session.database().execute("SET statement_timeout = " + TIME_LIMIT.toMillis()));
                return ColumnReport.of(
                        counted ? ExposureSurvey.of(session) : ExposureSurvey.uncounted(session),
                        visit.database().catalog(),
                        activity);
            }
        });
    }

    Advice advice() {
        return rehearse(session -> Advisor.advise(session, Policy.read(home), Statistics.read(session)));
    }

    /** Of the file as it is now, which may not be what the proxy started with. */
    PolicyPlan plan() {
        return rehearse(session -> PolicyPlanner.plan(session, Policy.require(home)));
    }

    private <T> T rehearse(Function<Rehearsal, T> work) {
        return seated(() -> {
            try (Rehearsal session = Rehearsal.open(connector, master, home)) {
                return work.apply(session);
            }
        });
    }

    Trace run(User user, String sql) {
        return ScriptedClient.objectionTo(sql).map(Trace::of).orElseGet(() -> trace(user, sql));
    }

    private Trace trace(User user, String sql) {
        return seated(() -> {
            DatabaseTap tap = new DatabaseTap(activity);
            ScriptedClient client = new ScriptedClient();
            Map<String, String> settings = Map.of("application_name", "blindfold console");
            try (Sessions sessions = source.enter(user, connector.address().database());
                    Backend backend = user.connect(connector, settings).through(tap::on)) {
                Wire wire = client.sending(sql);
                ClientSession session = sessions.open(user, wire, backend, null);
                backend.observe(tap);
                runToEnd(session, wire);
            }
            return client.trace(tap);
        });
    }

    private static void runToEnd(ClientSession session, Wire client) {
        FutureTask<Boolean> task = new FutureTask<>(() -> {
            session.run();
            try {
                // A session flushes only when it waits for its client, and this one has said everything in advance.
                client.out().flush();
                return true;
            } catch (UncheckedIOException _) {
                // A row was too large, which the trace reports.
                return false;
            }
        });
        Thread.ofPlatform()
                .daemon()
                .name("console")
                .stackSize(ClientSession.STACK_BYTES)
                .start(task);
        try {
            task.get(TIME_LIMIT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException _) {
            // Should it not heed this, it ends when its connection is closed.
            session.cancel();
            throw new SqlException(
                    SqlState.QUERY_CANCELED, "the console gives a statement " + TIME_LIMIT.toSeconds() + " seconds");
        } catch (ExecutionException e) {
            throw new IllegalStateException(e);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw notServing();
        }
    }

    private <T> T seated(Supplier<T> work) {
        // Until the clients' port opens, the policy file may not have been applied.
        if (!listener.isOpen()) {
            throw notServing();
        }
        if (!seats.tryAcquire()) {
            throw new SqlException(SqlState.TOO_MANY_CONNECTIONS, "the console is busy: try again later");
        }
        try {
            return work.get();
        } catch (SetupException e) {
            // Its text is meant for whoever runs the proxy, and only an admin gets this far.
            throw new SqlException(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, String.valueOf(e.getMessage()));
        } catch (UncheckedIOException _) {
            throw new SqlException(SqlState.CONNECTION_FAILURE, "the connection to the database broke");
        } finally {
            seats.release();
        }
    }

    private static SqlException notServing() {
        return new SqlException(SqlState.CANNOT_CONNECT_NOW, "the proxy is starting or shutting down");
    }
}
