package dev.blindfold.server.pool;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.parse.Token;
import dev.blindfold.values.ClockWords;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds a text's {@link Traces} by its tokens, so that it serves for any statement and for the bodies of routines. */
final class TraceReader {
    /** The first words of statements that leave nothing of their own. */
    private static final Set<String> HARMLESS = Set.of(
            "select",
            "insert",
            "update",
            "delete",
            "merge",
            "with",
            "values",
            "table",
            "copy",
            "explain",
            "show",
            "begin",
            "start",
            "commit",
            "end",
            "rollback",
            "abort",
            "savepoint",
            "release",
            "lock",
            "notify",
            "declare",
            "fetch",
            "move",
            "execute",
            "truncate",
            "call");

    /** The other first words that routines commonly put together. */
    private static final Set<String> COMMANDS =
            Set.of("create", "alter", "drop", "grant", "revoke", "comment", "refresh", "analyze", "set", "reset");

    /** In a routine, a statement starts after these. */
    private static final Set<String> OPENERS = Set.of("begin", "atomic", "then", "else", "loop");

    private static final Set<String> CAST_WORDS = Set.of(
            "(",
            ")",
            ":",
            ".",
            "cast",
            "as",
            "pg_catalog",
            "text",
            "varchar",
            "character",
            "varying",
            "bool",
            "boolean");
    private static final Set<String> TRUE = Set.of("true", "t", "on");
    private static final Pattern CUSTOM_SETTING =
            Pattern.compile("[\\p{L}_][\\p{L}\\d_$]*(\\.[\\p{L}_][\\p{L}\\d_$]*)+");
    private static final int DEEPEST = 4;
    private static final int LONGEST_TIME = 100;

    private final Set<Trace> kinds = EnumSet.noneOf(Trace.class);
    private final Set<String> settings = new HashSet<>();
    private final Set<Integer> settingParameters = new HashSet<>();
    private final Set<String> words = new HashSet<>();

    /** Whether one of its strings begins a statement. */
    private boolean buildsStatements;

    private TraceReader() {}

    /** With {@code running}, its string literals are taken for statements that something will run. */
    static Traces ofStatement(String sql, boolean running) {
        TraceReader reader = new TraceReader();
        reader.read(sql, 0, true, running);
        return reader.traces();
    }

    static Traces ofCode(String body, boolean running) {
        TraceReader reader = new TraceReader();
        reader.read(body, 1, true, running);
        if (reader.kinds.contains(Trace.EXECUTES) && !reader.buildsStatements) {
            reader.add(Trace.UNREADABLE);
        }
        return reader.traces();
    }

    /** Of a call of {@code set_config} with this name, as far as the name matters. */
    static Traces ofSetting(String name) {
        TraceReader reader = new TraceReader();
        reader.setting(name.toLowerCase(Locale.ROOT), true);
        return reader.traces();
    }

    /** A name or a symbol in lower case, or the content of a string. */
    static String value(Token token, byte[] sql) {
        String text = token.text(sql);
        return switch (token.kind()) {
            case QUOTED_NAME -> inside(text, 1, 1).replace("\"\"", "\"").toLowerCase(Locale.ROOT);
            case STRING -> {
                int tag = text.indexOf('$', 1) + 1;
                yield text.startsWith("$")
                        ? inside(text, tag, tag)
                        : inside(text, text.indexOf('\'') + 1, 1).replace("''", "'");
            }
            default -> text.toLowerCase(Locale.ROOT);
        };
    }

    /** The word that a text has if it puts a parenthesis after this name. */
    static String asCalled(String name) {
        return name + "(";
    }

    static boolean isName(Token token) {
        return token.kind() == Token.Kind.WORD || token.kind() == Token.Kind.QUOTED_NAME;
    }

    private static String inside(String text, int opening, int closing) {
        return text.substring(opening, Math.max(opening, text.length() - closing));
    }

    private Traces traces() {
        return new Traces(kinds, settings, settingParameters, words, Set.of());
    }

