package dev.blindfold.server.catalog;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.values.error.SqlException;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** How the catalog keeps a table's row rules: among the definitions of each encrypted column that a rule involves. */
public final class StoredRules {
    /** Generated columns first, and then the checks in the order of their names, as PostgreSQL tests them. */
    static final Comparator<RowRule> ORDER = Comparator.comparing(
                    (RowRule rule) -> rule.kind() != RowRule.Kind.GENERATED)
            .thenComparing(RowRule::name);

    private StoredRules() {}

    public static SqlException unrecorded(String check, Relation table) {
        return SqlException.refusal(
                "check %s of table %s is not the one that was made through the proxy"
                        .formatted(check, table.name().name()),
                "Drop it directly on the database, and add it through the proxy.");
    }

    public static String kindOf(int entry) {
        return "rules of " + entry;
    }

    /** The generated columns among one entry's definitions. */
    public static Map<String, String> generating(Map<String, String> definitions) {
        return definitions.entrySet().stream()
                .filter(it -> it.getKey().startsWith(RowRule.Kind.GENERATED + " "))
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    public static String nameOf(RowRule rule) {
        return rule.kind() + " " + rule.name();
    }

    public static List<RowRule> of(Contents contents, Collection<Integer> entries) {
        return entries.stream()
                .flatMap(entry -> contents.definitions(kindOf(entry)).entrySet().stream())
                .map(stored -> {
                    String[] name = stored.getKey().split(" ", 2);
                    return new RowRule(RowRule.Kind.valueOf(name[0]), name[1], stored.getValue());
                })
                .distinct()
                .sorted(ORDER)
                .toList();
    }

    /** The columns that a rule reads or fills. */
    public static Set<String> columnsOf(RowRule rule) {
        Set<String> names = new HashSet<>(new Clause(rule.sql()).names());
        if (rule.kind() == RowRule.Kind.GENERATED) {
            names.add(rule.name());
        }
        return names;
    }
}
