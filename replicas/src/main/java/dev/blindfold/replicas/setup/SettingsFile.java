package dev.blindfold.replicas.setup;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Properties;
import java.util.function.Function;

/** A file of {@code name = value} lines. Its messages never quote a value, which may be a secret. */
final class SettingsFile {
    private static final String FORMAT = "1";
    private static final int KEY_BYTES = 32;

    private final Path file;
    private final Map<String, String> values = new LinkedHashMap<>();

    private SettingsFile(Path file) {
        this.file = file;
    }

    static SettingsFile blank(Path file, String role) {
        return new SettingsFile(file).put("format", FORMAT).put("role", role);
    }

    static SettingsFile read(Path file, String role) {
        SettingsFile settings = new SettingsFile(file);
        Properties lines = new Properties();
        try {
            // Some editors save a byte order mark.
            lines.load(new StringReader(new String(Files.readAllBytes(file), UTF_8).replaceFirst("^\\x{FEFF}", "")));
        } catch (IOException | IllegalArgumentException e) {
            throw new ReplicaException("cannot read " + file, e);
        }
        lines.stringPropertyNames()
                .forEach(name -> settings.put(name, lines.getProperty(name).strip()));
        if (!role.equals(settings.values.get("role"))) {
            throw new ReplicaException(file + " is not the file of a " + role + ", in UTF-8");
        }
        if (!settings.text("format").equals(FORMAT)) {
            throw new ReplicaException(file + " was written by a newer version of Blindfold");
        }
        return settings;
    }

    SettingsFile put(String name, String value) {
        values.put(name, value);
        return this;
    }

    SettingsFile put(String name, byte[] key) {
        return put(name, Base64.getEncoder().encodeToString(key));
    }

    void create(String comment) {
        StringBuilder text = new StringBuilder("# " + comment + "\n");
        values.forEach((name, value) -> text.append(name + " = " + value + "\n"));
        PrivateFiles.create(file, text.toString().getBytes(UTF_8));
    }

    String text(String name) {
        return parsed(name, text -> text);
    }

    byte[] key(String name) {
        return parsed(name, text -> {
            byte[] key = Base64.getDecoder().decode(text);
            if (key.length != KEY_BYTES) {
                throw new IllegalArgumentException();
            }
            return key;
        });
    }

    /** The parser throws {@link IllegalArgumentException}. */
    <T> T parsed(String name, Function<String, T> parser) {
        String text = values.get(name);
        if (text == null) {
            throw new ReplicaException(file + " has no line for " + name);
        }
        try {
            return parser.apply(text);
        } catch (IllegalArgumentException _) {
            throw damaged(name);
        }
    }

    ReplicaException damaged(String name) {
        return new ReplicaException("in " + file + ", the value of " + name + " is not valid");
    }
}
