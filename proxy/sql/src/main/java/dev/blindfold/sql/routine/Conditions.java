package dev.blindfold.sql.routine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** PL/pgSQL's names for SQLSTATEs. */
public final class Conditions {
    public static final String OTHERS = "others";
    public static final String RAISE_EXCEPTION = "P0001";
    public static final String NO_DATA_FOUND = "P0002";
    public static final String TOO_MANY_ROWS = "P0003";
    public static final String ASSERT_FAILURE = "P0004";

    private static final Map<String, List<String>> STATES = read();

    private Conditions() {}

    /** The SQLSTATE that RAISE gives for a name, or for an SQLSTATE. */
    public static String state(String condition) {
        return isState(condition) ? condition : named(condition).getFirst();
    }

    public static boolean matches(String condition, String state) {
        if (condition.equals(OTHERS)) {
            return !state.equals(SqlState.QUERY_CANCELED) && !state.equals(ASSERT_FAILURE);
        }
        return condition.endsWith("000") ? state.startsWith(condition.substring(0, 2)) : condition.equals(state);
    }

    static boolean isState(String text) {
        return text.matches("[0-9A-Z]{5}");
    }

    /** A few names stand for several. */
    static List<String> named(String name) {
        List<String> states = STATES.get(name);
        if (states == null) {
            throw new SqlException(SqlState.UNDEFINED_OBJECT, "unrecognized exception condition \"" + name + "\"");
        }
        return states;
    }

    private static Map<String, List<String>> read() {
        try (InputStream in = requireNonNull(Conditions.class.getResourceAsStream("conditions.txt"))) {
            return new String(in.readAllBytes(), UTF_8)
                    .lines()
                    .map(line -> List.of(line.split(" ", 2)))
                    .collect(Collectors.groupingBy(
                            List::getLast, Collectors.mapping(List::getFirst, Collectors.toList())));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
