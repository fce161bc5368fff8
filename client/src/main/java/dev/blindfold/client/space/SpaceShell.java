package dev.blindfold.client.space;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.Console;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import java.util.logging.LogManager;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * {@code blindfold space URI}. At a terminal it prompts and goes on after a mistake. On other input it stops at the
 * first, with exit status 1. Status 2 is a mistake in the arguments.
 */
public final class SpaceShell {
    private static final String USAGE = """
            Usage: blindfold space postgresql://USER@HOST:PORT/DATABASE
                   blindfold space replicated:FILE[?timeout=SECONDS]
            A shell for the encrypted tuple space. It reads one command a line from standard input.
            The password comes from the URI, PGPASSWORD or ~/.pgpass.

            """ + Interpreter.HELP;

    private final PrintStream out;
    private final PrintStream errors;
    private final boolean interactive;
    private volatile @Nullable TupleSpace opened;

    SpaceShell(PrintStream out, PrintStream errors, boolean interactive) {
        this.out = out;
        this.errors = errors;
        this.interactive = interactive;
    }

    public static void main(String[] arguments) throws InterruptedException {
        // The driver's warnings can quote the address.
        LogManager.getLogManager().reset();
        boolean interactive = Stream.ofNullable(System.console()).anyMatch(Console::isTerminal);
        SpaceShell shell = new SpaceShell(new PrintStream(System.out, true, UTF_8), System.err, interactive);
        Runtime.getRuntime().addShutdownHook(new Thread(shell::hangUp));
        System.exit(shell.run(System.in, arguments));
    }

    int run(InputStream in, String... arguments) throws InterruptedException {
        if (arguments.length == 1 && Set.of("-h", "--help").contains(arguments[0])) {
            out.println(USAGE);
            return 0;
        } else if (arguments.length != 1) {
            errors.println(USAGE);
            return 2;
        }
        try (TupleSpace space = TupleSpace.connect(arguments[0])) {
            opened = space;
            return serve(
                    new Interpreter(space, this::print),
                    new BufferedReader(new InputStreamReader(in, UTF_8.newDecoder())));
        } catch (IllegalArgumentException e) {
            errors.println("blindfold: " + e.getMessage());
            return 2;
        } catch (CharacterCodingException _) {
            errors.println("blindfold: the input is not UTF-8");
        } catch (SQLException | IOException | UncheckedIOException e) {
            errors.println("blindfold: " + describe(e));
        }
        return 1;
    }

    /** After Ctrl-C, a take that replicas have yet to answer must be withdrawn. */
    private void hangUp() {
        TupleSpace space = opened;
        try {
            if (space != null) {
                space.close();
            }
        } catch (SQLException e) {
            errors.println("blindfold: " + describe(e));
        }
    }

    private int serve(Interpreter interpreter, BufferedReader input) throws IOException, InterruptedException {
        for (int number = 1; ; number++) {
            out.print(interactive ? "space> " : "");
            out.flush();
            String line = Objects.requireNonNullElse(input.readLine(), "quit")
                    .replaceFirst("^\\x{FEFF}", "") // The byte order mark that some editors save.
                    .strip();
            try {
                if (line.equals("quit")) {
                    return 0;
                } else if (line.equals("help")) {
                    out.println(Interpreter.HELP);
                } else if (!line.isEmpty() && !line.startsWith("#")) {
                    interpreter.run(line).forEach(this::print);
                }
            } catch (SQLException | IllegalArgumentException e) {
                errors.println(interactive ? describe(e) : "blindfold: line " + number + ": " + describe(e));
                if (!interactive) {
                    return 1;
                }
            }
        }
    }

    private void print(String line) {
        out.println(line);
        if (out.checkError()) {
            throw new UncheckedIOException("cannot write the output, so this line took nothing", new IOException());
        }
    }

    private static String describe(Exception failure) {
        return failure.getMessage() + (failure instanceof SQLException error ? " (" + error.getSQLState() + ")" : "");
    }
}
