package dev.blindfold.replicas.setup;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a replica listens for clients. It listens for the other replicas on the next port. */
public record Endpoint(String host, int port) {
    private static final Pattern FORM = Pattern.compile("([A-Za-z0-9._-]+|\\[[0-9A-Fa-f:.]+]):(\\d{1,5})");

    public Endpoint {
        if (port < 1 || port > 65_534 || !FORM.matcher(host + ":" + port).matches()) {
            throw malformed();
        }
    }

    public static Endpoint parse(String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            throw malformed();
        }
        return new Endpoint(parts.group(1), Integer.parseInt(parts.group(2)));
    }

    /** As HOST:PORT. */
    public String forReplicas() {
        return host + ":" + (port + 1);
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }

    private static IllegalArgumentException malformed() {
        return new IllegalArgumentException("an address is HOST:PORT, with a port from 1 to 65534");
    }
}
