package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.SqlType;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A routine as its author declared it, by the database's word.
 *
 * @param rowTypes the relations whose row types it takes or returns
 * @param moved whether the database has only a placeholder
 * @param replaceable whether the session's role could give it another body
 * @param version changes whenever the routine does
 */
public record StoredRoutine(Code code, List<String> rowTypes, boolean moved, boolean replaceable, String version) {
    public static List<StoredRoutine> withOids(SqlChannel database, Collection<Integer> oids) {
        return read(database, oids, List.of(), List.of());
    }

    /** The users' routines of these names, in every schema. */
    public static List<StoredRoutine> named(SqlChannel database, Collection<String> names) {
        return read(database, List.of(), names, List.of());
    }

    /** Those with one of the words anywhere in their names, types or bodies. The empty word finds all. */
    public static List<StoredRoutine> mentioning(SqlChannel database, Collection<String> words) {
        return read(database, List.of(), List.of(), words);
    }

    public int oid() {
        return code.oid();
    }

    public String name() {
        return code.name().name();
    }

    @Override
    public String toString() {
        return (code.kind() == 'p' ? "procedure " : "function ") + code.name() + "()";
    }

    private static List<StoredRoutine> read(
            SqlChannel database, Collection<Integer> oids, Collection<String> names, Collection<String> words) {
        if (oids.isEmpty() && names.isEmpty() && words.isEmpty()) {
            return List.of();
        }
        return Lists.map(
                database.query(
                        "SELECT * FROM blindfold.stored_routines($1, $2::pg_catalog.name[], $3)",
                        SqlArrays.oids(oids),
                        SqlArrays.texts(names),
                        SqlArrays.texts(words)),
                row -> new StoredRoutine(
                        code(row), SqlArrays.names(row.text(17)), row.flag(18), row.flag(19), row.text(20)));
    }

    private static Code code(Row row) {
        Map<String, String> settings = new LinkedHashMap<>();
        for (String setting : SqlArrays.names(row.text(12))) {
            int equals = setting.indexOf('=');
            settings.put(setting.substring(0, equals), setting.substring(equals + 1));
        }
        List<String> names = SqlArrays.names(row.text(13));
        List<String> modes = SqlArrays.names(row.text(14));
        List<String> types = SqlArrays.names(row.text(15));
        List<String> defaults = SqlArrays.names(row.text(16));
        return new Code(
                row.integer(0),
                new Name(row.text(1), row.text(2)),
                row.text(3).charAt(0),
                row.text(4),
                row.text(5),
                Lists.generate(
                        types.size(),
                        i -> new Code.Argument(
                                names.isEmpty() ? "" : names.get(i),
                                modes.isEmpty() ? 'i' : modes.get(i).charAt(0),
                                SqlType.of(Integer.parseUnsignedInt(types.get(i))),
                                defaults.isEmpty() || defaults.get(i).isEmpty() ? null : defaults.get(i))),
                SqlType.of(row.integer(6)),
                row.flag(7),
                row.flag(8),
                row.text(9).charAt(0),
                row.flag(10),
                row.text(11),
                settings);
    }
}
