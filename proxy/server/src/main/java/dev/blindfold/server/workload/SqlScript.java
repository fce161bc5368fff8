package dev.blindfold.server.workload;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.parse.Token;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.function.ObjLongConsumer;
import java.util.regex.Pattern;

/** Splits SQL into statements, without needing all of it to be valid. */
final class SqlScript {
    /** A command of psql's, a fence of Markdown, or a COPY with the rows that follow it. */
    private static final Pattern NOT_SQL = Pattern.compile(
            "(?im)^[ \\t]*(?:\\\\[a-z]|```).*$|^COPY\\b.*\\bFROM\\s+STDIN\\b.*;\\s*$(?s:.*?)^\\\\\\.\\s*$");

    private static final Pattern START =
            Pattern.compile("(?i)[ \\t]?(SELECT|INSERT|UPDATE|DELETE|MERGE|WITH|BEGIN|COMMIT|ROLLBACK|SHOW)\\b");

    private SqlScript() {}

    static boolean startsStatement(String line) {
        return START.matcher(line).lookingAt();
    }

    /** Gives the sink each statement, with the number of its line. */
    static void read(String script, ObjLongConsumer<String> sink) {
        String text = script.replace("\r\n", "\n").replace('\r', '\n').replace("\n\uFEFF", "\n");
        split(NOT_SQL.matcher(text).replaceAll(found -> found.group().replaceAll("[^\n]+", "")), (sql, line) -> {
            if (sql.lines().skip(1).noneMatch(SqlScript::startsStatement) || isReadable(sql)) {
                sink.accept(sql, line);
            } else {
                splitByLines(sql, line, sink);
            }
        });
    }

    /** At the semicolons. */
    static void split(String text, ObjLongConsumer<String> sink) {
        byte[] source = text.getBytes(UTF_8);
        Lexer lexer = new Lexer(source, 0);
        long line = 1;
        int counted = 0;
        for (Token first = lexer.next(); first != null; first = lexer.next()) {
            int end = first.start();
            for (Token token = first; token != null && source[token.start()] != ';'; token = lexer.next()) {
                end = token.end();
            }
            for (; counted < first.start(); counted++) {
                line += source[counted] == '\n' ? 1 : 0;
            }
            if (end > first.start()) {
                sink.accept(new String(source, first.start(), end - first.start(), UTF_8), line);
            }
        }
    }

    /** For statements with no semicolons, and for those that a title or an unclosed quote has run into. */
    private static void splitByLines(String text, long firstLine, ObjLongConsumer<String> sink) {
        List<String> lines = text.lines().toList();
        int start = 0;
        for (int end = 1; end <= lines.size(); end++) {
            if (end == lines.size() || startsStatement(lines.get(end))) {
                long offset = firstLine + start - 1;
                split(String.join("\n", lines.subList(start, end)), (sql, line) -> sink.accept(sql, offset + line));
                start = end;
            }
        }
    }

    private static boolean isReadable(String sql) {
        try {
            RecordedSql.parse(sql);
            return true;
        } catch (SqlException _) {
            return false;
        }
    }
}
