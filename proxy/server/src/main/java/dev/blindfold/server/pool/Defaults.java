package dev.blindfold.server.pool;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.backend.Row;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * The settings that a connection began with, as far as any role may change them.
 *
 * @param preset those that come from ALTER ROLE or ALTER DATABASE
 */
record Defaults(Map<String, String> all, Map<String, String> preset) {
    static final Defaults NONE = new Defaults(Map.of(), Map.of());

    /** Only the catalog lists custom settings. */
    static final Request QUERY = Request.of("""
            SELECT name, setting, source OPERATOR(pg_catalog.=) ANY ('{global,database,user,database user}')
            FROM pg_catalog.pg_settings WHERE context OPERATOR(pg_catalog.=) 'user' AND setting IS NOT NULL
            UNION ALL
            SELECT name, value, true FROM pg_catalog.pg_db_role_setting, pg_catalog.unnest(setconfig) assignment,
                pg_catalog.lower(pg_catalog.split_part(assignment, '=', 1)) name, pg_catalog.current_setting(name, true) value
            WHERE name OPERATOR(pg_catalog.~) '[.]' AND value IS NOT NULL
                AND name OPERATOR(pg_catalog.<>) ALL (SELECT pg_catalog.lower(s.name) FROM pg_catalog.pg_settings s)""");

    static Defaults of(List<Row> rows, String role) {
        Map<String, String> all = new HashMap<>(Map.of(ClientSettings.ROLE, role));
        Map<String, String> preset = new HashMap<>(all);
        for (Row row : rows) {
            all.put(row.text(0), row.text(1));
            if (row.flag(2)) {
                preset.put(row.text(0), row.text(1));
            }
        }
        return new Defaults(all, preset);
    }

    /** What has to be set on a connection with the other defaults, for it to be like one with these. */
    Map<String, String> keptOn(Defaults other) {
        if (all.isEmpty() || preset.equals(other.preset)) {
            return Map.of();
        }
        Map<String, String> kept = new HashMap<>();
        Stream.concat(preset.keySet().stream(), other.preset.keySet().stream())
                .filter(name -> !Objects.equals(all.get(name), other.all.get(name)))
                .forEach(name -> kept.put(name, all.getOrDefault(name, "")));
        return kept;
    }

    @Override
    public String toString() {
        return "Defaults";
    }
}
