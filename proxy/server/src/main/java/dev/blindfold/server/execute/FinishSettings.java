package dev.blindfold.server.execute;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A session's {@code blindfold.*} settings. The database keeps them, as it keeps any setting with a dot in its name,
 * so SET LOCAL, RESET and rollback work as usual.
 */
public record FinishSettings(boolean enabled, long mostRows) {
    public static final String FINISH = "blindfold.finish";
    public static final String MAX_FINISH_ROWS = "blindfold.max_finish_rows";

    private static final String NO_LIMIT = "-1";

    /** From the settings' text, which is null or empty where they are not set. */
    public static FinishSettings of(@Nullable String finish, @Nullable String mostRows) {
        return new FinishSettings(
                finish == null || finish.isEmpty() || flag(FINISH, finish),
                mostRows == null || mostRows.isEmpty() || mostRows.equals(NO_LIMIT) ? Long.MAX_VALUE : count(mostRows));
    }

    /** What SHOW prints. */
    public String show(String name) {
        return name.equals(FINISH)
                ? (enabled ? "on" : "off")
                : mostRows == Long.MAX_VALUE ? NO_LIMIT : Long.toString(mostRows);
    }

    public static boolean flag(String name, String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "on", "true", "yes", "t", "y", "1" -> true;
            case "off", "false", "no", "f", "n", "0" -> false;
            default ->
                throw new SqlException(
                        SqlState.INVALID_PARAMETER_VALUE, "parameter \"" + name + "\" requires a Boolean value");
        };
    }

    private static long count(String text) {
        if (!text.matches("\\d{1,18}")) {
            throw new SqlException(
                    SqlState.INVALID_PARAMETER_VALUE,
                    "parameter \"" + MAX_FINISH_ROWS + "\" requires a whole number, or -1 for no limit");
        }
        return Long.parseLong(text);
    }
}
