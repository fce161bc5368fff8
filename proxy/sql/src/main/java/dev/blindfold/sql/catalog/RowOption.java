package dev.blindfold.sql.catalog;

import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The value of a label's option {@code row}: names of columns, spelt as in SQL, with bars between them. */
final class RowOption {
    private static final String PART = "\"(?:[^\"]|\"\")++\"|[\\p{L}_][\\p{L}\\p{M}\\p{N}_$]*+";
    private static final Pattern NAME = Pattern.compile(PART);
    private static final Pattern LIST = Pattern.compile("(?:%1$s)(?:\\s*\\|\\s*(?:%1$s))*+".formatted(PART));
    private static final Pattern CAPITALS = Pattern.compile("[A-Z]+");

    private RowOption() {}

    static List<String> parse(String text) {
        if (!LIST.matcher(text).matches()) {
            throw new SqlException(SqlState.INVALID_PARAMETER_VALUE, "label option row must list columns")
                    .with(SqlException.HINT, "Separate them with bars, as in row=tenant|owner.");
        }
        return NAME.matcher(text)
                .results()
                .map(found -> Name.cut(read(found.group()), Name.MOST_BYTES))
                .distinct()
                .toList();
    }

    static String print(List<String> columns) {
        return columns.stream()
                .map(name -> name.matches("[a-z_][a-z0-9_]*") ? name : Name.quote(name))
                .collect(Collectors.joining("|"));
    }

    private static String read(String name) {
        return name.startsWith("\"")
                ? name.substring(1, name.length() - 1).replace("\"\"", "\"")
                : CAPITALS.matcher(name).replaceAll(upper -> upper.group().toLowerCase(Locale.ROOT));
    }
}
