package dev.blindfold.values;

import java.util.regex.Pattern;

/** The spellings of a date or time that depend on when the transaction began, which only the real database knows. */
public final class ClockWords {
    private static final Pattern WORD = Pattern.compile("(?i)(?<![a-z])(now|today|tomorrow|yesterday)(?![a-z])");
    private static final Pattern DATED_TYPE = Pattern.compile("pg_catalog\\.(date|time|ts(tz)?(multi)?range).*");

    private ClockWords() {}

    public static boolean areIn(String text) {
        return WORD.matcher(text).find();
    }

    public static boolean matterTo(SqlType type) {
        return BuiltinTypes.isBuiltin(type)
                && DATED_TYPE.matcher(BuiltinTypes.spelling(type)).matches();
    }
}
