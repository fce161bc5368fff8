package dev.blindfold.server.keys;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.core.spi.ContextAwareBase;
import java.util.List;

/**
 * Keeps the libraries' logs out of a command's output; their failures are reported in one line. Logback finds
 * this as a service. Once Spring has started, {@code blindfold.properties} does the same.
 */
public final class QuietLibraries extends ContextAwareBase implements Configurator {
    @Override
    public ExecutionStatus configure(LoggerContext context) {
        List.of("software.amazon", "com.azure", "com.microsoft", "reactor")
                .forEach(library -> context.getLogger(library).setLevel(Level.OFF));
        context.getLogger("org.flywaydb").setLevel(Level.WARN);
        return ExecutionStatus.INVOKE_NEXT_IF_ANY;
    }
}
