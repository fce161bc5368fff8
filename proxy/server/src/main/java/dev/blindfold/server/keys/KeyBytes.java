package dev.blindfold.server.keys;

import dev.blindfold.values.error.SetupException;
import java.io.Console;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What unlocks the master key: from a variable, from the file that {@code VARIABLE_FILE} names, or from a prompt. */
public final class KeyBytes {
    private final Map<String, String> environment;
    private final Map<String, String> typed;
    private final @Nullable Console console;

    KeyBytes(Map<String, String> environment) {
        this(environment, new ConcurrentHashMap<>(), null);
    }

    private KeyBytes(Map<String, String> environment, Map<String, String> typed, @Nullable Console console) {
        this.environment = environment;
        this.typed = typed;
        this.console = console;
    }

    public static KeyBytes ofProcess() {
        return new KeyBytes(System.getenv(), new ConcurrentHashMap<>(), System.console());
    }

    /** Remembers what has been typed, and asks nothing more. */
    KeyBytes unattended() {
        return new KeyBytes(environment, typed, null);
    }

    Optional<String> setting(String variable) {
        return Optional.ofNullable(environment.get(variable)).filter(value -> !value.isEmpty());
    }

    /** True as Go's programs read it. */
    boolean flag(String variable) {
        return setting(variable)
                .filter(value -> value.matches("1|[tT]|true|True|TRUE"))
                .isPresent();
    }

    /** Never prompts. */
    Optional<String> find(String variable) {
        return setting(variable)
                .or(() -> setting(variable + "_FILE").map(KeyBytes::firstLine))
                .or(() -> Optional.ofNullable(typed.get(variable)));
    }

    String require(String variable, String what) {
        return find(variable).orElseGet(() -> ask(variable, what));
    }

    /** Like {@link #require}, but a prompt asks twice, since a slip would lose the key. */
    String choose(String variable, String what) {
        return find(variable).orElseGet(() -> {
            String first = ask(variable, what);
            if (!first.equals(ask(variable, what + " again"))) {
                throw new SetupException("the two entries differ");
            }
            return first;
        });
    }

    private String ask(String variable, String what) {
        char[] answer = console == null ? null : console.readPassword("Enter the %s: ", what);
        if (answer == null || answer.length == 0) {
            throw new SetupException("the " + what + " is needed: set " + variable + " or " + variable + "_FILE");
        }
        String secret = new String(answer);
        typed.put(variable, secret);
        return secret;
    }

    private static String firstLine(String file) {
        try {
            return Files.readString(Path.of(file))
                    .lines()
                    .findFirst()
                    .filter(line -> !line.isEmpty())
                    .orElseThrow(() -> new SetupException(file + " is empty"));
        } catch (IOException e) {
            throw new SetupException("cannot read " + file + ": " + e, e);
        }
    }
}
