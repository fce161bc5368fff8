package dev.blindfold.server.cli;

import dev.blindfold.server.session.Redacted;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import java.io.IOException;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ScopeType;

/** The top of the command tree. Exit status 1 is a failure, and 2 a mistake in the arguments. */
@Command(
        name = "blindfold",
        description = "An encrypted-query proxy for PostgreSQL.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        versionProvider = BlindfoldCommand.Version.class,
        subcommands = {
            InitCommand.class,
            UserCommand.class,
            ServeCommand.class,
            CatalogCommand.class,
            AdviseCommand.class,
            PolicyCommand.class,
            EncryptCommand.class,
            DecryptCommand.class,
            VerifyCommand.class,
            AuditCommand.class,
            KeyCommand.class,
            ShardCommand.class,
            DoctorCommand.class,
        })
public final class BlindfoldCommand {
    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"blindfold " + version().orElse("(not packaged)")};
        }
    }

    private BlindfoldCommand() {}

    public static int execute(String... arguments) {
        CommandLine top = new CommandLine(new BlindfoldCommand());
        // The launcher runs this one itself, from the client's jar.
        top.getCommandSpec().usageMessage().footer("  space    Opens a shell on the encrypted tuple space.");
        return top
                // A user's name may start with an at sign.
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setExecutionExceptionHandler((failure, _, _) -> report(failure))
                .execute(arguments);
    }

    /** Empty outside a jar. */
    static Optional<String> version() {
        return Optional.ofNullable(BlindfoldCommand.class.getPackage().getImplementationVersion());
    }

    private static int report(Exception failure) {
        Optional<String> reason = reasonOf(failure);
        System.err.println("blindfold: " + reason.orElse("internal error"));
        if (reason.isEmpty()) {
            Redacted.of(failure).printStackTrace(System.err);
        }
        return 1;
    }

    /** The line for the operator, from under whatever Spring has wrapped around it. */
    static Optional<String> reasonOf(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof SetupException) {
                return Optional.ofNullable(cause.getMessage());
            } else if (cause instanceof SqlException error) {
                String hint = error.fields().get(SqlException.HINT);
                return Optional.of(error.text() + " (" + error.state() + ")" + (hint == null ? "" : ". " + hint));
            } else if (cause instanceof IOException) {
                return Optional.of(cause.toString());
            }
        }
        return Optional.empty();
    }
}
