package dev.blindfold.pgwire.upstream;

import static dev.blindfold.pgwire.upstream.ConnectionString.encode;

import dev.blindfold.values.error.SetupException;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.postgresql.jdbcurlresolver.PgPassParser;

/** Where the database is and how to log in to it, in libpq's terms. Only {@link #uriWithPassword} shows a password. */
public final class UpstreamAddress {
    static final String SYSTEM_ROOTS = "system";

    private static final String SOCKET_FOLDER = "/var/run/postgresql";
    private static final Set<Option> BEFORE_QUERY =
            EnumSet.of(Option.HOST, Option.PORT, Option.USER, Option.PASSWORD, Option.DBNAME);

    private final Map<Option, String> options = new EnumMap<>(Option.class);
    private final List<Host> hosts;

    private UpstreamAddress(String text) {
        ConnectionString.read(text).forEach((keyword, value) -> options.put(Option.of(keyword, value), value));
        // Later commands may run in another folder.
        options.replaceAll((option, value) -> option.isFile() && !value.equals(SYSTEM_ROOTS)
                ? Path.of(value).toAbsolutePath().toString()
                : value);
        options.putIfAbsent(Option.USER, System.getProperty("user.name"));
        options.putIfAbsent(Option.DBNAME, user());
        hosts = readHosts();
        for (Host host : hosts) {
            if (is(Option.SSLROOTCERT, SYSTEM_ROOTS) && !host.isSocket() && sslMode(host) != SslMode.VERIFY_FULL) {
                throw new SetupException(
                        "sslrootcert=system needs sslmode=verify-full, since anyone can have a public certificate");
            }
            if (is(Option.SSLNEGOTIATION, "direct")
                    && !host.isSocket()
                    && !sslMode(host).needsTls()) {
                throw new SetupException("sslnegotiation=direct needs sslmode=require or stronger");
            }
        }
    }

    private UpstreamAddress(UpstreamAddress other, String database) {
        options.putAll(other.options);
        options.put(Option.DBNAME, database);
        hosts = other.hosts;
    }

    /** From a URI or from {@code keyword=value} pairs. */
    public static UpstreamAddress parse(String text) {
        return new UpstreamAddress(text);
    }

    public String database() {
        return get(Option.DBNAME, "");
    }

    public String user() {
        return get(Option.USER, "");
    }

    /** The sslmode of each host, for display. */
    public String sslModes() {
        return hosts.stream().map(host -> sslMode(host).word()).distinct().collect(Collectors.joining(" and "));
    }

    public String uriWithPassword() {
        String query = options.entrySet().stream()
                .filter(option -> !BEFORE_QUERY.contains(option.getKey()))
                .map(option -> option.getKey().keyword() + "=" + encode(option.getValue()))
                .collect(Collectors.joining("&"));
        return uri(find(Option.PASSWORD).map(password -> ":" + encode(password)).orElse(""))
                + (query.isEmpty() ? "" : "?" + query);
    }

    @Override
    public String toString() {
        return uri("");
    }

    UpstreamAddress withDatabase(String database) {
        return new UpstreamAddress(this, database);
    }

    List<Host> hosts() {
        return hosts;
    }

    /** Unlike libpq's default, this one lets nobody on the network stand in for the database. */
    SslMode sslMode(Host host) {
        return host.isSocket()
                ? SslMode.DISABLE
                : SslMode.parse(get(
                        Option.SSLMODE,
                        host.isLocal() && !is(Option.SSLROOTCERT, SYSTEM_ROOTS) ? "prefer" : "verify-full"));
    }

    @Nullable
    String password(Host host) {
        return find(Option.PASSWORD)
                .or(() -> Optional.ofNullable(System.getenv("PGPASSWORD")))
                .orElseGet(() -> PgPassParser.getPassword(
                        host.isSocket() ? "localhost" : host.name(),
                        Integer.toString(host.port()),
                        database(),
                        user()));
    }

    Optional<String> find(Option option) {
        return Optional.ofNullable(options.get(option));
    }

    String get(Option option, String otherwise) {
        return options.getOrDefault(option, otherwise);
    }

    boolean is(Option option, String value) {
        return value.equals(options.get(option));
    }

    private String uri(String password) {
        return "postgresql://" + encode(user()) + password + "@"
                + hosts.stream().map(Host::toString).collect(Collectors.joining(",")) + "/" + encode(database());
    }

    private List<Host> readHosts() {
        int count = Math.max(list(Option.HOST).size(), list(Option.HOSTADDR).size());
        return IntStream.range(0, count)
                .mapToObj(index -> {
                    String address = item(Option.HOSTADDR, index, count);
                    String name = item(Option.HOST, index, count);
                    String port = item(Option.PORT, index, count);
                    int number = port.isEmpty() ? 5432 : Integer.parseInt(port);
                    if (number < 1 || number > 65535) {
                        throw Option.PORT.invalid();
                    }
                    return new Host(
                            !name.isEmpty() ? name : address.isEmpty() ? SOCKET_FOLDER : address, address, number);
                })
                .toList();
    }

    private String item(Option option, int index, int count) {
        List<String> items = list(option);
        boolean forAll =
                items.size() == 1 && (option == Option.PORT || find(option).isEmpty());
        if (!forAll && items.size() != count) {
            throw new SetupException("the upstream's lists of hosts, addresses and ports differ in length");
        }
        return items.get(forAll ? 0 : index);
    }

    private List<String> list(Option option) {
        return List.of(get(option, "").split(",", -1));
    }
}
