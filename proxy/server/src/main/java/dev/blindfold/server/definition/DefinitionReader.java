package dev.blindfold.server.definition;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.secrecy.TrustedFunctions;
import dev.blindfold.values.ArrayText;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the users' objects. It describes only those that it has not seen, so asking again costs one small query. */
public final class DefinitionReader {
    private static final int MOST_WANTED = 2000;

    private static final String VERSIONS = """
            SELECT mark, CASE WHEN mark OPERATOR(pg_catalog.<>) $3 THEN listed END
            FROM (SELECT coalesce(pg_catalog.string_agg(pg_catalog.concat(object, ':', version), ' ' ORDER BY object), '')
                  FROM blindfold.definition_versions($1, $2)) versions (listed),
                 pg_catalog.hashtextextended(listed, 0) mark""";

    private record Listing(String mark, Map<Integer, String> versions, List<Definition> definitions) {
        /** A change to an object, such as its name, can change the text of those that need it. */
        List<Definition> untouchedIn(Map<Integer, String> latest) {
            Set<Integer> changed = definitions.stream()
                    .filter(it -> !Objects.equals(versions.get(it.oid()), latest.get(it.oid())))
                    .flatMap(it -> it.provides().stream())
                    .collect(Collectors.toSet());
            return definitions.stream()
                    .filter(it ->
                            !changed.contains(it.oid()) && it.needs().stream().noneMatch(changed::contains))
                    .toList();
        }
    }

    /** Asked for by OID, in case they are tables' row types. */
    private final Set<Integer> wanted = ConcurrentHashMap.newKeySet();

    private volatile Listing last = new Listing("0", Map.of(), List.of());

    /** Returns whether this is news. */
    public boolean want(SqlType type) {
        if (wanted.size() > MOST_WANTED) {
            wanted.clear();
        }
        return wanted.add(type.oid());
    }

    /** The same list as last time, if nothing has changed. */
    public List<Definition> read(SqlChannel database) {
        Listing known = last;
        Row row = database.query(
                        VERSIONS,
                        ArrayText.ofOids(wanted),
                        "{" + String.join(",", TrustedFunctions.EXTENSIONS) + "}",
                        known.mark())
                .getFirst();
        if (row.isNull(1)) {
            return known.definitions();
        }
        Map<Integer, String> versions = row.text(1).isEmpty()
                ? Map.of()
                : Stream.of(row.text(1).split(" "))
                        .collect(Collectors.toMap(
                                it -> Integer.parseUnsignedInt(it.substring(0, it.indexOf(':'))), it -> it));
        List<Definition> definitions = new ArrayList<>(known.untouchedIn(versions));
        Set<Integer> unknown = new HashSet<>(versions.keySet());
        definitions.forEach(it -> unknown.remove(it.oid()));
        if (!unknown.isEmpty()) {
            database.query("SELECT * FROM blindfold.describe_definitions($1)", ArrayText.ofOids(unknown))
                    .forEach(described -> definitions.add(Definition.read(described)));
        }
        Listing listing = new Listing(row.text(0), versions, List.copyOf(definitions));
        last = listing;
        return listing.definitions();
    }
}
