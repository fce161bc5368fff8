package dev.blindfold.server.home;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.values.error.SetupException;
import java.io.IOException;
import java.io.StringReader;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** The text of a home file: {@code name = value} lines in Java's properties syntax, with a format number. */
public final class Entries {
    private static final String FORMAT = "format";
    private static final String STEP = "; a backup of the home has the whole file";
    private static final Pattern TRAILER = Pattern.compile("(\\s+#.*|\\s*)$");
    private static final Pattern PLAIN_NAME = Pattern.compile("[\\w.-]{1,40}\\s*=.*");

    private record Entry(Line line, String value) {}

    private final String file;
    private final Map<String, Entry> entries = new LinkedHashMap<>();
    private final int format;

    private Entries(String file, byte[] bytes, int newestFormat) {
        this.file = file;
        Line.of(file, bytes).forEach(this::add);
        Entry stated = entries.remove(FORMAT);
        if (stated == null) {
            entries.forEach((name, entry) -> entry.line().requirePlain(name));
            throw new SetupException(file + " has lost its line `format = " + newestFormat + "`" + STEP);
        }
        String number = trimmed(stated);
        if (!number.matches("[1-9]\\d{0,5}")) {
            stated.line().requirePlain(number);
            throw stated.line().fault("expected `format = " + newestFormat + "`, with no quotes");
        }
        format = Integer.parseInt(number);
        if (format > newestFormat) {
            throw stated.line().fault("a newer Blindfold wrote this file, in format " + format);
        }
    }

    public static Optional<Entries> read(Home home, String name) {
        return read(home, name, 1);
    }

    public static Optional<Entries> read(Home home, String name, int newestFormat) {
        return home.read(name).map(bytes -> new Entries(home.path(name).toString(), bytes, newestFormat));
    }

    public static byte[] print(String comment, Map<String, String> values) {
        return print(comment, 1, values);
    }

    public static byte[] print(String comment, int format, Map<String, String> values) {
        StringBuilder text = new StringBuilder();
        comment.lines().forEach(line -> text.append("# ").append(line).append('\n'));
        text.append(FORMAT + " = ").append(format).append('\n');
        new TreeMap<>(values)
                .forEach((name, value) -> text.append(escape(name, "[\\\\\\s=:#!\\uFFFD]"))
                        .append(" = ")
                        .append(escape(value, "[\\\\\\r\\n\\x00\\uFFFD]|^\\s|\\s$|(?<=\\s)#"))
                        .append('\n'));
        return text.toString().getBytes(UTF_8);
    }

    public String file() {
        return file;
    }

    public int format() {
        return format;
    }

    public Set<String> names() {
        return entries.keySet();
    }

    /** Without the spaces or the comment after it. */
    public Optional<String> find(String name) {
        return Optional.ofNullable(entries.get(name)).map(Entries::trimmed);
    }

    public String require(String name) {
        return trimmed(entry(name));
    }

    /** For text of a user's choice, in which trailing spaces and # count. */
    public String verbatim(String name) {
        return entry(name).value();
    }

    /** Where an entry stands, for messages. */
    public Line line(String name) {
        return entry(name).line();
    }

    /** An entry that nothing reads is a mistake, and its writer relies on it. */
    public void allowOnly(Predicate<String> known, String hint) {
        entries.forEach((name, entry) -> {
            if (!known.test(name)) {
                entry.line().requirePlain(name);
                // A line with no name may be the rest of a password.
                String what = PLAIN_NAME.matcher(entry.line().text()).matches() ? " `" + name + "`" : "";
                throw entry.line().fault("unknown entry" + what + ": " + hint);
            }
        });
    }

    @Override
    public String toString() {
        return file;
    }

    private Entry entry(String name) {
        Entry entry = entries.get(name);
        if (entry == null) {
            throw new SetupException(file + " has no entry `" + name + "`" + STEP);
        }
        return entry;
    }

    private void add(Line line) {
        load(line, line.text()).forEach((name, value) -> {
            Entry earlier = entries.put((String) name, new Entry(line, (String) value));
            if (earlier != null) {
                throw line.fault("line " + earlier.line().number() + " already has this entry");
            }
        });
    }

    /** The line is cut before its escapes are read, so that an escaped space or # stays. */
    private static String trimmed(Entry entry) {
        String text = TRAILER.matcher(entry.line().text()).replaceFirst("");
        return (String) load(entry.line(), text).values().iterator().next();
    }

    private static Properties load(Line line, String text) {
        Properties properties = new Properties();
        try {
            properties.load(new StringReader(text));
        } catch (IOException | IllegalArgumentException _) {
            throw line.fault("a backslash starts an escape: write \\\\ for one");
        }
        return properties;
    }

    private static String escape(String text, String special) {
        return Pattern.compile(special)
                .matcher(text)
                .replaceAll(found -> "\\\\u%04x".formatted((int) found.group().charAt(0)));
    }
}