    /** A depth of 0 is a statement, and anything deeper is code, or a piece of a statement that code puts together. */
    private void read(String text, int depth, boolean startsStatement, boolean running) {
        byte[] sql = text.getBytes(UTF_8);
        Lexer lexer = new Lexer(sql, 0);
        boolean atStart = startsStatement;
        boolean runsStrings =
                running || (depth > 0 && text.toLowerCase(Locale.ROOT).contains("execute"));
        String previous = "";
        for (Token token = lexer.next(); token != null; token = lexer.next()) {
            if (token.kind() == Token.Kind.STRING) {
                if (depth == 0 && token.end() - token.start() < LONGEST_TIME && ClockWords.areIn(token.text(sql))) {
                    add(Trace.READS_CLOCK);
                }
                if (runsStrings && depth < DEEPEST) {
                    read(value(token, sql), depth + 1, !previous.equals("|"), false);
                }
                atStart = false;
                previous = "";
                continue;
            }
            String word = token.kind() == Token.Kind.NUMBER ? "" : value(token, sql);
            if (isName(token)) {
                words.add(word);
                if (atStart) {
                    head(word, sql, token.end(), depth > 0);
                    buildsStatements |= depth > 1 && (HARMLESS.contains(word) || COMMANDS.contains(word));
                    runsStrings |= word.equals("do") || word.equals("create");
                }
                word(word, previous, sql, token.end(), depth > 0);
            }
            if (word.equals("(") && words.contains(previous)) {
                words.add(asCalled(previous));
            }
            atStart = word.equals(";") || (atStart && word.equals("(")) || (depth > 0 && OPENERS.contains(word));
            previous = word;
        }
    }

    private void head(String word, byte[] sql, int rest, boolean inCode) {
        switch (word) {
            case "set" -> set(new Lexer(sql, rest), sql);
            case "reset" -> {
                set(new Lexer(sql, rest), sql);
                add(Trace.LEAVES_STATE);
            }
            case "discard" -> {
                add(Trace.LEAVES_STATE, Trace.UNSETTLES);
                String what = next(sql, rest);
                if (what.equals("all")) {
                    add(Trace.DEALLOCATES);
                }
                if (what.equals("all") || what.equals("sequences")) {
                    add(Trace.FORGETS_DRAWN);
                }
            }
            case "deallocate" -> add(Trace.DEALLOCATES);
            case "close" -> add(Trace.CLOSES);
            case "listen", "unlisten" -> add(Trace.LEAVES_STATE);
            case "create", "alter", "drop", "import", "security" ->
                add(Trace.LEAVES_STATE, Trace.UNSETTLES, Trace.DEFINES);
            // The session keeps a client's own PREPARE, so this is PREPARE TRANSACTION, or one that only code knows of.
            case "prepare" -> add(inCode ? Trace.PINS : Trace.LEAVES_STATE);
            case "load" -> {
                Token library = new Lexer(sql, rest).next();
                if (library != null && library.kind() == Token.Kind.STRING) {
                    add(Trace.PINS);
                }
            }
            default -> {
                if (!inCode && !HARMLESS.contains(word)) {
                    add(Trace.LEAVES_STATE, Trace.UNSETTLES);
                }
            }
        }
    }

    private void word(String word, String previous, byte[] sql, int rest, boolean inCode) {
        switch (word) {
            case "set_config" -> setConfig(arguments(sql, rest), sql, inCode);
            case "setseed",
                    "isn_weak",
                    "dblink_connect",
                    "dblink_connect_u",
                    "pg_backup_start",
                    "pg_create_logical_replication_slot",
                    "pg_create_physical_replication_slot",
                    "pg_replication_origin_session_setup" -> add(Trace.PINS);
            case "pg_advisory_lock",
                    "pg_advisory_lock_shared",
                    "pg_try_advisory_lock",
                    "pg_try_advisory_lock_shared",
                    "set_limit" -> add(Trace.LEAVES_STATE);
            case "hold" -> {
                if (previous.equals("with")) {
                    add(Trace.LEAVES_STATE);
                }
            }
            case "pg_advisory_unlock", "pg_advisory_unlock_shared", "pg_advisory_unlock_all" -> add(Trace.CLOSES);
            case "pg_settings" -> {
                if (words.contains("update")) {
                    add(Trace.LEAVES_STATE, Trace.UNSETTLES);
                }
            }
            case "into" -> {
                if (!inCode && !previous.equals("insert") && !previous.equals("merge")) {
                    add(Trace.LEAVES_STATE, Trace.UNSETTLES, Trace.DEFINES);
                }
            }
            case "insert", "copy", "default" -> add(Trace.DRAWS);
            case "nextval", "setval" -> {
                add(Trace.DRAWS);
                for (Token token :
                        arguments(sql, rest).stream().flatMap(List::stream).toList()) {
                    if (token.kind() == Token.Kind.STRING) {
                        read(value(token, sql), DEEPEST, false, false);
                    } else if (token.text(sql).startsWith("$")) {
                        add(Trace.DRAWS_BY_PARAMETER);
                    }
                }
            }
            case "currval", "lastval" -> add(Trace.READS_DRAWN);
            case "execute" -> add(Trace.EXECUTES);
            case "pg_prepared_statements", "pg_prepared_statement" -> add(Trace.LISTS_STATEMENTS);
            default -> {}
        }
    }

