package dev.blindfold.server.databases;

import dev.blindfold.server.catalog.Anchor;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.execute.Server;
import dev.blindfold.sql.ddl.ServerStatement;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/** One client's hold on a database, and its way to the others. */
public final class Visit implements Server, AutoCloseable {
    private static final Duration GLANCE = Duration.ofMillis(50);

    private final Databases databases;
    private final Databases.Slot slot;
    private final ServedDatabase database;

    Visit(Databases databases, Databases.Slot slot, ServedDatabase database) {
        this.databases = databases;
        this.slot = slot;
        this.database = database;
    }

    public ServedDatabase database() {
        return database;
    }

    @Override
    public boolean isDormant() {
        return database.isDormant();
    }

    @Override
    public boolean leavesDormant(ParsedStatement statement) {
        return ServerStatement.mayBeOne(statement)
                && database.catalog().ask(channel -> Dormancy.survives(channel, statement));
    }

    @Override
    public void wake() {
        try {
            database.wake();
        } catch (SetupException e) {
            throw unserved(name(), e);
        }
    }

    /** What a client is told of a database that cannot be opened. */
    public static SqlException unserved(String database, SetupException cause) {
        return SqlException.refusal(
                "the proxy cannot serve database \"" + database + "\": " + cause.getMessage(),
                "The proxy's role needs CREATE on the database, to keep its catalog there."
                        + " `blindfold doctor --database NAME` checks the rest.");
    }

    @Override
    public String standingAside(String name, Supplier<String> statement) {
        int own = name.equals(name()) ? 1 : 0;
        Runnable letGo = () -> databases.find(name).ifPresent(other -> databases.letGo(other, own));
        AtomicBoolean running = new AtomicBoolean(true);
        letGo.run();
        // The last client may be on its way out, and PostgreSQL waits some seconds for that.
        Thread.startVirtualThread(() -> {
            while (running.get()) {
                letGo.run();
                LockSupport.parkNanos(GLANCE.toNanos());
            }
        });
        try {
            return statement.get();
        } finally {
            running.set(false);
        }
    }

    @Override
    public boolean hasEncryptedColumns(String name) {
        return databases
                .anchorOf(name)
                .read()
                .filter(seen -> !seen.columns().isEmpty())
                .isPresent();
    }

    @Override
    public String creating(String name, String template, Supplier<String> statement) {
        // Read first, so that it is no later than the copy.
        return replacing(name, databases.anchorOf(template).read(), statement);
    }

    @Override
    public String dropping(String name, Supplier<String> statement) {
        return replacing(name, Optional.empty(), statement);
    }

    @Override
    public void followRenames(Map<Integer, String> former) {
        try {
            Map<String, Optional<Anchor.Seen>> anchors = new HashMap<>();
            former.forEach((oid, from) -> nameOf(oid)
                    .filter(to -> !to.equals(from))
                    .ifPresent(to -> {
                        anchors.put(to, databases.anchorOf(from).read());
                        anchors.putIfAbsent(from, Optional.empty());
                    }));
            anchors.forEach((name, seen) -> {
                databases.find(name).ifPresent(databases::retire);
                databases.anchorOf(name).reset(seen);
            });
        } catch (SqlException | SetupException e) {
            LoggerFactory.getLogger(Visit.class)
                    .warn("the home's record of a renamed database keeps the old name: {}", e.getMessage());
        }
    }

    @Override
    public void close() {
        databases.leave(slot);
    }

    private String replacing(String name, Optional<Anchor.Seen> expected, Supplier<String> statement) {
        Optional<Databases.Slot> old = databases.find(name);
        String tag = statement.get();
        old.ifPresent(databases::retire);
        databases.anchorOf(name).reset(expected);
        return tag;
    }

    private Optional<String> nameOf(int oid) {
        return database
                .catalog()
                .ask(channel -> channel.query(
                        "SELECT datname FROM pg_database WHERE oid = ANY ($1)", SqlArrays.oids(List.of(oid))))
                .stream()
                .map(row -> row.text(0))
                .findFirst();
    }

    private String name() {
        return database.connector().address().database();
    }
}
