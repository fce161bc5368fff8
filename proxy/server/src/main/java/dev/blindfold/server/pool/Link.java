package dev.blindfold.server.pool;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Greeting;
import dev.blindfold.pgwire.backend.Reply;
import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.message.Bind;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.pgwire.message.Parse;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.lease.Claims;
import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One of a pool's connections to the database. Only the holder of its place uses it. */
final class Link {
    private static final String OWN = "blindfold pool";

    private final Login login;
    private final String era;
    private final Defaults defaults;
    private final Backend backend;
    private final CatalogService catalog;
    private final Claims claims;
    private final Map<String, String> identity;
    private final SharedStatements statements = new SharedStatements();

    /** The custom settings that exist here. Nothing but a new connection removes one. */
    private final Set<String> defined = new HashSet<>();

    /** Other things that only a new connection is rid of. See {@link ClientSettings#mark}. */
    private final Set<Object> marks = new HashSet<>();

    private boolean enrolled;
    private long restingSince = System.nanoTime();

    /** The settings under which the database made the plans that it keeps for routines; null if not known. */
    private @Nullable Object plannedUnder;

    private volatile @Nullable Stay stay;
    private volatile boolean pinned;

    /** Takes over a new connection, and closes it on failure. */
    Link(Login login, String era, Backend backend, CatalogService catalog) {
        this.login = login;
        this.era = era;
        this.backend = backend;
        this.catalog = catalog;
        try {
            Row row = call(Request.of(
                            "SELECT pg_catalog.pg_backend_pid(), SESSION_USER, pg_catalog.current_setting('role')"))
                    .getFirst();
            claims = new Claims(row.integer(0), backend.isOnStandby(), backend::cancel);
            identity = Map.of(ClientSettings.USER, row.text(1), ClientSettings.ROLE, row.text(2));
            defaults = Defaults.of(call(Defaults.QUERY), row.text(2));
        } catch (RuntimeException e) {
            backend.close();
            throw e;
        }
        try {
            claims();
        } catch (SqlException _) {
            // The first look-up tries again, and tells the client.
        }
    }

    Login login() {
        return login;
    }

    /** The {@link KnownCode#era} in which it was opened. */
    String era() {
        return era;
    }

    Defaults defaults() {
        return defaults;
    }

    Greeting greeting() {
        return backend.greeting();
    }

    Backend backend() {
        return backend;
    }

    SharedStatements statements() {
        return statements;
    }

    Set<String> defined() {
        return defined;
    }

    Set<Object> marks() {
        return marks;
    }

    /** The connection is listed in the database once, whoever uses it. */
    Claims claims() {
        if (!enrolled) {
            catalog.enrol(claims);
            enrolled = true;
        }
        return claims;
    }

    /** Returns what releases the claims that have been made so far. */
    Runnable endBatch() {
        return claims.endBatch();
    }

    boolean beganWith(String setting, String value) {
        return value.equals(identity.get(setting));
    }

    @Nullable
    Stay stay() {
        return stay;
    }

    boolean isDeserted() {
        Stay last = stay;
        return last == null || last.isDeserted();
    }

    boolean isPinned() {
        return pinned;
    }

    void setPinned(boolean value) {
        pinned = value;
    }

    /** A transaction has ended. The settings are null if it may have had others than the client's usual ones. */
    void rest(@Nullable Object settings) {
        claims.endBatch().run();
        plannedUnder = Objects.equals(plannedUnder, settings) ? settings : null;
        restingSince = System.nanoTime();
    }

    boolean hasRested(Duration time) {
        return System.nanoTime() - restingSince >= time.toNanos();
    }

    /** Removes all that the last client has left, and sets up the next, in one round trip. */
    Stay handOver(ClientSettings next) {
        Stay last = stay;
        stay = new Stay(this);
        try {
            statements.forgetClient(backend);
            Map<String, @Nullable String> settings = next.restoration(this);
            Set<Integer> sequences = last == null ? null : last.sequences();
            List<Row> drawn = call(Request.of(
                    "SELECT * FROM blindfold.hand_over($1, $2, $3, $4)",
                    Lists.ifPresent(sequences, SqlArrays::oids),
                    last != null && !next.reading().equals(plannedUnder),
                    SqlArrays.texts(settings.keySet()),
                    SqlArrays.texts(settings.values())));
            plannedUnder = next.reading();
            if (last != null) {
                last.end(values(drawn));
            }
            return requireNonNull(stay);
        } finally {
            if (last != null) {
                last.end(null);
            }
        }
    }

    /** Before the connection is closed, this saves what its last client has drawn. */
    void seeOff() {
        Stay last = stay;
        Set<Integer> sequences = last == null ? null : last.sequences();
        if (last != null && sequences != null) {
            try {
                last.end(values(call(Request.of("SELECT * FROM blindfold.drawn($1)", SqlArrays.oids(sequences)))));
            } catch (SqlException | UncheckedIOException _) {
                // It has died, and closing it tells the client so.
            }
        }
    }

    /** Runs a statement in a transaction of its own, with one round trip. The unnamed statement stays. */
    List<Row> call(Request request) {
        List<Row> rows = new ArrayList<>();
        backend.close('S', OWN, Reply.IGNORE);
        backend.parse(new Parse(OWN, request.sql(), request.types()), Reply.IGNORE);
        backend.bind(new Bind("", OWN, request.parameters(), Formats.TEXT), Reply.IGNORE);
        backend.execute("", 0, message -> {
            if (message.type() == 'D') {
                rows.add(new Row(message.values()));
            }
            return Reply.endsExecute(message);
        });
        backend.close('S', OWN, Reply.IGNORE);
        backend.sync();
        return rows;
    }

    void close() {
        Stay last = stay;
        if (last != null) {
            last.end(null);
        }
        catalog.withdraw(claims);
        backend.close();
    }

    private static Map<String, Long> values(List<Row> drawn) {
        return drawn.stream().collect(Collectors.toMap(row -> row.text(0), row -> row.number(1)));
    }
}
