package dev.blindfold.server.admin;

import dev.blindfold.server.listen.Listener;
import dev.blindfold.values.error.SetupException;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.LoggerFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.actuate.autoconfigure.endpoint.EndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.endpoint.web.WebEndpointAutoConfiguration;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementContextAutoConfiguration;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.health.autoconfigure.actuate.endpoint.HealthEndpointAutoConfiguration;
import org.springframework.boot.health.autoconfigure.contributor.HealthContributorAutoConfiguration;
import org.springframework.boot.health.autoconfigure.registry.HealthContributorRegistryAutoConfiguration;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.http.converter.autoconfigure.HttpMessageConvertersAutoConfiguration;
import org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration;
import org.springframework.boot.micrometer.metrics.autoconfigure.MetricsAutoConfiguration;
import org.springframework.boot.micrometer.metrics.autoconfigure.export.prometheus.PrometheusMetricsExportAutoConfiguration;
import org.springframework.boot.micrometer.metrics.autoconfigure.jvm.JvmMetricsAutoConfiguration;
import org.springframework.boot.servlet.autoconfigure.actuate.web.ServletManagementContextAutoConfiguration;
import org.springframework.boot.tomcat.autoconfigure.servlet.TomcatServletWebServerAutoConfiguration;
import org.springframework.boot.web.server.context.WebServerInitializedEvent;
import org.springframework.boot.webmvc.autoconfigure.DispatcherServletAutoConfiguration;
import org.springframework.boot.webmvc.autoconfigure.WebMvcAutoConfiguration;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.MutablePropertySources;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.support.ResourcePropertySource;

/**
 * The beans of the admin port. Auto-configurations are listed one by one, so that no setting can bring up an endpoint
 * such as the heap dump, which would hold the keys.
 */
@Configuration(proxyBeanMethods = false)
@ImportAutoConfiguration({
    TomcatServletWebServerAutoConfiguration.class,
    DispatcherServletAutoConfiguration.class,
    WebMvcAutoConfiguration.class,
    JacksonAutoConfiguration.class,
    HttpMessageConvertersAutoConfiguration.class,
    EndpointAutoConfiguration.class,
    WebEndpointAutoConfiguration.class,
    ManagementContextAutoConfiguration.class,
    ServletManagementContextAutoConfiguration.class,
    HealthContributorAutoConfiguration.class,
    HealthContributorRegistryAutoConfiguration.class,
    HealthEndpointAutoConfiguration.class,
    MetricsAutoConfiguration.class,
    JvmMetricsAutoConfiguration.class,
    PrometheusMetricsExportAutoConfiguration.class
})
@Import({
    DatabaseHealth.class,
    Activity.class,
    Metrics.class,
    PoolMetrics.class,
    GuardFilter.class,
    ConsoleLogins.class,
    ConsoleQueries.class,
    ConsoleController.class
})
public final class AdminPort {
    /** Starts the application with the port open. */
    public static ConfigurableApplicationContext run(SpringApplication application, AdminSettings settings) {
        application.addPrimarySources(List.of(AdminPort.class));
        application.addInitializers((ConfigurableApplicationContext context) -> {
            // Ahead of the environment, where SERVER_PORT and the like may be meant for some other program.
            MutablePropertySources sources = context.getEnvironment().getPropertySources();
            sources.addFirst(fixedProperties());
            sources.addFirst(new MapPropertySource("admin options", properties(settings)));
        });
        application.addListeners((ApplicationListener<WebServerInitializedEvent>)
                event -> LoggerFactory.getLogger(AdminPort.class)
                        .info(
                                "admin port: {} on {}:{}",
                                settings.tls() == null ? "HTTP" : "HTTPS",
                                settings.address().getHostString(),
                                event.getWebServer().getPort()));
        try {
            return application.run();
        } catch (RuntimeException e) {
            throw explain(e, settings);
        }
    }

    /** A failed start, reworded if it was the port that could not be opened. */
    private static RuntimeException explain(RuntimeException failure, AdminSettings settings) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof BindException) {
                String address = settings.address().getHostString() + ":"
                        + settings.address().getPort();
                return new SetupException("cannot listen on " + address + ": " + cause.getMessage(), failure);
            }
        }
        return failure;
    }

    @Bean
    HealthIndicator listenerHealthIndicator(Listener listener) {
        return () -> (listener.isOpen() ? Health.up() : Health.outOfService()).build();
    }

    @Bean
    Gauge sessionGauge(Listener listener, MeterRegistry registry) {
        return Gauge.builder("blindfold.sessions", listener, Listener::sessions)
                .description("Clients that are logged in")
                .register(registry);
    }

    /** Spring stops the web server before it closes any bean, and health has to answer during the drain. */
    @Bean
    ApplicationListener<ContextClosedEvent> drainFirst(Listener listener) {
        return _ -> {
            try {
                listener.close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
    }

    private static ResourcePropertySource fixedProperties() {
        try {
            return new ResourcePropertySource(new ClassPathResource("admin.properties", AdminPort.class));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Map<String, Object> properties(AdminSettings settings) {
        Map<String, Object> properties = new HashMap<>();
        properties.put("server.address", settings.address().getAddress().getHostAddress());
        properties.put("server.port", settings.address().getPort());
        properties.put("server.ssl.enabled", settings.tls() != null);
        if (settings.tls() instanceof AdminSettings.Pem(var chain, var key)) {
            properties.put("server.ssl.certificate", chain.toUri().toString());
            properties.put("server.ssl.certificate-private-key", key.toUri().toString());
        }
        return properties;
    }
}
