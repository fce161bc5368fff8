package dev.blindfold.server.finisher;

import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Collation;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Map;

/** How the private PostgreSQL is made: like the upstream database, within what the environment allows. */
record ServerOptions(DatabaseBuild upstream, Map<String, String> environment) {
    private static final String MEMORY = "BLINDFOLD_FINISH_MEMORY_MB";
    private static final long LEAST_MEGABYTES = 64;

    Installation installation() {
        Installation found = Installation.require(environment, upstream.major());
        if (!mayBeUnlike()) {
            upstream.require(found);
        }
        return found;
    }

    /** Whether it must be kept from answers that the database would not give. */
    boolean needsGuards(Installation installation) {
        return installation.major() != upstream.major() && !mayBeUnlike();
    }

    Collation collation() {
        return upstream.collation();
    }

    boolean mayBeUnlike() {
        return "allow".equals(environment.get(DatabaseBuild.UNLIKE));
    }

    /** Who runs the server when the proxy is root. */
    String account() {
        return environment.getOrDefault("BLINDFOLD_FINISH_USER", "nobody");
    }

    /** The most that one backend may allocate. */
    long memoryKilobytes() {
        String megabytes = environment.getOrDefault(MEMORY, "2048");
        if (!megabytes.matches("\\d{1,6}") || Long.parseLong(megabytes) < LEAST_MEGABYTES) {
            throw new SqlException(
                    SqlState.INVALID_PARAMETER_VALUE,
                    MEMORY + " must be a number from " + LEAST_MEGABYTES + " to 999999");
        }
        return Long.parseLong(megabytes) * 1024;
    }

    /** The most for one sort or hash table, which cannot spill to disk. */
    long workKilobytes() {
        return memoryKilobytes() / 2;
    }

    List<String> localeOptions() {
        Collation collation = collation();
        return switch (collation.provider()) {
            case 'i' ->
                Lists.concat(
                        List.of("--locale=C", "--locale-provider=icu", "--icu-locale=" + collation.ctype()),
                        collation.rules().isEmpty() ? List.of() : List.of("--icu-rules=" + collation.rules()));
            case 'b' -> List.of("--locale=C", "--locale-provider=builtin", "--builtin-locale=" + collation.collate());
            default -> List.of("--locale=C", "--lc-collate=" + collation.collate(), "--lc-ctype=" + collation.ctype());
        };
    }
}
