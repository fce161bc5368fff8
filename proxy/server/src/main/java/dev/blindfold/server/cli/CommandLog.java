package dev.blindfold.server.cli;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import ch.qos.logback.core.spi.ContextAwareBase;
import java.util.List;
import org.slf4j.Logger;

/**
 * Keeps the log out of a command's output, by sending it to standard error. The libraries' logs are dropped, since their
 * failures are reported in one line. Logback finds this as a service. Once Spring has started, {@code blindfold.properties}
 * takes over.
 */
public final class CommandLog extends ContextAwareBase implements Configurator {
    private static final class Lines extends AppenderBase<ILoggingEvent> {
        @Override
        protected void append(ILoggingEvent event) {
            System.err.println("blindfold: " + event.getFormattedMessage());
        }
    }

    @Override
    public ExecutionStatus configure(LoggerContext context) {
        List.of("software.amazon", "com.azure", "com.microsoft", "reactor")
                .forEach(library -> context.getLogger(library).setLevel(Level.OFF));
        context.getLogger("org.flywaydb").setLevel(Level.WARN);
        Lines lines = new Lines();
        lines.setContext(context);
        lines.start();
        context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.INFO);
        context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(lines);
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }
}
