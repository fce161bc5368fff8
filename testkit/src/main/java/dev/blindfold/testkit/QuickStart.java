package dev.blindfold.testkit;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.spi.ToolProvider;
import org.jspecify.annotations.Nullable;

/**
 * The JVM's ahead-of-time cache, which halves the cost of starting a proxy. The system property
 * {@code blindfold.cache} names a folder for it, which must be new for each build. JVMs that run side by side share it.
 */
final class QuickStart {
    private static final String CLASS_PATH = System.getProperty("java.class.path");
    private static @Nullable List<String> options;

    private QuickStart() {}

    static List<String> without() {
        return List.of("-cp", CLASS_PATH);
    }

    /** The JVM's options, with its class path. The training runs a proxy with the options that it is given. */
    static synchronized List<String> options(Consumer<List<String>> training) {
        if (options == null) {
            String folder = System.getProperty("blindfold.cache");
            options = folder == null ? without() : cachedIn(Path.of(folder), training);
        }
        return options;
    }

    private static List<String> cachedIn(Path folder, Consumer<List<String>> training) {
        Path cache = folder.resolve("proxy.aot");
        try (FileChannel file = FileChannel.open(
                        Files.createDirectories(folder).resolve("lock"),
                        StandardOpenOption.CREATE,
                        StandardOpenOption.WRITE);
                FileLock _ = file.lock()) {
            String jars = asJars(folder);
            if (!Files.exists(cache)) {
                training.accept(List.of("-XX:AOTCacheOutput=" + cache, "-cp", jars));
            }
            // A JVM that cannot use the cache does without it, and tests read what it prints.
            // Compiling ahead all that the training ran would cost a short test more than it saves.
            return List.of(
                    "-XX:AOTCache=" + cache,
                    "-Xlog:disable",
                    "-XX:+UnlockDiagnosticVMOptions",
                    "-XX:-AOTReplayTraining",
                    "-cp",
                    jars);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The cache allows no folders on the class path. */
    private static String asJars(Path folder) {
        List<String> jars = new ArrayList<>();
        for (String entry : CLASS_PATH.split(File.pathSeparator, -1)) {
            Path jar = folder.resolve(jars.size() + ".jar");
            if (Files.isRegularFile(Path.of(entry))) {
                jars.add(entry);
            } else if (!entry.isEmpty() && Files.isDirectory(Path.of(entry))) {
                if (!Files.exists(jar)
                        && ToolProvider.findFirst("jar")
                                        .orElseThrow()
                                        .run(System.out, System.err, "-c0Mf", jar.toString(), "-C", entry, ".")
                                != 0) {
                    throw new IllegalStateException("could not pack " + entry);
                }
                jars.add(jar.toString());
            }
        }
        return String.join(File.pathSeparator, jars);
    }
}
