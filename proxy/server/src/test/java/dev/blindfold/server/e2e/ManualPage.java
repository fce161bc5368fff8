package dev.blindfold.server.e2e;

import static java.util.Objects.requireNonNull;

import dev.blindfold.testkit.Cluster;
import dev.blindfold.testkit.Database;
import dev.blindfold.testkit.Machine;
import dev.blindfold.testkit.ProxyProcess;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Runs the shell commands of a page of the manual, as they stand there. */
final class ManualPage {
    private static final Pattern HEADING_OR_BLOCK =
            Pattern.compile("^#+ ([^\\n]+)$|^ *```sh\\n(.*?)^ *```$", Pattern.MULTILINE | Pattern.DOTALL);

    private final Map<String, Deque<String>> blocks = new HashMap<>();
    private final Map<String, String> variables = new HashMap<>();
    private final Path folder;
    private final String prelude;

    ManualPage(String name, Path folder, ProxyProcess proxy, Database behind) {
        this.folder = folder;
        Matcher found =
                HEADING_OR_BLOCK.matcher(Machine.textOf(Path.of(System.getProperty("blindfold.root"), "docs", name)));
        String heading = "";
        while (found.find()) {
            if (found.group(1) == null) {
                blocks.computeIfAbsent(heading, _ -> new ArrayDeque<>()).add(found.group(2));
            } else {
                heading = found.group(1);
            }
        }
        List<String> launcher = proxy.command().command();
        prelude = launcher.subList(0, launcher.indexOf("--home")).stream()
                .map(word -> "'" + word.replace("'", "'\\''") + "'")
                .collect(Collectors.joining(" ", "set -eo pipefail; blindfold() { ", " \"$@\"; }\n"));
        set("PATH", Cluster.binaries() + ":" + System.getenv("PATH"));
        set("BLINDFOLD_HOME", proxy.home().toString());
        set("PGHOST", "127.0.0.1");
        set("PGPORT", Integer.toString(behind.port()));
        set("PGDATABASE", behind.name());
        set("PGUSER", behind.user());
        set("PGPASSWORD", behind.password());
    }

    ManualPage set(String variable, String value) {
        variables.put(variable, value);
        return this;
    }

    /** Runs the next block under a heading, which has to succeed, and returns its output. */
    String follow(String heading, String... typed) {
        return shell(requireNonNull(blocks.get(heading), heading).remove(), typed)
                .orThrow()
                .output();
    }

    Machine.Outcome shell(String commands, String... typed) {
        // Without a terminal, psql reads passwords from standard input.
        ProcessBuilder bash = new ProcessBuilder("setsid", "--wait", "bash", "-c", prelude + commands);
        bash.directory(folder.toFile()).environment().putAll(variables);
        return Machine.run(bash, String.join("\n", typed) + "\n");
    }

    List<String> notFollowed() {
        return blocks.values().stream().flatMap(Deque::stream).toList();
    }

    /** The command that a message quotes, and that starts like this. */
    static String quotedIn(String message, String start) {
        return Pattern.compile("`(" + Pattern.quote(start) + "[^`]*)`")
                .matcher(message)
                .results()
                .findFirst()
                .orElseThrow(() -> new AssertionError("no `" + start + "` in: " + message))
                .group(1);
    }
}
