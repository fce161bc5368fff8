package dev.blindfold.server.session;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.pgwire.observe.Observer;
import dev.blindfold.server.auth.Identity;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.FinishSettings;
import dev.blindfold.server.execute.RowHooks;
import dev.blindfold.server.execute.Server;
import dev.blindfold.server.execute.TriggerCode;
import dev.blindfold.server.finisher.Finisher;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.spool.Spools;
import dev.blindfold.server.trigger.Cascades;
import dev.blindfold.server.trigger.DeferredTriggers;
import dev.blindfold.server.trigger.StatementTriggers;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.planner.Planned;
import dev.blindfold.values.Settings;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a session knows of its database connection: the settings, and how far the transaction has come. */
final class ClientState implements Context {
    private static final Map<String, Set<String>> PINNED = Map.of(
            "standard_conforming_strings",
            Set.of("on", "true", "yes", "1"),
            "client_encoding",
            Set.of("utf8", "utf-8", "unicode", "sql_ascii"));
    private static final List<String> EXTRA = List.of(
            FinishSettings.FINISH, FinishSettings.MAX_FINISH_ROWS, "standard_conforming_strings", "client_encoding");
    private static final String QUERY = Settings.QUERY
            + EXTRA.stream()
                    .map(name -> ", pg_catalog.current_setting('" + name + "', true)")
                    .collect(Collectors.joining());

    private record Known(
            Settings settings,
            Values values,
            @Nullable String finish,
            @Nullable String mostRows) {}

    private final Identity identity;
    private final Wire client;
    private final Backend backend;
    private final SessionCatalog catalog;
    private final Finisher finisher;
    private final Server server;
    private final List<Runnable> atTransactionEnd = new ArrayList<>();
    private final Deque<Runnable> beforeNext = new ArrayDeque<>();
    private final Spools spools = new Spools();
    private final SessionQuota quota = new SessionQuota();
    private final DeferredTriggers deferred = new DeferredTriggers(this, this::requireBlock);
    private final Cascades.Handover cascading = new Cascades.Handover();
    private @Nullable Known known;
    private boolean changedSettings;
    private boolean uncheckedSettings;
    private boolean inBlock;
    private boolean inOwnBlock;

    private Supplier<String> clientText = () -> "";
    private @Nullable TriggerCode routines;
    private boolean batchHasWork;
    private boolean batchHasChanges;
    private boolean mustAwait;
    private boolean uncheckedRows;
    private boolean syncFollows;
    private @Nullable Planned lastOfBatch;
    private volatile boolean cancelled;

    ClientState(
            Identity identity, Wire client, Backend backend, SessionCatalog catalog, Finisher finisher, Server server) {
        this.server = server;
        this.identity = identity;
        this.client = client;
        this.backend = backend;
        this.catalog = catalog;
        this.finisher = finisher;
    }

    /** The proxy and the database must read a statement alike, or a literal could end where the proxy did not see it. */
    static void requirePinned(String name, String value) {
        if (PINNED.containsKey(name) && !PINNED.get(name).contains(value.toLowerCase(Locale.ROOT))) {
            throw SqlException.refusal(
                    "setting \"" + name + "\" cannot be changed through the proxy",
                    "It needs client_encoding = UTF8 and standard_conforming_strings = on.");
        }
    }

    @Override
    public Identity identity() {
        return identity;
    }

    @Override
    public SqlChannel database() {
        return backend.channel();
    }

    @Override
    public SessionCatalog catalog() {
        return catalog;
    }

    @Override
    public Finisher finisher() {
        return finisher;
    }

    @Override
    public Settings settings() {
        return known().settings();
    }

    @Override
    public Values values() {
        return known().values();
    }

    @Override
    public FinishSettings finishSettings() {
        return FinishSettings.of(known().finish(), known().mostRows());
    }

    @Override
    public void notice(String severity, SqlException notice) {
        backend.then(() -> ErrorResponse.writeNotice(client.out(), severity, notice));
    }

    @Override
    public String runAlone(String sql) {
        if (!batchHasWork && backend.status() == 'I') {
            backend.sync();
        }
        return database().execute(sql);
    }

    @Override
    public Observer observer() {
        return backend.observer();
    }

    @Override
    public boolean isCancelled() {
        return cancelled;
    }

    /** May be called from any thread. */
    void setCancelled(boolean value) {
        cancelled = value;
    }

    @Override
    public Spools spools() {
        return spools;
    }

    SessionQuota quota() {
        return quota;
    }

    Server server() {
        return server;
    }

    Wire client() {
        return client;
    }

    Backend backend() {
        return backend;
    }

    /** A statement may have changed a setting, the search path or the role. */
    void settingsChanged() {
        changedSettings = true;
        uncheckedSettings = true;
        forget();
    }

    /** Makes sure, before a statement is parsed for planning, that no pinned setting has been changed unseen. */
    void checkSettings() {
        if (uncheckedSettings) {
            known();
        }
    }

    void forget() {
        known = null;
        catalog.forgetNames();
        backend.statementsDropped();
    }

    /** BEGIN has been sent, by the client or for it. */
    void blockBegan() {
        inBlock = true;
        inOwnBlock = false;
    }

    @Override
    public TriggerCode routines() {
        return requireNonNull(routines);
    }

    @Override
    public RowHooks hooks(Relation table) {
        return new StatementTriggers(this, table, deferred, cascading);
    }

