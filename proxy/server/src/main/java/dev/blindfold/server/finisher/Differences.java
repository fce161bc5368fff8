package dev.blindfold.server.finisher;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.message.Parameter;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where the private database, being of another major version, would not give the real one's answer. See differences.sql. */
final class Differences {
    private static final char CONSTRAINT = 'n';
    private static final char CONTEXT = 'W';
    private static final Pattern BAD_INPUT = Pattern.compile("invalid input syntax for type ([a-z ]+): \"(.*)\"");

    /** Interval, its array, record and its array. */
    private static final Set<Integer> HOLDS_INTERVALS = Set.of(1186, 1187, 2249, 2287);

    /** Before version 17 the same bytes are the longest finite intervals. */
    private static final List<String> INFINITE_INTERVALS =
            List.of(bytes("7fffffffffffffff7fffffff7fffffff"), bytes("80000000000000008000000080000000"));

    private static final int FIRST_WITH_INFINITE_INTERVALS = 17;

    private final int database;
    private final int own;
    private final Map<Integer, Pattern> spellings = new HashMap<>();
    private final Map<String, Pattern> spellingsByTypeName = new HashMap<>();
    private final Pattern anySpelling;

    Differences(int database, int own, SqlChannel finishing) {
        this.database = database;
        this.own = own;
        for (Row row : finishing.query("""
                SELECT coalesce(type, 0), string_agg(DISTINCT pattern, '|') FROM blindfold.spellings GROUP BY ROLLUP (type)""")) {
            spellings.put(row.integer(0), Pattern.compile(row.text(1), Pattern.CASE_INSENSITIVE));
        }
        for (Row row : finishing.query("""
                SELECT format_type(type, NULL), string_agg(pattern, '|') FROM blindfold.spellings
                WHERE NOT unless_in_utc GROUP BY type""")) {
            spellingsByTypeName.put(row.text(0), Pattern.compile(row.text(1), Pattern.CASE_INSENSITIVE));
        }
        anySpelling = requireNonNull(spellings.remove(0));
    }

    /** Whether differences.sql covers the step from one version to the other. */
    static boolean areKnown(int one, int other) {
        return one == other || (isListed(one) && isListed(other));
    }

    /** Whether the versions may read this text differently as a value of some type. */
    boolean isSuspect(String text) {
        return anySpelling.matcher(text).find();
    }

    /** Refuses a value that the versions would read differently. */
    void check(Parameter value, SqlChannel finishing) {
        byte[] bytes = value.bytes();
        if (bytes == null) {
            return;
        }
        SqlType type = value.type();
        Pattern pattern = spellings.get(type.oid());
        if (value.binary()) {
            if ((own < FIRST_WITH_INFINITE_INTERVALS) != (database < FIRST_WITH_INFINITE_INTERVALS)
                    && HOLDS_INTERVALS.contains(type.oid())
                    && INFINITE_INTERVALS.stream().anyMatch(new String(bytes, ISO_8859_1)::contains)) {
                throw refusal("an infinite interval");
            }
        } else if (pattern != null && pattern.matcher(new String(bytes, UTF_8)).find()) {
            finishing.execute("SELECT blindfold.check_spelling($1, $2)", type.oid(), new String(bytes, UTF_8));
        }
    }

    /** What to tell the client in place of this error of the private database. */
    SqlException explain(SqlException error) {
        if ("blindfold_versions".equals(error.fields().get(CONSTRAINT))) {
            return refusal(error.text());
        }
        // The proxy has parsed the statement as the database would.
        if (own < database && error.state().equals(SqlState.SYNTAX_ERROR)) {
            return refusal("its syntax");
        }
        if (own < database && rejectsNewerSpelling(error.text())) {
            return refusal("the spelling of a value");
        }
        // The database has no stand-ins to name.
        return error.fields().getOrDefault(CONTEXT, "").contains("PL/pgSQL") ? error.with(CONTEXT, null) : error;
    }

    private SqlException refusal(String what) {
        return SqlException.refusal(
                "this statement must be finished outside the database, and the proxy's PostgreSQL %d differs from the database's %d in %s"
                        .formatted(own, database, what),
                "Install the PostgreSQL " + database + " server beside the proxy, and restart the proxy.");
    }

    /** For functions that read values by themselves, such as json_to_record. */
    private boolean rejectsNewerSpelling(String message) {
        Matcher input = BAD_INPUT.matcher(message);
        Pattern newer = input.matches() ? spellingsByTypeName.get(input.group(1)) : null;
        return newer != null && newer.matcher(input.group(2)).find();
    }

    private static boolean isListed(int major) {
        return major >= 15 && major <= 18;
    }

    private static String bytes(String hex) {
        return new String(HexFormat.of().parseHex(hex), ISO_8859_1);
    }
}
