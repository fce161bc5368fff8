package dev.blindfold.server.relabel;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.auth.Identity;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.FinishSettings;
import dev.blindfold.server.finisher.Finisher;
import dev.blindfold.server.finisher.FinishingDatabase;
import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.values.Settings;
import dev.blindfold.values.error.SqlException;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A session of whoever holds the home folder, for the command line and for start-up. It has no client. */
public final class OperatorSession implements Context, AutoCloseable {
    static final Identity OPERATOR = new Identity() {
        @Override
        public String name() {
            return "operator";
        }

        @Override
        public boolean isAdmin() {
            return true;
        }

        @Override
        public boolean mayDecrypt(EncryptedColumn column) {
            return true;
        }
    };

    private final Backend backend;
    private final SessionCatalog catalog;
    private final Finisher finisher;
    private final Consumer<String> notices;
    private final Settings settings;

    public OperatorSession(
            Connector connector, CatalogService service, FinishingDatabase finishing, Consumer<String> notices) {
        backend = connector.connect(Map.of(
                "application_name", "blindfold operator",
                "default_transaction_isolation", "read committed",
                "default_transaction_read_only", "off",
                "statement_timeout", "0",
                "idle_in_transaction_session_timeout", "0"));
        catalog = service.forSession(backend);
        finisher = finishing.newFinisher(catalog.definitionSource());
        this.notices = notices;
        settings = backend.transact(
                database -> Settings.of(database.query(Settings.QUERY).getFirst()::text));
    }

    /** Runs work in a transaction of its own, and commits it. */
    public <T extends @Nullable Object> T transact(Supplier<T> work) {
        try {
            return backend.transact(_ -> work.get());
        } finally {
            catalog.valuesSent();
            catalog.transactionEnded();
        }
    }

    @Override
    public Identity identity() {
        return OPERATOR;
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
        return settings;
    }

    @Override
    public FinishSettings finishSettings() {
        return FinishSettings.of(null, null);
    }

    @Override
    public void notice(String severity, SqlException notice) {
        notices.accept(notice.text());
    }

    @Override
    public String runAlone(String sql) {
        return database().execute(sql);
    }

    @Override
    public void close() {
        catalog.close();
        backend.close();
    }
}