    void running(Supplier<String> text) {
        clientText = text;
    }

    String clientText() {
        return clientText.get();
    }

    DeferredTriggers deferredTriggers() {
        return deferred;
    }

    /** Fires the deferred triggers. If one fails, the block ends all the same, as it does at a COMMIT that fails. */
    void beforeCommit() {
        if (deferred.mayBeWaiting() && (batchHasWork || backend.status() != 'E')) {
            inOwnBlock = true;
            deferred.fireAll();
        }
    }

    /** For a PREPARE TRANSACTION that is about to be refused: one that fails leaves no block open. */
    void endBlockWithBatch() {
        inOwnBlock = inBlock;
    }

    void runTriggersWith(TriggerCode interpreter) {
        routines = interpreter;
    }

    /** Savepoints and cursors need a block. Outside one, the batch's transaction becomes a block that ends with it. */
    void requireBlock() {
        if (!inBlock) {
            database().execute("BEGIN");
            inBlock = true;
            inOwnBlock = true;
        }
    }

    /** Whether the open block is one that the client does not know of. */
    boolean isInOwnBlock() {
        return inOwnBlock;
    }

    /** Ends the client's batch, which commits unless the client has opened a block. */
    void sync() {
        if (inOwnBlock && !backend.isFailed()) {
            beforeCommit();
            database().execute("COMMIT");
            inOwnBlock = false;
        }
        backend.sync(catalog::valuesSent);
    }

    /** Whether a transaction block is known to be open, so that Sync commits nothing. */
    boolean isInBlock() {
        return inBlock;
    }

    /** For a message that the database is not sent, and would have refused in an aborted transaction. */
    void requireUnaborted() {
        // The status is that of the last batch, and this one may have begun with ROLLBACK.
        if (backend.status() == 'E') {
            database().describe("SHOW server_version", List.of());
        }
    }

    void onTransactionEnd(Runnable action) {
        atTransactionEnd.add(action);
    }

    /** The database has answered the end of a transaction, which undoes SET LOCAL, and SET too if it failed. */
    void transactionEnded() {
        inBlock = false;
        inOwnBlock = false;
        catalog.transactionEnded();
        deferred.transactionEnded();
        if (changedSettings) {
            forget();
            changedSettings = false;
        }
        atTransactionEnd.forEach(Runnable::run);
        beforeNext.clear();
    }

    /** Notes that a client's statement has been sent for execution in this batch. */
    void executed() {
        batchHasChanges = true;
        executedRead();
    }

    /** The same, for one that leaves nothing to commit. */
    void executedRead() {
        batchHasWork = true;
        catalog.statementRan();
    }

    boolean batchHasWork() {
        return batchHasWork;
    }

    boolean batchHasChanges() {
        return batchHasChanges;
    }

    /** Says whether the batch will end after the statement that the client is about to run. */
    void syncFollows(boolean follows) {
        syncFollows = follows;
    }

    /** The client's own statement has this plan, as opposed to those that routines run for it. */
    void aboutToRun(@Nullable Planned planned) {
        lastOfBatch = syncFollows && !inOwnBlock ? planned : null;
    }

    /** Whether only the client's Sync will follow this plan. */
    @SuppressWarnings("ReferenceEquality") // A routine may run an equal one.
    boolean takeLastOfBatch(Planned planned) {
        boolean last = planned == lastOfBatch;
        lastOfBatch = null;
        return last;
    }

    /** What was just sent returns rows that may fail to decrypt. Until they have come, only other reads may run. */
    void awaitBeforeChanges() {
        uncheckedRows = true;
    }

    /** What was just sent has to be answered before the client's next message, unless that is Sync. */
    void awaitBeforeNext() {
        mustAwait = true;
    }

    /** Leaves work for the database until the next statement, if that is in this transaction. */
    void beforeNext(Runnable work) {
        beforeNext.add(work);
    }

    void catchUp() {
        mustAwait |= uncheckedRows;
        catchUpToRead();
    }

    /** For a message that changes nothing, and so can follow reads that are still unanswered. */
    void catchUpToRead() {
        if (mustAwait) {
            mustAwait = false;
            uncheckedRows = false;
            backend.await();
        }
        while (!beforeNext.isEmpty()) {
            beforeNext.remove().run();
        }
    }

    /** The database is ready for a new batch. */
    void batchEnded() {
        if (inOwnBlock) {
            // After an error, this rolls back.
            backend.transact(channel -> channel.execute("COMMIT"));
        }
        // It would keep the statement and its parameters, which may be large, while the session is idle.
        clientText = () -> "";
        batchHasWork = false;
        batchHasChanges = false;
        mustAwait = false;
        uncheckedRows = false;
        syncFollows = false;
        lastOfBatch = null;
        inBlock = backend.status() != 'I';
        if (backend.status() == 'I') {
            transactionEnded();
            catalog.ledger().idle();
        }
    }

    private Known known() {
        if (known == null) {
            Row row = database().query(QUERY).getFirst();
            int extra = Settings.NAMES.size();
            for (int i = 0; i < EXTRA.size(); i++) {
                requirePinned(EXTRA.get(i), Objects.requireNonNullElse(row.optionalText(extra + i), ""));
            }
            Settings settings = Settings.of(row::text);
            known = new Known(
                    settings, finisher.values(settings), row.optionalText(extra), row.optionalText(extra + 1));
            uncheckedSettings = false;
        }
        return known;
    }
}
