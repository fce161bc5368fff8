package dev.blindfold.server.admin;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.observe.Observer;
import dev.blindfold.pgwire.observe.Observers;
import dev.blindfold.pgwire.observe.Route;
import dev.blindfold.pgwire.observe.Stage;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.execute.PlanObserver;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;

/** Adds up what all sessions report. Every tag comes from an enum, so nothing that a client sent can be in one. */
final class Metrics implements Observers {
    private enum Origin {
        PROXY,
        DATABASE
    }

    private static final double NANOS_PER_SECOND = 1e9;

    private final Map<Route, Counter> statements;
    private final Map<Origin, Counter> errors;
    private final Map<Stage, Counter> seconds;
    private final Counter refusals;
    private final Counter finishedRows;
    private final Activity activity;
    private final String mainDatabase;

    Metrics(MeterRegistry registry, Activity activity, Connector connector) {
        this.activity = activity;
        mainDatabase = connector.address().database();
        statements = tagged(registry, "blindfold.statements", "Statements, by how they were served", Route.class);
        errors = tagged(registry, "blindfold.errors", "Errors other than refusals, by who raised them", Origin.class);
        seconds = tagged(registry, "blindfold.stage.seconds", "Time that sessions spent in each stage", Stage.class);
        refusals = Counter.builder("blindfold.refusals")
                .description("Statements that the proxy refused with 0A000")
                .register(registry);
        finishedRows = Counter.builder("blindfold.finished.rows")
                .description("Rows fetched to be finished outside the database")
                .register(registry);
    }

    @Override
    public Observer forSession(String database) {
        boolean isMain = database.equals(mainDatabase);
        Stopwatch stopwatch = new Stopwatch(
                System::nanoTime,
                (stage, nanos) -> requireNonNull(seconds.get(stage)).increment(nanos / NANOS_PER_SECOND));
        return new PlanObserver() {
            @Override
            public Span time(Stage stage) {
                return stopwatch.enter(stage);
            }

            @Override
            public void statement(Route route) {
                requireNonNull(statements.get(route)).increment();
            }

            @Override
            public void failed(SqlException error) {
                counterOf(error).increment();
                if (isMain) {
                    activity.failed(error);
                }
            }

            @Override
            public void running(Planned planned) {
                if (isMain) {
                    activity.running(planned);
                }
            }

            @Override
            public void finishing() {
                finishedRows.increment();
            }
        };
    }

    private Counter counterOf(SqlException error) {
        Origin origin = ErrorResponse.isFromDatabase(error) ? Origin.DATABASE : Origin.PROXY;
        return origin == Origin.PROXY && error.state().equals(SqlState.FEATURE_NOT_SUPPORTED)
                ? refusals
                : requireNonNull(errors.get(origin));
    }

    private static <E extends Enum<E>> Map<E, Counter> tagged(
            MeterRegistry registry, String name, String description, Class<E> tag) {
        Map<E, Counter> counters = new EnumMap<>(tag);
        for (E value : tag.getEnumConstants()) {
            counters.put(
                    value,
                    Counter.builder(name)
                            .description(description)
                            .tag(
                                    tag.getSimpleName().toLowerCase(Locale.ROOT),
                                    value.name().toLowerCase(Locale.ROOT))
                            .register(registry));
        }
        return counters;
    }
}
