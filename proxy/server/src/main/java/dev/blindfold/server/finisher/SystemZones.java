package dev.blindfold.server.finisher;

import dev.blindfold.values.Zone;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The time zones that the private database has, so that Java reads and prints a time as it would. */
final class SystemZones {
    private static final Path SYSTEM = Path.of("/usr/share/zoneinfo");

    /** Where a build of PostgreSQL keeps zones of its own. A distribution's package has none. */
    private static final List<String> BESIDE_PROGRAMS =
            List.of("share/timezone", "share/postgresql/timezone", "share/zoneinfo");

    /** No dots, so no way out of the folder; and not {@code localtime}, which differs between machines. */
    private static final Pattern NAME = Pattern.compile("[A-Z][\\w+-]{0,40}(/[\\w+-]{1,40}){0,2}");

    /** Only files that exist are kept, so clients cannot make this grow without bound. */
    private final Map<String, Zone> zones = new ConcurrentHashMap<>();

    private final Path folder;

    SystemZones(Optional<Path> programs) {
        folder = programs.stream()
                .flatMap(bin -> BESIDE_PROGRAMS.stream().map(bin::resolveSibling))
                .filter(Files::isDirectory)
                .findFirst()
                .orElse(SYSTEM);
    }

    Optional<Zone> find(String setting) {
        return Optional.ofNullable(zones.computeIfAbsent(setting, this::read)).or(() -> Zone.fixed(setting));
    }

    private @Nullable Zone read(String name) {
        try {
            return NAME.matcher(name).matches()
                    ? Zone.read(Files.readAllBytes(folder.resolve(name))).orElse(null)
                    : null;
        } catch (IOException _) {
            return null;
        }
    }
}
