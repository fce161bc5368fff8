package dev.blindfold.server.routine;

import dev.blindfold.server.execute.Context;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserType;
import java.util.LinkedHashMap;
import java.util.SequencedMap;

/**
 * A trigger's WHEN is kept as text, in which IS DISTINCT FROM does not name its operator. Under a search path that lacks the
 * operators of citext, it would compare such values as text.
 */
final class ConditionPath {
    private static final String PATH = """
            SELECT pg_catalog.concat('pg_catalog, ', typnamespace::pg_catalog.regnamespace, ', pg_temp')
            FROM pg_catalog.pg_type WHERE oid OPERATOR(pg_catalog.=) $1::pg_catalog.oid""";

    private ConditionPath() {}

    /** The settings that a WHEN of this table needs. Nearly always none. */
    static SequencedMap<String, String> of(Context context, Relation table) {
        Catalog catalog = context.catalog();
        SequencedMap<String, String> settings = new LinkedHashMap<>();
        table.columns().stream()
                .map(Relation.Column::type)
                .filter(type -> catalog.userTypes().is(type, UserType.Kind.CITEXT) && !isCompared(catalog, type))
                .findFirst()
                .map(type -> context.database().query(PATH, Integer.toUnsignedString(type.oid())))
                .ifPresent(rows -> settings.put("search_path", rows.getFirst().text(0)));
        return settings;
    }

    private static boolean isCompared(Catalog catalog, SqlType type) {
        return catalog.operators(new Name(null, "=")).stream()
                .anyMatch(operator -> operator.parameters().contains(type.oid()));
    }
}
