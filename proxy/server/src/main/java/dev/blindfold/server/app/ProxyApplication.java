package dev.blindfold.server.app;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.message.Wire;
import dev.blindfold.pgwire.observe.Observers;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.admin.AdminPort;
import dev.blindfold.server.admin.AdminSettings;
import dev.blindfold.server.auth.Authenticator;
import dev.blindfold.server.auth.User;
import dev.blindfold.server.auth.Users;
import dev.blindfold.server.finisher.FinishingDatabase;
import dev.blindfold.server.home.Home;
import dev.blindfold.server.keys.KeyFile;
import dev.blindfold.server.keys.KeyKeeper;
import dev.blindfold.server.keys.MasterKey;
import dev.blindfold.server.listen.ListenSettings;
import dev.blindfold.server.listen.Listener;
import dev.blindfold.server.listen.Sessions;
import dev.blindfold.server.lookup.CatalogService;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.relabel.OperatorSession;
import dev.blindfold.server.relabel.PolicyEnforcer;
import dev.blindfold.server.replication.WalSender;
import dev.blindfold.server.session.ClientSession;
import dev.blindfold.server.session.Session;
import dev.blindfold.server.splice.Sweeper;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.view.ViewMigration;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.support.GenericApplicationContext;

/** The beans. Spring closes them in reverse, so the listener drains while the catalog still serves. */
@SpringBootConfiguration(proxyBeanMethods = false)
public class ProxyApplication {
    /** Serves until the JVM is told to stop. */
    public static void serve(
            Home home,
            KeyFile keyFile,
            Connector connector,
            ListenSettings settings,
            @Nullable AdminSettings admin,
            boolean jsonLogs)
            throws InterruptedException {
        MasterKey key = keyFile.open();
        Parser.require();
        connector.requireUsable();
        // Or Spring would warm up the admin port's libraries, asked for or not.
        System.setProperty("spring.backgroundpreinitializer.ignore", "true");
        SpringApplication application = new SpringApplication(ProxyApplication.class);
        application.setDefaultProperties(Map.of(
                // Not application.properties, which in the working folder would be some other program's.
                "spring.config.location",
                "classpath:/blindfold.properties",
                "spring.main.web-application-type",
                admin == null ? "none" : "servlet",
                "logging.structured.format.console",
                jsonLogs ? "ecs" : ""));
        application.addInitializers((GenericApplicationContext context) -> {
            context.registerBean(Home.class, () -> home);
            context.registerBean(MasterKey.class, () -> key);
            context.registerBean(KeyKeeper.class, () -> KeyKeeper.start(keyFile));
            context.registerBean(Connector.class, () -> connector);
            context.registerBean(ListenSettings.class, () -> settings);
        });
        ConfigurableApplicationContext context = admin == null ? application.run() : AdminPort.run(application, admin);
        Listener listener = context.getBean(Listener.class);
        if (context.getBean(Users.class).all().isEmpty()) {
            LoggerFactory.getLogger(Users.class).warn("nobody can log in yet: run `blindfold user add`");
        }
        migrateViews(context);
        applyPolicy(context);
        listener.open();
        listener.awaitClose();
    }

    /** A view that cannot be made again still works for every role that may read its tables. */
    private static void migrateViews(ConfigurableApplicationContext context) {
        if (!context.getBean(CatalogService.class).hasExpandedViews()) {
            return;
        }
        Logger log = LoggerFactory.getLogger(ViewMigration.class);
        try (OperatorSession session = operator(context, log)) {
            for (int view : session.transact(() -> ViewMigration.pending(new SchemaWork(session)))) {
                try {
                    session.transact(() -> ViewMigration.run(new SchemaWork(session), view));
                } catch (SqlException e) {
                    log.warn(
                            "the view with OID {} keeps its old form (SQLSTATE {}): drop it, and make it again",
                            SchemaWork.oid(view),
                            e.state());
                }
            }
        }
    }

    private static OperatorSession operator(ConfigurableApplicationContext context, Logger log) {
        return new OperatorSession(
                context.getBean(Connector.class),
                context.getBean(CatalogService.class),
                context.getBean(FinishingDatabase.class),
                log::info);
    }

    private static void applyPolicy(ConfigurableApplicationContext context) {
        if (Policy.read(context.getBean(Home.class)).entries().isEmpty()) {
            return;
        }
        Logger log = LoggerFactory.getLogger(Policy.class);
        try (OperatorSession session = operator(context, log)) {
            session.transact(() -> new PolicyEnforcer(session).applyEverywhere())
                    .forEach(column -> log.info("encrypted {}, as the policy file asks", column));
            session.transact(() -> new PolicyEnforcer(session).discrepancies()).forEach(log::warn);
            session.catalog().encryptedColumns().stream()
                    .filter(column -> column.type().is(SqlType.OID))
                    .forEach(column -> log.warn(
                            "{} holds encrypted numbers, so vacuumlo would delete its large objects: give it its label again",
                            column.name()));
        }
    }

    @Bean
    Users users(Home home) {
        return new Users(home);
    }

    @Bean
    Authenticator authenticator(Users users) {
        return new Authenticator(users);
    }

    @Bean
    CatalogService catalog(Connector connector, MasterKey key, Home home) {
        return CatalogService.open(connector, key, home);
    }

    @Bean
    FinishingDatabase finishingDatabase(CatalogService catalog) {
        return new FinishingDatabase(catalog.databaseBuild());
    }

    @Bean
    Sessions sessions(CatalogService catalog, FinishingDatabase finishing, Optional<Observers> observers) {
        return new Sessions() {
            @Override
            public ClientSession open(User user, Wire client, Backend backend, @Nullable Backend sender) {
                observers.map(Observers::forSession).ifPresent(backend::observe);
                SessionCatalog view = catalog.forClient(backend);
                return new Session(
                        user.identity(catalog::placeOf),
                        client,
                        backend,
                        view,
                        finishing.newFinisher(view.definitionSource()),
                        sender == null ? null : new WalSender(sender, catalog));
            }

            @Override
            public Set<String> heldSettings() {
                return catalog.heldSettings();
            }
        };
    }

    @Bean
    Sweeper sweeper(Connector connector, @Value("${blindfold.sweep.seconds}") int seconds) {
        return Sweeper.start(connector, Duration.ofSeconds(seconds));
    }

    @Bean
    Listener listener(
            ListenSettings settings,
            Authenticator authenticator,
            Connector connector,
            Sessions sessions,
            CatalogService catalog,
            Users users)
            throws IOException {
        return new Listener(settings, authenticator, connector, sessions, () -> {
            users.all();
            catalog.check();
        });
    }
}
