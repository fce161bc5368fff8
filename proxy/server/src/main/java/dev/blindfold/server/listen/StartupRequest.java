package dev.blindfold.server.listen;

import dev.blindfold.pgwire.message.Message;
import dev.blindfold.pgwire.message.Startup;
import dev.blindfold.server.replication.ReplicationCommand;
import dev.blindfold.sql.ddl.HeldSettingUses;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A client's StartupMessage, checked.
 *
 * @param protocol the version that the session will speak
 * @param replication whether the client asks for logical replication
 * @param settings what is passed on to the database
 * @param unknownOptions protocol extensions that the client asked for, of which the proxy has none
 */
record StartupRequest(
        int protocol,
        String user,
        String database,
        boolean replication,
        Map<String, String> settings,
        List<String> unknownOptions) {
    private static final Pattern WORD = Pattern.compile("(?:\\\\.|[^\\s\\\\])++", Pattern.DOTALL);
    private static final Pattern ASSIGNMENT = Pattern.compile("(?:-c|--)?([^=]+)=(.*)", Pattern.DOTALL);

    /** From a message whose protocol version has been read. */
    static StartupRequest read(int version, Message message) {
        Map<String, String> settings = new LinkedHashMap<>();
        List<String> unknownOptions = new ArrayList<>();
        for (String name = message.string(); !name.isEmpty(); name = message.string()) {
            String value = message.string();
            if (name.startsWith("_pq_.")) {
                unknownOptions.add(name);
            } else {
                check(name, value);
                settings.put(name, value);
            }
        }
        checkOptions(settings.getOrDefault("options", ""));
        boolean replication = "database".equals(settings.remove("replication"));
        String user = settings.remove("user");
        String database = settings.remove("database");
        if (user == null || user.isEmpty()) {
            throw new SqlException(
                    SqlState.INVALID_AUTHORIZATION_SPECIFICATION,
                    "no PostgreSQL user name specified in startup packet");
        }
        return new StartupRequest(
                Math.min(version, Startup.PROTOCOL_3_2),
                user,
                database == null || database.isEmpty() ? user : database,
                replication,
                settings,
                unknownOptions);
    }

    /** A login's settings go to the database as they are. */
    void requireNoneOf(Set<String> held) {
        String named = (settings.keySet() + " " + settings.getOrDefault("options", ""))
                .toLowerCase(Locale.ROOT)
                .replace('-', '_');
        for (String setting : held) {
            if (Pattern.compile(Pattern.quote(setting) + "[=,\\]]")
                    .matcher(named)
                    .find()) {
                throw HeldSettingUses.refusal(setting);
            }
        }
    }

    /** The login pins these settings whatever is asked. This only tells the client so. */
    private static void checkOptions(String options) {
        WORD.matcher(options).results().forEach(word -> {
            Matcher assignment = ASSIGNMENT.matcher(word.group().replaceAll("(?s)\\\\(.)", "$1"));
            if (assignment.matches()) {
                check(assignment.group(1).replace('-', '_'), assignment.group(2));
            }
        });
    }

    private static void check(String name, String value) {
        String word = value.toLowerCase(Locale.ROOT).replaceAll("[^a-z\\d]", "");
        switch (name.toLowerCase(Locale.ROOT)) {
            case "client_encoding" -> {
                if (!word.matches("utf8|unicode|sqlascii")) {
                    throw SqlException.refusal("client_encoding must be UTF8", "Set PGCLIENTENCODING=UTF8.");
                }
            }
            case "standard_conforming_strings" -> {
                if (!word.matches("on|true|t|yes|y|1")) {
                    throw SqlException.refusal("standard_conforming_strings must stay on", "Use E'...' for escapes.");
                }
            }
            case "replication" -> {
                if (!value.equals("database") && !word.matches("off|false|f|no|n|0")) {
                    throw ReplicationCommand.ciphertextOnly("physical replication");
                }
            }
            default -> {}
        }
    }
}
