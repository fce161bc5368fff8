package dev.blindfold.replicas.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/**
 * Where PostgreSQL's programs are.
 *
 * @param chosen a folder that the operator has named, or empty
 * @param versions a folder with one for each installed version, as Debian has
 */
record PostgresPrograms(String chosen, Path versions) {
    static PostgresPrograms installed() {
        return new PostgresPrograms(System.getenv().getOrDefault("PG_BIN", ""), Path.of("/usr/lib/postgresql"));
    }

    /** The chosen one, that of the version that made the data, the newest, or the one on the path. */
    String find(String program, Path data) throws IOException {
        if (!chosen.isEmpty()) {
            return Path.of(chosen, program).toString();
        }
        Path stamp = data.resolve("PG_VERSION");
        String made = Files.exists(stamp) ? Files.readString(stamp).strip() : "";
        try (Stream<Path> all = Files.isDirectory(versions) ? Files.list(versions) : Stream.empty()) {
            return all.map(folder -> String.valueOf(folder.getFileName()))
                    .filter(version -> version.matches("\\d{1,4}") && Files.isExecutable(in(version, program)))
                    .max(Comparator.<String, Boolean>comparing(made::equals).thenComparingInt(Integer::parseInt))
                    .map(version -> in(version, program).toString())
                    .orElse(program);
        }
    }

    private Path in(String version, String program) {
        return versions.resolve(version).resolve("bin").resolve(program);
    }
}
