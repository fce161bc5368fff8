package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.catalog.Name;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Everything that the catalog describes, as the database has it at one moment.
 *
 * @param used the entries on whose domains something depends
 * @param relations by OID: the encrypted ones, their namesakes, the recorded views, the tables with vacancies,
 *     and those that DDL has locked
 */
public record Survey(Stamp stamp, Set<Integer> used, Map<Integer, Found> relations) {
    /** A relation, with the entry of each column that has one of the proxy's domains. */
    public record Found(int oid, Name name, char kind, boolean partition, Map<String, Integer> entries) {
        public boolean isTemporary() {
            return Temporaries.includes(name);
        }

        public boolean isView() {
            return kind == 'v' || kind == 'm';
        }
    }

    public static Survey take(SqlChannel database, Collection<Integer> including) {
        Stamp stamp = Stamp.NONE;
        Set<Integer> used = new HashSet<>();
        Map<Integer, Found> relations = new TreeMap<>(Integer::compareUnsigned);
        for (Row row : database.query("SELECT * FROM blindfold.survey($1)", SqlArrays.oids(including))) {
            switch (row.text(0)) {
                case "state" -> stamp = Stamp.read(row, 1);
                case "used" -> used.add(row.integer(1));
                default -> {
                    Found found = relations.computeIfAbsent(
                            row.integer(1),
                            oid -> new Found(
                                    oid,
                                    new Name(row.text(3), row.text(4)),
                                    row.text(5).charAt(0),
                                    row.flag(6),
                                    new TreeMap<>()));
                    if (!row.isNull(7)) {
                        found.entries().put(row.text(7), row.integer(8));
                    }
                }
            }
        }
        return new Survey(stamp, used, relations);
    }

    public Stream<Found> lasting() {
        return relations.values().stream().filter(found -> !found.isTemporary());
    }

    Map<Name, Map<String, Integer>> placements() {
        return lasting()
                .filter(found -> !found.entries().isEmpty())
                .collect(Collectors.toMap(Found::name, Found::entries));
    }

    Map<Name, Integer> views() {
        return lasting().filter(Found::isView).collect(Collectors.toMap(Found::name, Found::oid));
    }

    public Map<Name, Integer> tables() {
        return lasting()
                .filter(found -> found.kind() == 'r' || found.kind() == 'p')
                .collect(Collectors.toMap(Found::name, Found::oid));
    }

    /** The plain relations that have the name of one which these contents call encrypted. */
    List<Found> namesakes(Contents contents) {
        Set<String> names = contents.encryptedNames();
        return lasting()
                .filter(found -> found.entries().isEmpty()
                        && names.contains(found.name().name())
                        && !contents.isEncrypted(found.name()))
                .toList();
    }
}