    private void set(Lexer lexer, byte[] sql) {
        boolean local = false;
        StringBuilder name = new StringBuilder();
        for (Token token = lexer.next(); token != null; token = lexer.next()) {
            String word = value(token, sql);
            boolean wantsName = name.isEmpty() || name.charAt(name.length() - 1) == '.';
            if (name.isEmpty() && (word.equals("local") || word.equals("session"))) {
                local |= word.equals("local");
            } else if (wantsName ? isName(token) : word.equals(".")) {
                name.append(word);
            } else {
                break;
            }
        }
        if (name.isEmpty() || name.toString().endsWith(".")) {
            unknownSetting(local);
        } else if (!Set.of("transaction", "constraints").contains(name.toString())) {
            setting(name.toString(), local);
        }
    }

    private void setConfig(List<List<Token>> arguments, byte[] sql, boolean inCode) {
        if (arguments.size() != 3) {
            return;
        }
        Token name = bare(arguments.getFirst(), sql);
        Token flag = bare(arguments.getLast(), sql);
        boolean local = flag != null && TRUE.contains(value(flag, sql).toLowerCase(Locale.ROOT));
        if (name != null && name.kind() == Token.Kind.STRING) {
            setting(value(name, sql).toLowerCase(Locale.ROOT), local);
        } else if (name != null && !inCode && name.text(sql).matches("\\$[1-9]\\d{0,4}")) {
            settingParameters.add(Integer.parseInt(name.text(sql).substring(1)) - 1);
            if (!local) {
                add(Trace.LEAVES_STATE);
            }
        } else {
            unknownSetting(local);
        }
    }

    private void setting(String name, boolean local) {
        if (CUSTOM_SETTING.matcher(name).matches()) {
            settings.add(name);
        } else if (name.contains(".")) {
            unknownSetting(local);
        } else if (name.equals("seed")) {
            add(Trace.PINS);
        } else if (!name.endsWith("_timeout") && !name.equals("application_name")) {
            add(Trace.UNSETTLES);
        }
        if (!local) {
            add(Trace.LEAVES_STATE);
        }
    }

    private void unknownSetting(boolean local) {
        add(Trace.UNSETTLES, local ? Trace.COMPUTES_NAMES : Trace.PINS);
    }

    private void add(Trace... more) {
        Collections.addAll(kinds, more);
    }

    private static String next(byte[] sql, int from) {
        Token token = new Lexer(sql, from).next();
        return token == null ? "" : value(token, sql);
    }

    /** The one token that an argument is, apart from parentheses and casts. */
    private static @Nullable Token bare(List<Token> argument, byte[] sql) {
        List<Token> rest = argument.stream()
                .filter(token -> token.kind() == Token.Kind.STRING || !CAST_WORDS.contains(value(token, sql)))
                .toList();
        return rest.size() == 1 ? rest.getFirst() : null;
    }

    /** Those of a call whose name ends here; none if it is no call. */
    private static List<List<Token>> arguments(byte[] sql, int from) {
        List<List<Token>> arguments = new ArrayList<>();
        Lexer lexer = new Lexer(sql, from);
        int depth = 0;
        for (Token token = lexer.next(); token != null; token = lexer.next()) {
            int symbol = token.kind() == Token.Kind.SYMBOL ? sql[token.start()] : 0;
            depth += symbol == '(' || symbol == '[' ? 1 : symbol == ')' || symbol == ']' ? -1 : 0;
            if (depth <= 0) {
                break;
            } else if (arguments.isEmpty() || (depth == 1 && symbol == ',')) {
                arguments.add(new ArrayList<>());
            } else {
                arguments.getLast().add(token);
            }
        }
        return arguments;
    }
}
