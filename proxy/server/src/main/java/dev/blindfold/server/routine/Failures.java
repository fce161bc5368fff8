package dev.blindfold.server.routine;

import dev.blindfold.server.execute.Value;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.routine.Conditions;
import dev.blindfold.sql.routine.Step;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Settings;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** RAISE, and what a handler gets to know of an error. */
final class Failures {
    static final char CONTEXT = 'W';

    private static final int LONGEST_CONTEXT = 16 * 1024;

    /** The protocol's code for each option of RAISE. */
    private static final Map<String, Character> OPTIONS = Map.of(
            "errcode",
            SqlException.STATE,
            "message",
            SqlException.MESSAGE,
            "detail",
            SqlException.DETAIL,
            "hint",
            SqlException.HINT,
            "column",
            'c',
            "constraint",
            'n',
            "datatype",
            'd',
            "table",
            't',
            "schema",
            's');

    /** The same for each item of GET STACKED DIAGNOSTICS. */
    private static final Map<String, Character> ITEMS = Map.of(
            "returned_sqlstate",
            SqlException.STATE,
            "message_text",
            SqlException.MESSAGE,
            "pg_exception_detail",
            SqlException.DETAIL,
            "pg_exception_hint",
            SqlException.HINT,
            "pg_exception_context",
            CONTEXT,
            "column_name",
            'c',
            "constraint_name",
            'n',
            "pg_datatype_name",
            'd',
            "table_name",
            't',
            "schema_name",
            's');

    /** The values of {@code client_min_messages}, in rising order. */
    private static final List<String> LEVELS = List.of("debug", "log", "notice", "warning", "error");

    /** An error in a handler, and a column that its words may quote. */
    record Caught(SqlException error, @Nullable EncryptedColumn secret) {
        Value item(String name) {
            Character field = ITEMS.get(name);
            if (field == null) {
                throw new SqlException(
                        SqlState.SYNTAX_ERROR, "unrecognized GET DIAGNOSTICS item at or near \"" + name + "\"");
            }
            return Value.Scalar.text(error.fields().getOrDefault(field, ""))
                    .concealed(field == SqlException.STATE ? null : secret);
        }
    }

    private final Interpreter interpreter;

    /** The last error that a routine has raised, whose secrecy is known. */
    private @Nullable Caught raised;

    private @Nullable Settings settingsOfLevel;
    private String leastLevel = "";

    Failures(Interpreter interpreter) {
        this.interpreter = interpreter;
    }

    static SqlException within(SqlException error, String line) {
        String inner = error.fields().get(CONTEXT);
        return inner != null && inner.length() > LONGEST_CONTEXT
                ? error
                : error.with(CONTEXT, inner == null ? line : inner + "\n" + line);
    }

    /** An error that the trusted side has raised may quote a value. */
    Caught caught(SqlException error, boolean fromDatabase) {
        if (raised != null
                && raised.error().state().equals(error.state())
                && raised.error().text().equals(error.text())) {
            return new Caught(error, raised.secret());
        }
        boolean quotes = !fromDatabase
                && error.state().matches("(22|2F|38|39|P0).*|[^024-5].*|23.*")
                && (error.fields().containsKey(SqlException.DETAIL)
                        || !error.text().matches("[a-zA-Z ]+")
                        || error.state().equals(Conditions.RAISE_EXCEPTION));
        return new Caught(error, quotes ? interpreter.runner().anyColumn() : null);
    }

    SqlException raising(Caught error) {
        raised = error;
        return error.error();
    }

    void raise(Step.Raise step, Embedded sql, String place) {
        Conversions conversions = interpreter.conversions();
        List<Value> used = Lists.map(step.arguments(), sql::value);
        Map<Character, String> fields = new HashMap<>();
        String condition = step.condition();
        if (condition != null) {
            fields.put(SqlException.STATE, Conditions.state(condition));
        }
        if (step.format() != null) {
            Iterator<Value> next = used.iterator();
            fields.put(
                    SqlException.MESSAGE,
                    Pattern.compile("%%?")
                            .matcher(step.format())
                            .replaceAll(it -> it.group().length() > 1
                                    ? "%"
                                    : Matcher.quoteReplacement(
                                            Objects.requireNonNullElse(conversions.text(next.next()), "<NULL>"))));
        }
        for (Step.Option option : step.options()) {
            used.add(sql.value(option.value()));
            String text = conversions.text(used.getLast());
            if (text == null) {
                throw new SqlException("22004", "RAISE statement option cannot be null");
            }
            boolean isState = option.name().equals("errcode");
            condition = isState ? text : condition;
            if (fields.put(OPTIONS.get(option.name()), isState ? Conditions.state(text) : text) != null) {
                throw new SqlException(
                        SqlState.SYNTAX_ERROR,
                        "RAISE option already specified: " + option.name().toUpperCase(Locale.ROOT));
            }
        }
        String level = step.level();
        fields.putIfAbsent(
                SqlException.STATE,
                level.equals("exception") ? Conditions.RAISE_EXCEPTION : level.equals("warning") ? "01000" : "00000");
        fields.putIfAbsent(SqlException.MESSAGE, condition != null ? condition : fields.get(SqlException.STATE));
        SqlException error = new SqlException(fields);
        if (level.equals("exception")) {
            throw raising(new Caught(error, Value.Row.of(List.of(), used).secret()));
        }
        if (level.equals("info") || LEVELS.indexOf(level) >= LEVELS.indexOf(leastLevel())) {
            interpreter.observers().notice(level.toUpperCase(Locale.ROOT), error.with(CONTEXT, place));
        }
    }

    /** The session reads its settings anew whenever one may have changed. */
    @SuppressWarnings("ReferenceEquality")
    private String leastLevel() {
        Settings now = interpreter.context().settings();
        if (now != settingsOfLevel) {
            leastLevel = interpreter.setting("client_min_messages").replaceAll("\\d", "");
            settingsOfLevel = now;
        }
        return leastLevel;
    }
}
