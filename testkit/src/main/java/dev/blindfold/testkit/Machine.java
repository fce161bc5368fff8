package dev.blindfold.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Ports, folders and subprocesses. */
public final class Machine {
    /** How a program ended, with its standard output and standard error together. */
    public record Outcome(int status, String output) {
        public Outcome orThrow() {
            if (status != 0) {
                throw new IllegalStateException("exit status " + status + ":\n" + output);
            }
            return this;
        }
    }

    private static final Duration PATIENCE = Duration.ofMinutes(3);

    private Machine() {}

    public static boolean isRoot() {
        return "root".equals(System.getProperty("user.name"));
    }

    /** Below the ports that the kernel hands to outgoing connections, one of which could take it before it is used. */
    public static int freePort() {
        while (true) {
            int port = ThreadLocalRandom.current().nextInt(10_000, 32_000);
            try (ServerSocket _ = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                return port;
            } catch (BindException _) {
                // In use: draw another.
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    public static boolean isListening(int port) {
        try (Socket probe = new Socket(InetAddress.getLoopbackAddress(), port)) {
            return probe.isConnected();
        } catch (IOException _) {
            return false;
        }
    }

    /** Runs a program to its end, with this text as its standard input. */
    public static Outcome run(ProcessBuilder program, String input) {
        try {
            Process process = program.redirectErrorStream(true).start();
            Thread.startVirtualThread(() -> feed(process, input));
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            return new Outcome(process.onExit().join().exitValue(), output);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Polls until a condition holds, and fails if it never does. */
    public static void await(String what, BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new IllegalStateException("gave up waiting for " + what);
            }
            LockSupport.parkNanos(Duration.ofMillis(25).toNanos());
        }
    }

    public static Path temporaryFolder(String prefix) {
        try {
            return Files.createTempDirectory(prefix);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The file's text, or nothing if there is no such file. */
    public static String textOf(Path file) {
        try {
            return Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8) : "";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static void delete(Path folder) {
        run(new ProcessBuilder("rm", "-rf", "--", folder.toString()), "").orThrow();
    }

    static void closeAtExit(Runnable close) {
        Runtime.getRuntime().addShutdownHook(new Thread(close));
    }

    private static void feed(Process process, String input) {
        try (OutputStream in = process.getOutputStream()) {
            in.write(input.getBytes(UTF_8));
        } catch (IOException _) {
            // The program ended without reading it, which its exit status will explain.
        }
    }
}
