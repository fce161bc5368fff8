package dev.blindfold.server.policy;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Knows the names under which people and tools build a table, column or schema that is to replace or fill another, such as
 * {@code users_new}, {@code _alembic_tmp_users} and {@code shop_newcustomer}.
 */
final class WorkingNames {
    private static final String MARK =
            "(?:new|next|tmp|temp|temporary|copy|stage|staging|stg|shadow|swap|draft|load|import"
                    + "|rebuild|rebuilt|migrate|migrated|migration|converted|v\\d|alembic|dbt|ef|lhmn|pgosc_st|pgroll"
                    + "|for_type_change|convert_to_bigint)";

    private static final String MARKS = "(?:[_\\d$ -]|" + MARK + ")*";

    /** A number alone is no sign: {@code address2} is not a draft of {@code address}. */
    private static final Pattern LETTER = Pattern.compile("\\p{L}");

    private static final Pattern ONLY_MARKS = Pattern.compile(MARKS);

    private WorkingNames() {}

    /** Whether the name is the other with such marks before, between or after its words. */
    static boolean standsFor(String name, String other) {
        String folded = name.toLowerCase(Locale.ROOT);
        // This spares nearly every line of a long policy the rest.
        if (name.length() <= other.length()
                || !folded.contains(other.substring(other.lastIndexOf('_') + 1).toLowerCase(Locale.ROOT))) {
            return false;
        }
        List<String> words = List.of(other.toLowerCase(Locale.ROOT).split("(?<=_)"));
        return letters(name) > letters(other)
                && folded.matches(words.stream().map(Pattern::quote).collect(Collectors.joining(MARKS, MARKS, MARKS)));
    }

    /** Whether the name has nothing but marks, as the schema {@code staging} has. */
    static boolean standsForAny(String name) {
        return letters(name) > 0
                && ONLY_MARKS.matcher(name.toLowerCase(Locale.ROOT)).matches();
    }

    private static long letters(String name) {
        return LETTER.matcher(name).results().count();
    }
}
