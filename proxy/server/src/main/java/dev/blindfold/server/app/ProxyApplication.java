package dev.blindfold.server.app;

import dev.blindfold.pgwire.observe.Observers;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.server.admin.AdminPort;
import dev.blindfold.server.admin.AdminSettings;
import dev.blindfold.server.auth.Authenticator;
import dev.blindfold.server.auth.Users;
import dev.blindfold.server.databases.Databases;
import dev.blindfold.server.home.Home;
import dev.blindfold.server.keys.KeyFile;
import dev.blindfold.server.keys.KeyKeeper;
import dev.blindfold.server.keys.MasterKey;
import dev.blindfold.server.listen.ListenSettings;
import dev.blindfold.server.listen.Listener;
import dev.blindfold.server.listen.Sessions;
import dev.blindfold.server.pool.Pooling;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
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
            Pooling pooling,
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
            context.registerBean(Pooling.class, () -> pooling);
            context.registerBean(ListenSettings.class, () -> settings);
        });
        ConfigurableApplicationContext context = admin == null ? application.run() : AdminPort.run(application, admin);
        Listener listener = context.getBean(Listener.class);
        context.getBean(Databases.class).begin();
        if (context.getBean(Users.class).all().isEmpty()) {
            LoggerFactory.getLogger(Users.class).warn("nobody can log in yet: run `blindfold user add`");
        }
        listener.open();
        listener.awaitClose();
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
    Databases databases(
            Connector connector,
            MasterKey key,
            Home home,
            Pooling pooling,
            @Value("${blindfold.sweep.seconds}") int sweepSeconds) {
        return new Databases(connector, key, home, Duration.ofSeconds(sweepSeconds), pooling);
    }

    @Bean
    Sessions.Source sessions(Databases databases, Optional<Observers> observers) {
        return (user, database) -> DatabaseSessions.enter(databases, observers, user, database);
    }

    @Bean
    Listener listener(
            ListenSettings settings,
            Authenticator authenticator,
            Connector connector,
            Sessions.Source sessions,
            Databases databases,
            Users users)
            throws IOException {
        return new Listener(settings, authenticator, connector, sessions, () -> {
            users.all();
            databases.check();
        });
    }
}
