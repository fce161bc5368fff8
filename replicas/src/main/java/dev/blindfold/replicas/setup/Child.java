package dev.blindfold.replicas.setup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.replicas.protocol.Link;
import java.io.BufferedReader;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** A program that is told to stop when this process ends, however it ends. */
public final class Child implements AutoCloseable {
    private static final Duration STOP_PATIENCE = Duration.ofSeconds(30);

    /** Signals the program when its standard input closes. */
    private static final String TETHER =
            "exec 3<&0; ( (read -r _ <&3; kill -TERM $$) >/dev/null 2>&1 & ); exec \"$@\" 3<&- </dev/null";

    /** How a program ended, and what it printed. */
    public record Outcome(int status, String output) {}

    private final Process process;
    private final CompletableFuture<String> lastLine = new CompletableFuture<>();

    private Child(Process process, Consumer<String> lines) {
        this.process = process;
        Thread.ofPlatform().daemon().start(() -> relay(lines));
    }

    /** Its output goes to the consumer. It has a session of its own, so that Ctrl-C leaves the order of stopping to us. */
    public static Child start(List<String> command, Consumer<String> lines) {
        List<String> tethered = new ArrayList<>(List.of("setsid", "/bin/sh", "-c", TETHER, "blindfold"));
        tethered.addAll(command);
        try {
            return new Child(
                    new ProcessBuilder(tethered).redirectErrorStream(true).start(), lines);
        } catch (IOException e) {
            throw new ReplicaException("cannot start " + command.getFirst(), e);
        }
    }

    /** Runs a program to its end. */
    public static Outcome run(List<String> command) {
        try {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            process.getOutputStream().close();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
            return new Outcome(process.onExit().join().exitValue(), output);
        } catch (IOException e) {
            return new Outcome(127, String.valueOf(e.getMessage()));
        }
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /** The action gets the last line that the program printed. */
    public void whenEnded(Consumer<String> action) {
        var _ = lastLine.thenAccept(action);
    }

    /** Tells it to stop, without waiting. */
    public void interrupt() {
        Link.close(process.getOutputStream());
    }

    @Override
    public void close() {
        interrupt();
        process.onExit()
                .completeOnTimeout(process, STOP_PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join();
        process.destroyForcibly().onExit().join();
    }

    private void relay(Consumer<String> lines) {
        String last = "it printed nothing";
        try (BufferedReader output = process.inputReader(UTF_8)) {
            for (String line; (line = output.readLine()) != null; ) {
                if (!line.isBlank()) {
                    last = line;
                    lines.accept(line);
                }
            }
        } catch (IOException _) {
            // It was killed.
        }
        lastLine.complete(last);
    }
}
