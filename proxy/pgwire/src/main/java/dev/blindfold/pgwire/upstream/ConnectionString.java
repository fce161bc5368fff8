package dev.blindfold.pgwire.upstream;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.error.SetupException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads libpq's two spellings of a connection, the URI and {@code keyword=value}. No message quotes a value. */
final class ConnectionString {
    private static final Pattern URI = Pattern.compile(
            "postgres(?:ql)?://(?:(?<user>[^:@/]*)(?::(?<password>[^/]*))?@)?(?<hosts>[^/?]*)(?:/(?<database>[^?]*))?(?:\\?(?<query>.*))?");
    private static final Pattern HOST =
            Pattern.compile("(?:\\[(?<bracketed>[^]]+)]|(?<plain>[^:\\[]*))(?::(?<port>\\d*))?");
    private static final Pattern SETTING = Pattern.compile(
            "\\G\\s*(\\w+)\\s*=\\s*(?:'((?:\\\\.|[^'\\\\])*+)'|(?!')((?:\\\\.|[^\\s\\\\])*+))\\s*", Pattern.DOTALL);

    private ConnectionString() {}

    /** By keyword. An empty value is left out, since it asks for the default. */
    static SortedMap<String, String> read(String text) {
        SortedMap<String, String> options = new TreeMap<>();
        Matcher uri = URI.matcher(text);
        if (uri.matches()) {
            readUri(uri, options);
        } else {
            readSettings(text, options);
        }
        options.values().removeIf(String::isEmpty);
        return options;
    }

    static String encode(String part) {
        return URLEncoder.encode(part, UTF_8).replace("+", "%20");
    }

    private static void readUri(Matcher uri, Map<String, String> options) {
        options.put("user", decode(uri.group("user")));
        options.put("password", decode(uri.group("password")));
        options.put("dbname", decode(uri.group("database")));
        List<String> hosts = new ArrayList<>();
        List<String> ports = new ArrayList<>();
        for (String each : uri.group("hosts").split(",", -1)) {
            Matcher host = HOST.matcher(each);
            if (!host.matches()) {
                throw malformed();
            }
            hosts.add(decode(host.group("bracketed")) + decode(host.group("plain")));
            ports.add(decode(host.group("port")));
        }
        options.put("host", String.join(",", hosts));
        options.put("port", String.join(",", ports));
        for (String option : Objects.requireNonNullElse(uri.group("query"), "").split("&", -1)) {
            String[] pair = option.split("=", 2);
            if (option.equals("ssl=true")) {
                options.put("sslmode", "require");
            } else if (pair.length == 2) {
                options.put(decode(pair[0]), decode(pair[1]));
            } else if (!option.isEmpty()) {
                throw malformed();
            }
        }
    }

    private static void readSettings(String text, Map<String, String> options) {
        Matcher setting = SETTING.matcher(text);
        int end = 0;
        while (setting.find()) {
            String value = Objects.requireNonNullElse(setting.group(2), setting.group(3));
            options.put(setting.group(1), value.replaceAll("(?s)\\\\(.)", "$1"));
            end = setting.end();
        }
        if (end == 0 || end < text.length()) {
            throw malformed();
        }
    }

    private static String decode(@Nullable String part) {
        try {
            String decoded = part == null ? "" : URLDecoder.decode(part.replace("+", "%2B"), UTF_8);
            if (decoded.indexOf('\0') >= 0) {
                throw malformed();
            }
            return decoded;
        } catch (IllegalArgumentException _) {
            throw malformed();
        }
    }

    private static SetupException malformed() {
        return new SetupException("the upstream must look like postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with no"
                + " quotes around it and special characters percent-encoded, or like host=HOST dbname=DATABASE");
    }
}
