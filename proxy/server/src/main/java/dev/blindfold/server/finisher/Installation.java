package dev.blindfold.server.finisher;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.error.SqlException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A PostgreSQL that the private database can run. */
record Installation(Path programs, int major) {
    /** Where Debian's packages, and the PostgreSQL project's for Red Hat, put each version. */
    private static final Map<Path, String> HOMES =
            Map.of(Path.of("/usr/lib/postgresql"), "\\d{2,3}", Path.of("/usr"), "pgsql-\\d{2,3}");

    private static final Pattern VERSION = Pattern.compile("\\(PostgreSQL\\) (\\d{1,3})");

    /** The one that {@code PG_BIN} names, or else the nearest to this version; of two as near, the newer. */
    static Optional<Installation> find(Map<String, String> environment, int major) {
        String chosen = environment.getOrDefault("PG_BIN", "");
        return (chosen.isEmpty()
                        ? candidates(environment)
                        : Stream.of(Path.of(chosen).toAbsolutePath()))
                .filter(bin -> Files.isExecutable(bin.resolve("initdb")))
                .distinct()
                .flatMap(bin -> at(bin).stream())
                .min(Comparator.comparing((Installation it) -> !Differences.areKnown(it.major, major))
                        .thenComparingInt(it -> Math.abs(it.major - major))
                        .thenComparingInt(it -> -it.major));
    }

    static Installation require(Map<String, String> environment, int major) {
        return find(environment, major)
                .orElseThrow(
                        () -> SqlException.refusal(
                                "this statement must be finished outside the database, and the proxy has no PostgreSQL to do it",
                                "Install the PostgreSQL " + major
                                        + " server beside the proxy, or set PG_BIN to the folder that has initdb and postgres."));
    }

    /** The machine's own come before the archive's, which gets no updates. */
    private static Stream<Path> candidates(Map<String, String> environment) {
        Stream<Path> packaged = HOMES.entrySet().stream()
                .flatMap(home -> Stream.of(Objects.requireNonNullElse(
                                home.getKey().toFile().list(), new String[0]))
                        .filter(name -> name.matches(home.getValue()))
                        .map(name -> home.getKey().resolve(name).resolve("bin")));
        String others = environment.getOrDefault("PATH", "") + ":" + System.getProperty("blindfold.postgresql", "");
        return Stream.concat(
                packaged,
                Stream.of(others.split(":", -1))
                        .filter(folder -> folder.startsWith("/"))
                        .map(Path::of));
    }

    /** Empty if it does not run on this machine. */
    private static Optional<Installation> at(Path programs) {
        ProcessBuilder asking =
                new ProcessBuilder(programs.resolve("postgres").toString(), "--version").redirectErrorStream(true);
        PrivateServer.clearEnvironment(asking);
        try (var output = asking.start().getInputStream()) {
            Matcher version = VERSION.matcher(new String(output.readAllBytes(), UTF_8));
            return version.find()
                    ? Optional.of(new Installation(programs, Integer.parseInt(version.group(1))))
                    : Optional.empty();
        } catch (IOException _) {
            return Optional.empty();
        }
    }
}
