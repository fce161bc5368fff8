package dev.blindfold.server.lookup;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the outermost query of a view from {@code pg_rewrite.ev_action}, which no function of PostgreSQL's describes. */
final class RuleTree {
    private static final Pattern TOKEN = Pattern.compile("[{}]|(?:[^\\s{}()\\\\]++|\\\\.)++", Pattern.DOTALL);
    private static final int PART_DEPTH = 2;

    private record Part(String type, Map<String, String> fields) {
        int number(String field) {
            return Integer.parseUnsignedInt(fields.getOrDefault(field, "0"));
        }
    }

    private final List<Part> parts = new ArrayList<>();

    RuleTree(String text) {
        int depth = 0;
        String previous = "";
        for (Matcher tokens = TOKEN.matcher(text); tokens.find(); ) {
            String token = tokens.group();
            if (token.equals("{") || token.equals("}")) {
                depth += token.equals("{") ? 1 : -1;
            } else if (depth == PART_DEPTH && previous.equals("{")) {
                parts.add(new Part(token, new HashMap<>()));
            } else if (depth == PART_DEPTH && previous.startsWith(":")) {
                parts.getLast().fields().put(previous, token);
            }
            previous = token;
        }
    }

    /** The relations in its FROM. Before version 16 a view also lists itself. */
    List<Integer> relations(int view) {
        return parts.stream()
                .filter(part -> part.type().equals("RANGETBLENTRY"))
                .map(part -> part.number(":relid"))
                .filter(oid -> oid != 0 && oid != view)
                .toList();
    }

    /** For the number of each output that is a bare column, that column's number. */
    Map<Integer, Integer> origins() {
        Map<Integer, Integer> origins = new HashMap<>();
        for (Part part : parts) {
            if (part.type().equals("TARGETENTRY")
                    && "false".equals(part.fields().get(":resjunk"))
                    && part.number(":resorigtbl") != 0) {
                origins.put(
                        part.number(":resno"), Integer.parseInt(part.fields().getOrDefault(":resorigcol", "0")));
            }
        }
        return origins;
    }
}
