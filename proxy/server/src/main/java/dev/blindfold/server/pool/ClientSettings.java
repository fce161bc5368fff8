package dev.blindfold.server.pool;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Settings;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The settings that a client has changed, as they were at the end of its last transaction. */
final class ClientSettings {
    /** Clients often differ in nothing else, so it is set like any setting and not at start-up. */
    static final String APPLICATION = "application_name";

    static final String USER = "session_authorization";
    static final String ROLE = "role";

    private static final List<String> NAMING = List.of(USER, ROLE, "search_path", "row_security");
    private static final List<String> READING = Lists.concat(NAMING, Settings.READING);

    /** Equal for two clients if some of their settings are. */
    private record Scope(Login login, Map<String, String> preset, List<@Nullable String> values) {}

    private final Login login;
    private final @Nullable String application;

    /** In the order in which they are set. */
    private final Map<String, String> values = new LinkedHashMap<>();

    /** The custom settings that the client may have set. */
    private final Set<String> custom = new HashSet<>();

    /** Those that it has. Even after RESET they read as empty, where others are missing. */
    private final Set<String> defined = new HashSet<>();

    private final Set<Object> marks = new HashSet<>();
    private Defaults defaults = Defaults.NONE;
    private Scope naming;
    private Scope reading;

    ClientSettings(Login login, @Nullable String application) {
        this.login = login;
        this.application = application;
        if (application != null) {
            values.put(APPLICATION, application);
        }
        naming = scope(NAMING);
        reading = scope(READING);
    }

    Login login() {
        return login;
    }

    @Nullable
    String application() {
        return application;
    }

    /** What decides the meaning of names. */
    Object naming() {
        return naming;
    }

    /** What decides that of a whole statement. */
    Object reading() {
        return reading;
    }

    /** Whether the client would find nothing on the connection that its own would lack, once that is reset. */
    boolean suits(Link link, String era) {
        return link.login().equals(login)
                && link.era().equals(era)
                && marks.containsAll(link.marks())
                && defined.containsAll(link.defined());
    }

    /** The connection has something that no reset removes, and from now on suits only clients with the same mark. */
    void mark(Link link, Object mark) {
        marks.add(mark);
        link.marks().add(mark);
    }

    /** ALTER ROLE and ALTER DATABASE do not reach a session that has begun, so what they changed becomes the client's own. */
    void adopt(Defaults other) {
        defaults.keptOn(other).forEach((name, value) -> {
            values.putIfAbsent(name, value);
            if (name.contains(".")) {
                custom.add(name);
                defined.add(name);
            }
        });
        boolean same = defaults.preset().equals(other.preset());
        defaults = other;
        if (!same) {
            rescope();
        }
    }

    /** Says whether the database has to be asked if one of these has come into being. */
    boolean maySet(Set<String> names) {
        boolean unknown = false;
        for (String name : names) {
            custom.add(name);
            unknown |= !isProxys(name) && !defined.contains(name);
        }
        return unknown;
    }

    /** Gives the settings to a connection that is being handed over. A null only makes a custom setting exist. */
    Map<String, @Nullable String> restoration(Link link) {
        adopt(link.defaults());
        Map<String, @Nullable String> all = new LinkedHashMap<>();
        defined.stream().filter(name -> !link.defined().contains(name)).forEach(name -> all.put(name, null));
        all.putAll(values);
        link.defined().addAll(defined);
        return all;
    }

    /** Finds which custom settings exist. */
    void readNames(Link link) {
        link.call(Request.of("""
                        SELECT name FROM pg_catalog.unnest($1) name
                        WHERE pg_catalog.current_setting(name, true) IS NOT NULL""", SqlArrays.texts(custom))).forEach(row -> define(row.text(0), link));
    }

    /** Reads everything, and says whether the connection has state that cannot follow the client. */
    boolean readAll(Link link) {
        List<Row> rows = link.call(Request.of(
                "SELECT * FROM blindfold.session_state(pg_catalog.current_setting('search_path'), $1)",
                SqlArrays.texts(custom)));
        boolean pinned = false;
        values.clear();
        for (Row row : rows) {
            String kind = row.text(0);
            String name = row.text(1);
            switch (kind) {
                case "pin" -> pinned = true;
                case "mark" -> mark(link, name);
                default -> {
                    if (kind.equals("custom")) {
                        define(name, link);
                    }
                    // A change of user drops the role.
                    if (values.containsKey(USER) || !link.beganWith(name, row.text(2))) {
                        values.put(name, row.text(2));
                    }
                }
            }
        }
        if (application != null && values.putIfAbsent(APPLICATION, application) == null) {
            link.call(Request.of("SELECT pg_catalog.set_config($1, $2, false)", APPLICATION, application));
        }
        rescope();
        return pinned;
    }

    private void define(String name, Link link) {
        if (!isProxys(name)) {
            defined.add(name);
            link.defined().add(name);
        }
    }

    /** The proxy takes its own settings for missing when they are empty. */
    private static boolean isProxys(String name) {
        return name.startsWith("blindfold.") || name.startsWith("blindfold_");
    }

    private void rescope() {
        naming = scope(NAMING);
        reading = scope(READING);
    }

    private Scope scope(List<String> names) {
        List<@Nullable String> chosen = new ArrayList<>();
        names.forEach(name -> chosen.add(values.get(name)));
        return new Scope(login, defaults.preset(), chosen);
    }
}
