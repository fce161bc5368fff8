package dev.blindfold.server.table;

import dev.blindfold.values.SqlType;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The enums of encrypted columns, whose cells hold labels as text. */
public final class Enums {
    private static final Pattern LABEL = Pattern.compile("('(?:[^']|'')*')::[^:']+");

    private Enums() {}

    public static boolean isEnum(SchemaWork work, SqlType type) {
        return !work.query(
                        "SELECT FROM pg_catalog.pg_type WHERE oid OPERATOR(pg_catalog.=) $1 AND typtype OPERATOR(pg_catalog.=) 'e'",
                        SchemaWork.oid(type.oid()))
                .isEmpty();
    }

    /** A default that is one label, without the cast, which would not survive a change of the type's name. */
    static Optional<String> bareLabel(String defaultSql) {
        Matcher label = LABEL.matcher(defaultSql);
        return label.matches() ? Optional.of(label.group(1)) : Optional.empty();
    }
}
