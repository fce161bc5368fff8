package dev.blindfold.sql.print;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * SQL that the proxy wrote.
 *
 * @param origins for some offsets in this text, in UTF-16 units, the byte offset in the client's text
 */
public record Printed(String sql, Map<Integer, Integer> origins) {
    /** Where in the client's text an error position (in characters, from 1) in this text belongs, or -1. */
    public int origin(int position) {
        if (position < 1 || position > sql.codePointCount(0, sql.length())) {
            return -1;
        }
        return origins.getOrDefault(sql.offsetByCodePoints(0, position - 1), -1);
    }

    /** The origins by the offsets that parsing this text gives. */
    public Map<Integer, Integer> originsInBytes() {
        Map<Integer, Integer> found = new HashMap<>();
        int units = 0;
        int bytes = 0;
        for (Map.Entry<Integer, Integer> mark : new TreeMap<>(origins).entrySet()) {
            bytes += sql.substring(units, mark.getKey()).getBytes(UTF_8).length;
            units = mark.getKey();
            // A negative number is printed in parentheses.
            found.put(sql.startsWith("(-", units) ? bytes + 1 : bytes, mark.getValue());
        }
        return found;
    }

    /** The byte offsets in this text of what stood at one in the client's. */
    public List<Integer> places(int origin) {
        return originsInBytes().entrySet().stream()
                .filter(it -> it.getValue() == origin)
                .map(Map.Entry::getKey)
                .toList();
    }

    @Override
    public String toString() {
        return "Printed";
    }
}
