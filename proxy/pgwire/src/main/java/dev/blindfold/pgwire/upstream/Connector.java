package dev.blindfold.pgwire.upstream;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.message.ErrorResponse;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Opens connections to the database. Safe for any number of threads. Of several hosts it uses one at a time, since
 * sessions rely on what the proxy's own connection sees.
 */
public final class Connector {
    private static final String READ_ONLY = "default_transaction_read_only";

    private final UpstreamAddress address;
    private final UpstreamTls tls;

    /** The connector that this one was made from, which keeps track of the host for both. */
    private final @Nullable Connector main;

    /** The open connections to the host in use. Guarded by this, like {@link #inUse}. */
    private final Set<Socket> open = Collections.newSetFromMap(new WeakHashMap<>());

    private @Nullable Host inUse;

    /** Who logs in, with which settings. */
    private record Caller(Map<String, String> parameters, Function<Host, @Nullable String> password) {}

    public Connector(UpstreamAddress address) {
        this.address = address;
        tls = new UpstreamTls(address);
        main = null;
    }

    private Connector(Connector main, String database) {
        this.main = main;
        address = main.address.withDatabase(database);
        tls = main.tls;
    }

    /** Leads to another database of the same server, on whichever host is in use. */
    public Connector forDatabase(String database) {
        Connector first = main();
        return database.equals(first.address.database()) ? first : new Connector(first, database);
    }

    /** Whether it leads to the database that the connection string names. */
    public boolean isMain() {
        return main == null;
    }

    private Connector main() {
        return main == null ? this : main;
    }

    public UpstreamAddress address() {
        return address;
    }

    /**
     * Logs in with these settings, to which the address adds the user, the database and its own.
     *
     * @throws SqlException FATAL: the database's own error, or 08006 if it cannot be reached
     */
    public Backend connect(Map<String, String> startupParameters) {
        return logIn(startupParameters).backend();
    }

    /** Like {@link #connect}, as another role. */
    public Backend connectAs(String role, @Nullable String password, Map<String, String> startupParameters) {
        return logIn(new Caller(parameters(role, startupParameters), _ -> password))
                .backend();
    }

    /** Checks that the database can be reached and is one that the proxy can serve. Returns its version. */
    public String requireUsable() {
        try (Backend backend = connect(Map.of("application_name", "blindfold"))) {
            String encoding = backend.settings().get("server_encoding");
            if (!"UTF8".equals(encoding)) {
                throw new SetupException("the database's encoding is " + encoding
                        + ", and the proxy needs UTF8: make it with `createdb --encoding=UTF8 --template=template0`");
            }
            return backend.settings().getOrDefault("server_version", "unknown");
        } catch (SqlException e) {
            throw new SetupException("cannot use " + address + ": " + e.text(), e);
        }
    }

    Dialer.Login logIn(Map<String, String> startupParameters) {
        return logIn(new Caller(parameters(address.user(), startupParameters), address::password));
    }

    private Dialer.Login logIn(Caller caller) {
        Set<String> failures = new LinkedHashSet<>();
        String wanted = address.get(Option.TARGET_SESSION_ATTRS, "any");
        boolean lenient = wanted.equals("prefer-standby");
        List<Host> hosts = new ArrayList<>(address.hosts());
        if (address.is(Option.LOAD_BALANCE_HOSTS, "random")) {
            Collections.shuffle(hosts);
        }
        List<Host> usual = main().usual();
        hosts.removeAll(usual);
        return first(usual, lenient ? "any" : wanted, caller, failures)
                .or(() -> first(hosts, lenient ? "standby" : wanted, caller, failures))
                .or(() -> first(lenient ? hosts : List.of(), "any", caller, failures))
                .orElseThrow(() -> ErrorResponse.fatal(new SqlException(
                        SqlState.CONNECTION_FAILURE,
                        "cannot reach the database at " + String.join("; nor at ", failures))));
    }

    private Optional<Dialer.Login> first(List<Host> hosts, String wanted, Caller caller, Set<String> failures) {
        for (Host host : hosts) {
            List<SocketAddress> targets = List.of();
            try {
                targets = host.resolve();
            } catch (UnknownHostException _) {
                failures.add(host + ": unknown host");
            }
            for (SocketAddress target : targets) {
                try {
                    return Optional.of(main().adopt(host, logIn(host, target, wanted, caller)));
                } catch (IOException e) {
                    failures.add(host + ": " + e.getMessage());
                } catch (SqlException e) {
                    // As in libpq, any other answer from a server is final.
                    if (!e.state().equals(SqlState.CANNOT_CONNECT_NOW)
                            || address.hosts().size() * targets.size() == 1) {
                        throw e;
                    }
                    failures.add(host + ": " + e.text());
                }
            }
        }
        return Optional.empty();
    }

    private Dialer.Login logIn(Host host, SocketAddress target, String wanted, Caller caller) throws IOException {
        Dialer dialer = new Dialer(address, tls, host, target);
        Dialer.Login login = dialer.logIn(caller.parameters(), caller.password().apply(host));
        boolean suits = false;
        try {
            suits = suits(login.backend(), wanted);
            // A session's role or settings may decide whether it is read-only, and that says nothing of the server.
            boolean overrides = caller.parameters().toString().contains(READ_ONLY);
            if (wanted.startsWith("read-") && (overrides || !suits)) {
                suits = false;
                try (Backend plain = dialer.logIn(parameters(address.user(), Map.of()), address.password(host))
                        .backend()) {
                    suits = suits(plain, wanted);
                }
            }
        } finally {
            if (!suits) {
                login.backend().close();
            }
        }
        if (!suits) {
            throw new IOException("it is not " + wanted + ", as target_session_attrs asks");
        }
        return login;
    }

    private static boolean suits(Backend backend, String wanted) {
        boolean readOnly =
                backend.isOnStandby() || "on".equals(backend.settings().get(READ_ONLY));
        return switch (wanted) {
            case "primary" -> !backend.isOnStandby();
            case "standby" -> backend.isOnStandby();
            case "read-write" -> !readOnly;
            case "read-only" -> readOnly;
            default -> true;
        };
    }

    private synchronized List<Host> usual() {
        return inUse == null ? List.of() : List.of(inUse);
    }

    private synchronized Dialer.Login adopt(Host host, Dialer.Login login) {
        if (inUse != null && !inUse.equals(host)) {
            LoggerFactory.getLogger(Connector.class)
                    .warn("moving from the database at {} to the one at {}", inUse, host);
            List<Socket> old = List.copyOf(open);
            open.clear();
            // Closing TLS waits for a writer, which may be stuck.
            old.forEach(socket -> Thread.startVirtualThread(() -> Dialer.closeUnless(false, socket)));
        }
        inUse = host;
        open.add(login.socket());
        return login;
    }

    private Map<String, String> parameters(String role, Map<String, String> given) {
        Map<String, String> parameters = new LinkedHashMap<>();
        address.find(Option.APPLICATION_NAME)
                .or(() -> address.find(Option.FALLBACK_APPLICATION_NAME))
                .ifPresent(name -> parameters.put("application_name", name));
        parameters.putAll(given);
        address.find(Option.OPTIONS)
                .ifPresent(ours -> parameters.merge("options", ours, (theirs, _) -> ours + " " + theirs));
        parameters.put("user", role);
        parameters.put("database", address.database());
        return parameters;
    }
}
