package dev.blindfold.server.finisher;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.server.definition.Definition;
import dev.blindfold.server.definition.Definitions;
import dev.blindfold.server.definition.OperatorPath;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.UserType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One database of the private server, which has one set of the users' definitions. */
final class Workspace {
    private static final Logger LOG = LoggerFactory.getLogger(Workspace.class);

    /** An undefined function, object or schema. */
    private static final Set<String> UNDEFINED = Set.of("42883", "42704", "3F000");

    private final String name;
    private final PrivateServer server;
    private final AtomicInteger connections = new AtomicInteger();
    private final Set<List<String>> made = new HashSet<>();
    private final Map<String, Integer> oids = new ConcurrentHashMap<>();
    private final Map<Integer, String> names = new ConcurrentHashMap<>();

    /** Why something could not be made, by each name that a statement could use it under. */
    private final Map<String, String> failures = new ConcurrentHashMap<>();

    private volatile Set<List<String>> complete = Set.of();

    Workspace(PrivateServer server, String name) {
        this.server = server;
        this.name = name;
        server.administer(
                "CREATE DATABASE " + name + " STRATEGY FILE_COPY",
                "REVOKE TEMPORARY ON DATABASE " + name + " FROM PUBLIC",
                "GRANT CREATE ON DATABASE " + name + " TO definer");
    }

    boolean has(Definitions definitions) {
        Set<List<String>> present = complete;
        if (!present.equals(definitions.statements())) {
            return false;
        }
        // The same instance makes the next comparison an identity test.
        complete = definitions.statements();
        return true;
    }

    /** Whether it has nothing that these lack. */
    boolean canGrowTo(Definitions definitions) {
        return definitions.statements().containsAll(made);
    }

    boolean isInUse() {
        return connections.get() > 0;
    }

    Backend connect() {
        Backend backend = server.connect("finisher", name);
        connections.incrementAndGet();
        return backend;
    }

    void disconnected() {
        connections.decrementAndGet();
    }

    void drop() {
        server.administer("DROP DATABASE " + name + " WITH (FORCE)");
    }

    /** Makes what it lacks, as a role that may do nothing else. Only a cast between others' types needs the owner. */
    void grow(Definitions definitions, boolean mayBeUnlike) {
        List<Definition> missing = definitions.loaded().stream()
                .filter(it -> !made.contains(it.statements()))
                .toList();
        if (!missing.isEmpty()) {
            try (Backend definer = server.connect("definer", name)) {
                Stream.concat(
                                Stream.of(Definitions.STAND_INS),
                                missing.stream().map(it -> it.name().schema()))
                        .filter(schema -> schema != null && !schema.startsWith("pg_"))
                        .distinct()
                        .forEach(schema -> definer.transact(
                                channel -> channel.execute("CREATE SCHEMA IF NOT EXISTS " + Name.quote(schema))));
                for (Definition each : missing) {
                    if (each.kind() == Definition.Kind.CAST) {
                        try (Backend owner = server.connect("owner", name)) {
                            make(owner, each, mayBeUnlike);
                        }
                    } else {
                        make(definer, each, mayBeUnlike);
                    }
                }
            }
        }
        complete = definitions.statements();
    }

    OptionalInt oidOf(UserType type) {
        Integer oid = oids.get(type.sql());
        return oid == null ? OptionalInt.empty() : OptionalInt.of(oid);
    }

    Optional<String> nameOf(int oid) {
        return Optional.ofNullable(names.get(oid));
    }

    boolean hasTypes() {
        return !oids.isEmpty();
    }

    SqlException explain(SqlException error) {
        return UNDEFINED.contains(error.state()) ? lacking(error.text()).orElse(error) : error;
    }

    /** A refusal, if this text names something that could not be made. */
    Optional<SqlException> lacking(String text) {
        return failures.entrySet().stream()
                .filter(it -> text.contains(it.getKey()))
                .findFirst()
                .map(
                        it -> SqlException.refusal(
                                "this statement must be finished outside the database, and the proxy cannot reproduce "
                                        + it.getValue(),
                                "Run the proxy with the database's version of PostgreSQL, its extensions and locales, and its ICU and C library."));
    }

    private void make(Backend backend, Definition definition, boolean mayBeUnlike) {
        try {
            backend.transact(channel -> {
                OperatorPath.widened(channel)
                        .ifPresent(path -> channel.execute("SELECT set_config('search_path', $1, true)", path));
                definition.statements().forEach(channel::execute);
                if (definition.kind() == Definition.Kind.COLLATION && !mayBeUnlike) {
                    requireVersion(channel, definition);
                }
                for (UserType type : definition.types().values()) {
                    int oid = channel.query("SELECT $1::regtype::oid", type.sql())
                            .getFirst()
                            .integer(0);
                    oids.put(type.sql(), oid);
                    names.put(oid, type.sql());
                }
                return definition;
            });
        } catch (SqlException e) {
            if (ErrorResponse.isFatal(e)) {
                throw e;
            }
            String reason = definition.identity() + ": " + e.text();
            LOG.warn("The finishing database cannot have {}", reason);
            definition.members().forEach(member -> failures.put(member, reason));
            definition.types().keySet().forEach(type -> failures.put(type.name(), reason));
            failures.put(
                    definition.kind() == Definition.Kind.CAST
                            ? "cast"
                            : definition.name().name(),
                    reason);
        }
        made.add(definition.statements());
    }

    private static void requireVersion(SqlChannel channel, Definition collation) {
        String version = channel.query(
                        "SELECT coalesce(pg_collation_actual_version($1::regcollation), '')",
                        collation.name().sql())
                .getFirst()
                .text(0);
        if (!version.equals(collation.note())) {
            throw new SqlException(
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "it has version \"%s\" where the database has \"%s\"".formatted(version, collation.note()));
        }
    }
}
