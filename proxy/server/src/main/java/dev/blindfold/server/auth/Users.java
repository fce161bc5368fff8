package dev.blindfold.server.auth;

import dev.blindfold.pgwire.scram.Verifier;
import dev.blindfold.server.home.Entries;
import dev.blindfold.server.home.Home;
import dev.blindfold.values.error.SetupException;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The home's user list, read again whenever its file changes. Safe for any number of threads and processes. */
public final class Users {
    private static final String FILE = "users.properties";
    private static final int FORMAT = 2;
    private static final String VERIFIER = "verifier.";
    private static final String ADMIN = "admin.";
    private static final String REPLICATION = "replication.";
    private static final String COLUMNS = "columns.";
    private static final String WRITE_ONLY = "write-only.";
    private static final String ROLE = "role.";
    private static final String ROLE_PASSWORD = "role-password.";
    private static final String DECOY = "decoy";

    private final Home home;
    private String stamp = "";
    private Map<String, User> users = Map.of();
    private byte[] decoySecret = Verifier.random(32);

    public Users(Home home) {
        this.home = home;
    }

    /** By name. */
    public List<User> all() {
        return List.copyOf(current().values());
    }

    public Optional<User> find(String name) {
        return Optional.ofNullable(current().get(name));
    }

    public void add(User user) {
        edit(list -> {
            if (list.putIfAbsent(user.name(), user) != null) {
                throw new SetupException("the user " + user.name()
                        + " exists already: see `blindfold user passwd` and `blindfold user change`");
            }
        });
    }

    public void change(String name, UnaryOperator<User> change) {
        edit(list -> list.put(name, change.apply(existing(name, list.get(name)))));
    }

    public void remove(String name) {
        edit(list -> existing(name, list.remove(name)));
    }

    synchronized Verifier decoy(String name) {
        return Verifier.decoy(decoySecret, name);
    }

    private synchronized Map<String, User> current() {
        String now = home.stamp(FILE);
        if (!now.equals(stamp)) {
            users = Entries.read(home, FILE, FORMAT).map(this::parse).orElse(Map.of());
            stamp = now;
        }
        return users;
    }

    private synchronized void edit(Consumer<Map<String, User>> change) {
        home.locked(FILE, () -> {
            Map<String, User> list = new TreeMap<>(
                    Entries.read(home, FILE, FORMAT).map(this::parse).orElse(Map.of()));
            change.accept(list);
            home.write(FILE, Entries.print("Edit with `blindfold user`.", FORMAT, print(list.values())));
            stamp = "";
        });
    }

    private Map<String, User> parse(Entries entries) {
        Map<String, User> parsed = new TreeMap<>();
        entries.allowOnly(
                key -> key.equals(DECOY)
                        || Stream.of(VERIFIER, ADMIN, REPLICATION, COLUMNS, WRITE_ONLY, ROLE, ROLE_PASSWORD)
                                .anyMatch(kind -> key.startsWith(kind)
                                        && entries.names().contains(VERIFIER + key.substring(kind.length()))),
                "edit this file with `blindfold user`");
        try {
            decoySecret = Base64.getDecoder().decode(entries.require(DECOY));
            for (String key : entries.names()) {
                if (key.startsWith(VERIFIER)) {
                    String name = key.substring(VERIFIER.length());
                    Verifier verifier = Verifier.parse(entries.require(key)).orElseThrow(IllegalArgumentException::new);
                    parsed.put(name, new User(name, verifier, rights(entries, name)));
                }
            }
        } catch (IllegalArgumentException _) {
            throw new SetupException(entries.file()
                    + " is damaged: restore it from a backup, or delete it and run `blindfold user add` for each user");
        }
        return parsed;
    }

    private static Rights rights(Entries entries, String name) {
        boolean first = entries.format() == 1;
        return new Rights(
                entries.require(ADMIN + name).equals("true"),
                entries.names().contains(REPLICATION + name)
                        && entries.require(REPLICATION + name).equals("true"),
                first
                        ? ColumnList.ofFormat1(entries.verbatim(COLUMNS + name))
                        : ColumnList.parse(entries.require(COLUMNS + name)),
                first ? ColumnList.NONE : ColumnList.parse(entries.require(WRITE_ONLY + name)),
                entries.names().contains(ROLE + name)
                        ? new Rights.Role(entries.verbatim(ROLE + name), entries.verbatim(ROLE_PASSWORD + name))
                        : null);
    }

    private Map<String, String> print(Collection<User> list) {
        Map<String, String> values = new HashMap<>();
        values.put(DECOY, Base64.getEncoder().encodeToString(decoySecret));
        for (User user : list) {
            values.put(VERIFIER + user.name(), user.verifier().print());
            values.put(ADMIN + user.name(), Boolean.toString(user.isAdmin()));
            values.put(REPLICATION + user.name(), Boolean.toString(user.rights().replication()));
            values.put(COLUMNS + user.name(), user.rights().columns().toString());
            values.put(WRITE_ONLY + user.name(), user.rights().writeOnly().toString());
            if (user.rights().role() instanceof Rights.Role(String role, String password)) {
                values.put(ROLE + user.name(), role);
                values.put(ROLE_PASSWORD + user.name(), password);
            }
        }
        return values;
    }

    private static User existing(String name, @Nullable User user) {
        if (user == null) {
            throw new SetupException("there is no user " + name + ". See `blindfold user list`");
        }
        return user;
    }
}
