package dev.blindfold.server.workload;

import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses SQL as tools record it: with a driver's placeholders, or with a parameter where only a literal can stand. */
public final class RecordedSql {
    /** As in {@code interval $1} and {@code interval $1 day}. */
    private static final Pattern TYPED = Pattern.compile(
            "(?i)\\b(interval|date|time(?:stamp)?(?:tz|\\s+with(?:out)?\\s+time\\s+zone)?|uuid|numeric|text|jsonb?|inet)\\s+(\\$\\d+)"
                    + "(?:\\s+(?:year|month|day|hour|minute|second)\\b)?");

    private static final Pattern FIELD = Pattern.compile("(?i)(\\bextract\\s*\\(\\s*)\\$\\d+");

    /** A string or a quoted name, to be passed over, or a placeholder of JDBC, Python or an ORM. */
    private static final Pattern PLACEHOLDER = Pattern.compile(
            "'[^']*+'|\"[^\"]*+\"|--.*+|(\\?(?![|&]|\\s*')|%s\\b|%\\(\\w+\\)s|(?<![:\\w\\[]):[A-Za-z_]\\w*+)");

    private RecordedSql() {}

    /** Throws the parser's error, which may quote a value. */
    public static List<ParsedStatement> parse(String sql) {
        try {
            return ParsedStatement.parseAll(sql);
        } catch (SqlException _) {
            return ParsedStatement.parseAll(withLiterals(numbered(sql)));
        }
    }

    private static String numbered(String sql) {
        if (sql.contains("$1")) {
            return sql;
        }
        AtomicInteger count = new AtomicInteger();
        return PLACEHOLDER
                .matcher(sql)
                .replaceAll(found -> Matcher.quoteReplacement(
                        found.group(1) == null ? found.group() : " $" + count.incrementAndGet()));
    }

    private static String withLiterals(String sql) {
        String fields = FIELD.matcher(sql).replaceAll("$1'year'");
        return TYPED.matcher(fields).replaceAll("CAST($2 AS $1)");
    }
}
