package dev.blindfold.benchmarks.measure;

import dev.blindfold.testkit.Machine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What another JVM holds, after a full collection. */
public record Footprint(double heapMegabytes, double residentMegabytes, int threads, int files) {
    /** For the JVM that is sampled. Otherwise a collection may leave some garbage in place, which would look like a leak. */
    public static final String COMPACT_FULLY = "-XX:MarkSweepDeadRatio=0";

    public static Footprint of(long pid) {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        // The histogram collects first, and its last line is the total.
        String histogram = Machine.run(new ProcessBuilder(jcmd, Long.toString(pid), "GC.class_histogram"), "")
                .orThrow()
                .output();
        Path process = Path.of("/proc", Long.toString(pid));
        String status = Machine.textOf(process.resolve("status"));
        try (Stream<Path> files = Files.list(process.resolve("fd"))) {
            return new Footprint(
                    number(histogram, "Total +\\d+ +(\\d+)") / (1 << 20),
                    number(status, "VmRSS:\\s+(\\d+)") / (1 << 10),
                    (int) number(status, "Threads:\\s+(\\d+)"),
                    (int) files.count());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static double number(String text, String pattern) {
        Matcher matcher = Pattern.compile(pattern).matcher(text);
        if (!matcher.find()) {
            throw new IllegalStateException("nothing matches " + pattern);
        }
        return Double.parseDouble(matcher.group(1));
    }
}
