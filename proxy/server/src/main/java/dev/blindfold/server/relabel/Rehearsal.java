package dev.blindfold.server.relabel;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.auth.Identity;
import dev.blindfold.server.catalog.Anchor;
import dev.blindfold.server.catalog.BorrowedConnection;
import dev.blindfold.server.catalog.CatalogStore;
import dev.blindfold.server.catalog.DatabaseFacts;
import dev.blindfold.server.catalog.Migrations;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.FinishSettings;
import dev.blindfold.server.finisher.Finisher;
import dev.blindfold.server.finisher.FinishingDatabase;
import dev.blindfold.server.home.Home;
import dev.blindfold.server.keys.MasterKey;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.lookup.Supposition;
import dev.blindfold.sql.parse.Grammar;
import dev.blindfold.values.Settings;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A session for asking what labels would do. It is one transaction that never commits, so it can lend the database the
 * proxy's schema if that is missing. It changes no table, and takes no lock that a reader would not.
 */
public final class Rehearsal implements Context, AutoCloseable {
    private static final String SAVEPOINT = "SAVEPOINT rehearsal";

    /** Each rollback gives up the locks on the tables that were read. */
    private static final int STEPS_BETWEEN_ROLLBACKS = 50;

    /** These say nothing of what was attempted: a lost connection, a lack of resources, a cancel, a system error. */
    private static final Pattern MISHAP = Pattern.compile("(08|53|57|58)...");

    /** An application may set any search path, so the other schemas follow the role's own. */
    private static final String WIDEN_PATH = """
            SELECT pg_catalog.set_config('search_path', pg_catalog.concat_ws(', ', NULLIF(pg_catalog.current_setting('search_path'), ''), (
                SELECT pg_catalog.string_agg(pg_catalog.quote_ident(nspname), ', ' ORDER BY oid) FROM pg_catalog.pg_namespace
                WHERE nspname OPERATOR(pg_catalog.!~) '^(pg_|information_schema$|blindfold$)')), false)""";

    private final Backend backend;
    private final Supposition supposition;
    private final FinishingDatabase finishing;
    private final Finisher finisher;
    private final Settings settings;
    private final List<String> ownSchemas;

    private Rehearsal(Backend backend, Connector connector, MasterKey master, Home home) {
        this.backend = backend;
        Grammar.follow(backend.settings().getOrDefault("server_version", ""));
        database().execute("BEGIN");
        BorrowedConnection control = new BorrowedConnection(connector, database());
        DatabaseFacts facts = control.run(DatabaseFacts::read);
        if (!control.run(Migrations::isCurrent)) {
            control.run(database -> lendCatalog(database, master));
            lendExtension();
        }
        supposition = new Supposition(backend, control, facts, master, new Anchor(home, connector));
        finishing = new FinishingDatabase(facts.build());
        finisher = finishing.newFinisher(catalog().definitionSource());
        ownSchemas = SqlArrays.names(database()
                .query("SELECT pg_catalog.current_schemas(false)")
                .getFirst()
                .text(0));
        database().execute(WIDEN_PATH);
        settings = Settings.of(database().query(Settings.QUERY).getFirst()::text);
    }

    public static Rehearsal open(Connector connector, MasterKey master, Home home) {
        Backend backend = connector.connect(Map.of(
                "application_name", "blindfold rehearsal",
                "default_transaction_isolation", "read committed",
                "default_transaction_read_only", "off",
                "statement_timeout", "60s",
                "lock_timeout", "5s",
                "idle_in_transaction_session_timeout", "0",
                "jit", "off"));
        try {
            return new Rehearsal(backend, connector, master, home);
        } catch (RuntimeException e) {
            backend.close();
            throw e;
        }
    }

    public Supposition supposition() {
        return supposition;
    }

    /** Whether the role's own search path has the schema. */
    public boolean isOnPath(@Nullable String schema) {
        return ownSchemas.contains(schema);
    }

    /** Runs a step and undoes it. Returns its error, after which the session goes on. */
    public Optional<SqlException> attempt(Runnable step) {
        List<SqlException> errors = new ArrayList<>();
        attemptEach(List.of(step), Runnable::run, (_, error) -> errors.add(error));
        return errors.stream().findFirst();
    }

    /** The same for many steps, at less cost. */
    public <T> void attemptEach(Collection<T> items, Consumer<T> step, BiConsumer<T, SqlException> failed) {
        database().execute(SAVEPOINT);
        int steps = 0;
        for (T item : items) {
            try {
                step.accept(item);
                if (++steps % STEPS_BETWEEN_ROLLBACKS == 0) {
                    rollBack();
                }
            } catch (SqlException e) {
                if (ErrorResponse.isFatal(e) || MISHAP.matcher(e.state()).matches()) {
                    throw e;
                }
                rollBack();
                failed.accept(item, e);
            }
        }
        rollBack();
        database().execute("RELEASE " + SAVEPOINT);
    }

    /** Gives the database the C extension if it would get it when the proxy starts. */
    private void lendExtension() {
        database().execute(SAVEPOINT);
        try {
            database().execute("CREATE EXTENSION IF NOT EXISTS blindfold");
        } catch (SqlException _) {
            rollBack();
        }
        database().execute("RELEASE " + SAVEPOINT);
    }

    @Override
    public Identity identity() {
        return OperatorSession.OPERATOR;
    }

    @Override
    public SqlChannel database() {
        return backend.channel();
    }

    @Override
    public SessionCatalog catalog() {
        return supposition.catalog();
    }

    @Override
    public Finisher finisher() {
        return finisher;
    }

    @Override
    public Settings settings() {
        return settings;
    }

    @Override
    public FinishSettings finishSettings() {
        return FinishSettings.of(null, null);
    }

    @Override
    public void notice(String severity, SqlException notice) {}

    @Override
    public String runAlone(String sql) {
        throw new IllegalStateException("a rehearsal cannot leave its transaction");
    }

    /** The database rolls back when the connection ends. */
    @Override
    public void close() {
        try (finishing) {
            backend.close();
        }
    }

    private void rollBack() {
        if (backend.isFailed()) {
            backend.sync();
        }
        database().execute("ROLLBACK TO " + SAVEPOINT);
    }

    /** Migrating a catalog that exists would block the proxies that use it. */
    private static boolean lendCatalog(SqlChannel database, MasterKey master) {
        if (Migrations.exists(database, "content")) {
            throw new SetupException("the database's catalog is from an older release: first start this one's `serve`");
        }
        try {
            Migrations.rehearse(database);
            new CatalogStore(master).issueToken(database, false);
            return true;
        } catch (SqlException e) {
            throw new SetupException(
                    "the database has no schema blindfold yet, and one cannot be made for the moment: " + e.text()
                            + ". Use the primary, and a role that may create a schema",
                    e);
        }
    }
}
