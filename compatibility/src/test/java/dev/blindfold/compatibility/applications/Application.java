package dev.blindfold.compatibility.applications;

import static org.assertj.core.api.Assertions.assertThat;

import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.Stack;
import dev.blindfold.testkit.Tap;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A folder of {@code compatibility/applications}, which {@code ./dev compatibility} has prepared. Every secret text of
 * its application has the word Hush, in some case.
 */
record Application(Path folder) {
    private static final Path ROOT = Path.of(System.getProperty("blindfold.root"));
    static final Path TOOLS = ROOT.resolve(".dev/tools");
    static final String PYTHON = TOOLS.resolve("python/bin/python").toString();

    static Application named(String name) {
        return new Application(ROOT.resolve("compatibility/applications").resolve(name));
    }

    /** An empty database, behind a proxy that has the application's policy file. */
    Stack start() throws IOException {
        Stack stack = Stack.start();
        Files.writeString(stack.proxy().home().resolve("policy"), Files.readString(folder.resolve("policy")));
        stack.proxy().restart();
        return stack;
    }

    /** Returns what the program printed, and fails if it does. */
    String run(Database database, String... line) {
        ProcessBuilder command = new ProcessBuilder(line).directory(folder.toFile());
        command.environment()
                .putAll(Map.of(
                        "PGHOST", "127.0.0.1",
                        "PGPORT", Integer.toString(database.port()),
                        "PGDATABASE", database.name(),
                        "PGUSER", database.user(),
                        "PGPASSWORD", database.password(),
                        "PYTHONDONTWRITEBYTECODE", "1"));
        return Machine.run(command, "").orThrow().output();
    }

    /** Asserts that a program prints the same through the proxy as on plain PostgreSQL, and returns that. */
    String same(Stack stack, String... line) {
        String expected = run(stack.plain(), line);
        assertThat(run(stack.proxied(), line).lines())
                .containsExactlyElementsOf(expected.lines().toList());
        assertNoSecrets(stack.tap());
        return expected;
    }

    /** Covers all that was sent since the last call. A failure shows what surrounds each secret. */
    static void assertNoSecrets(Tap tap, String... others) {
        String sent = tap.drain().text();
        List<String> found = Stream.concat(Stream.of("Hush", "hush", "HUSH"), Stream.of(others))
                .flatMap(word -> Stream.of(word, HexFormat.of().formatHex(word.getBytes(StandardCharsets.UTF_8))))
                .flatMap(word -> Stream.of(sent.indexOf(word), sent.lastIndexOf(word)))
                .filter(at -> at >= 0)
                .distinct()
                .map(at -> sent.substring(Math.max(0, at - 400), Math.min(sent.length(), at + 200))
                        .replaceAll("[^ -~]+", " "))
                .toList();
        assertThat(found).as("secrets that reached the database").isEmpty();
    }
}
