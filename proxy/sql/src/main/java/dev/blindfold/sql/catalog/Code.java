package dev.blindfold.sql.catalog;

import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A function, procedure or DO block, with all that it takes to run it.
 *
 * @param kind {@code f} for a function and {@code p} for a procedure; a DO block has {@code b}
 * @param volatility pg_proc's {@code i}, {@code s} or {@code v}
 * @param settings its SET clauses
 */
public record Code(
        int oid,
        Name name,
        char kind,
        String language,
        String body,
        List<Argument> arguments,
        SqlType result,
        boolean returnsSet,
        boolean strict,
        char volatility,
        boolean securityDefiner,
        String owner,
        Map<String, String> settings) {
    public static final SqlType RECORD = SqlType.of(2249);
    public static final SqlType VOID = SqlType.of(2278);
    public static final SqlType TRIGGER = SqlType.of(2279);
    public static final SqlType EVENT_TRIGGER = SqlType.of(3838);

    /**
     * One of the declared arguments.
     *
     * @param name empty if it has none
     * @param mode pg_proc's {@code i}, {@code o}, {@code b}, {@code v} or {@code t}
     */
    public record Argument(
            String name, char mode, SqlType type, @Nullable String defaultSql) {
        public boolean isInput() {
            return mode == 'i' || mode == 'b' || mode == 'v';
        }

        public boolean isOutput() {
            return mode == 'o' || mode == 'b' || mode == 't';
        }
    }

    /** A DO block in PL/pgSQL. */
    public static Code block(String body) {
        return unnamed("plpgsql", body, VOID, List.of());
    }

    /** Code that the database does not have. */
    public static Code unnamed(String language, String body, SqlType result, List<Argument> arguments) {
        Name name = new Name(null, "inline_code_block");
        return new Code(0, name, 'b', language, body, arguments, result, false, false, 'v', false, "", Map.of());
    }

    /** Whether its body is a RETURN or a BEGIN ATOMIC, which the database binds when it is made. */
    public boolean isUnquoted() {
        return language.equals("sql") && body.matches("(?is)(begin|return)\\b.*");
    }

    public boolean isTrigger() {
        return result.is(TRIGGER);
    }

    public List<Argument> outputs() {
        return arguments.stream().filter(Argument::isOutput).toList();
    }

    /** Those that a call writes: CALL names a procedure's OUT arguments too. */
    public List<Argument> passed() {
        return arguments.stream().filter(it -> kind == 'p' || it.isInput()).toList();
    }

    /** The body of a DO block may hold secrets. */
    @Override
    public String toString() {
        return "Code[" + name + "]";
    }
}
