package dev.blindfold.server.workload;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.parse.Token;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The distinct statements of an application. Those that differ only in their values count as one. */
public final class Workload {
    /**
     * The first text of its kind, which may hold values and so is never shown.
     *
     * @param place where it was found; empty if the source has no places
     */
    public record Statement(String sql, String place) {
        @Override
        public String toString() {
            return "Statement[" + place + "]";
        }
    }

    private final String source;
    private final Map<String, Statement> byShape = new LinkedHashMap<>();
    private final SearchPaths paths = new SearchPaths();
    private final List<String> warnings = new ArrayList<>();

    /** @param source completes "the statements in" */
    Workload(String source) {
        this.source = source;
    }

    public String source() {
        return source;
    }

    public Collection<Statement> statements() {
        return byShape.values();
    }

    /** Whether some statement puts the schema on a search path. */
    public boolean searches(@Nullable String schema) {
        return schema != null && paths.includes(schema);
    }

    /** Why statements may be missing. */
    public List<String> warnings() {
        return warnings;
    }

    void warn(String warning) {
        warnings.add(warning);
    }

    void add(String sql, String place) {
        paths.read(sql);
        String shape = shapeOf(sql);
        if (!shape.isEmpty()) {
            byShape.putIfAbsent(shape, new Statement(sql, place));
        }
    }

    /** Its tokens, with a mark for each value and one for each list of values or of such lists. */
    private static String shapeOf(String sql) {
        byte[] source = sql.getBytes(UTF_8);
        StringBuilder shape = new StringBuilder();
        Lexer lexer = new Lexer(source, 0);
        for (Token token = lexer.next(); token != null; token = lexer.next()) {
            switch (token.kind()) {
                case STRING, PARAMETER -> shape.append("? ");
                // A small number may be the place of an output.
                case NUMBER ->
                    shape.append(endsWith(shape, "by ") ? token.text(source) : "?")
                            .append(' ');
                case WORD ->
                    shape.append(token.text(source).toLowerCase(Locale.ROOT)).append(' ');
                case QUOTED_NAME, SYMBOL -> shape.append(token.text(source)).append(' ');
            }
            if (endsWith(shape, "? , ? ")) {
                shape.setLength(shape.length() - ", ? ".length());
            } else if (endsWith(shape, "( ? ) , ( ? ) ")) {
                shape.setLength(shape.length() - ", ( ? ) ".length());
            }
        }
        return shape.toString();
    }

    private static boolean endsWith(StringBuilder text, String end) {
        return text.length() >= end.length() && text.indexOf(end, text.length() - end.length()) >= 0;
    }
}
