package dev.blindfold.server.lookup;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.Contents;
import dev.blindfold.server.catalog.Described;
import dev.blindfold.server.catalog.Snapshot;
import dev.blindfold.server.catalog.SqlArrays;
import dev.blindfold.server.catalog.StoredRules;
import dev.blindfold.sql.bind.Omission;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Insertion;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Follows an INSERT through views and rules to the encrypted columns whose defaults and checks only the proxy knows. */
final class Insertions {
    /** A view's query, unless a trigger or a rule takes its new rows. */
    private static final String PASSING = qualified("""
            SELECT r.ev_action FROM pg_catalog.pg_rewrite r
            WHERE r.ev_class == $1 AND r.ev_type == '1'
              AND NOT EXISTS (
                SELECT FROM pg_catalog.pg_trigger
                WHERE tgrelid == $1 AND (tgtype::pg_catalog.int4 OPERATOR(pg_catalog.&) 68) == 68)
              AND NOT EXISTS (
                SELECT FROM pg_catalog.pg_rewrite
                WHERE ev_class == $1 AND ev_type == '3' AND is_instead AND ev_qual::pg_catalog.text == '<>')""");

    private static final String VIEWS_NAMED = qualified(
            "SELECT oid FROM pg_catalog.pg_class WHERE relkind == 'v' AND relname == ANY ($1::pg_catalog.name[])");

    /** What is named by the inserting rules that using some relations can set off. A view's tree is too long to search. */
    private static final String NAMED_BY_RULES = qualified("""
            WITH RECURSIVE reached (oid, inserts) AS (
                SELECT oid, false FROM pg_catalog.pg_class
                WHERE oid == ANY ($1::pg_catalog.oid[]) OR relname == ANY ($2::pg_catalog.name[])
                UNION
                SELECT d.refobjid, r.inserts FROM reached, LATERAL (
                    SELECT tableoid AS class, oid, ev_class, CASE WHEN ev_type == '1' THEN false
                        ELSE ev_action::pg_catalog.text OPERATOR(pg_catalog.~~) '%:commandType 3 %' END AS inserts
                    FROM pg_catalog.pg_rewrite WHERE ev_class == reached.oid OFFSET 0) r,
                LATERAL (SELECT * FROM pg_catalog.pg_depend WHERE classid == r.class AND objid == r.oid OFFSET 0) d
                WHERE d.refclassid == 'pg_catalog.pg_class'::pg_catalog.regclass::pg_catalog.oid
                  AND NOT d.refobjid == r.ev_class)
            SELECT oid FROM reached WHERE inserts""");

    private final SqlChannel database;
    private final Contents contents;
    private final Map<Integer, EncryptedColumn> entries;

    Insertions(SqlChannel database, Snapshot snapshot) {
        this.database = database;
        contents = snapshot.contents();
        entries = contents.columns();
    }

    Insertion into(Described view) {
        return isMoot() ? Insertion.NONE : follow(view);
    }

    /** Why code that writes to relations of these names could insert through a view unseen. */
    Optional<String> byWrites(String subject, Set<String> names) {
        return names.isEmpty() || isMoot()
                ? Optional.empty()
                : unseen(subject, database.query(VIEWS_NAMED, SqlArrays.texts(names)));
    }

    /** Why a rule of these relations, or of those that they reach, could insert unseen. */
    Optional<String> byRules(Collection<Integer> oids, Set<String> names) {
        return isMoot()
                ? Optional.empty()
                : unseen("a rule", database.query(NAMED_BY_RULES, SqlArrays.oids(oids), SqlArrays.texts(names)));
    }

    private Optional<String> unseen(String subject, List<Row> targets) {
        return targets.stream()
                .flatMap(row -> Described.read(database, row.integer(0)).stream())
                .filter(target -> !follow(target).equals(Insertion.NONE))
                .findFirst()
                .map(target -> subject + " may insert into " + target.name()
                        + ", and would miss the default or the checks of an encrypted column");
    }

    private boolean isMoot() {
        return entries.values().stream().noneMatch(Omission::needsValue)
                && StoredRules.of(contents, entries.keySet()).isEmpty();
    }

    private Insertion follow(Described target) {
        Map<String, Integer> numbers = new HashMap<>();
        target.attributes().forEach(attribute -> numbers.put(attribute.name(), attribute.number()));
        Set<Integer> seen = new HashSet<>();
        Described current = target;
        while (current.kind() == 'v') {
            List<Row> rule = database.query(PASSING, Integer.toUnsignedString(current.oid()));
            if (rule.isEmpty() || !seen.add(current.oid())) {
                return Insertion.NONE;
            }
            RuleTree tree = new RuleTree(rule.getFirst().text(0));
            List<Integer> bases = tree.relations(current.oid());
            Optional<Described> base =
                    bases.size() == 1 ? Described.read(database, bases.getFirst()) : Optional.empty();
            if (base.isEmpty()) {
                return Insertion.NONE;
            }
            Map<Integer, Integer> origins = tree.origins();
            numbers.replaceAll((_, number) -> origins.getOrDefault(number, 0));
            current = base.get();
        }
        return at(current, numbers);
    }

    /** The numbers are those of the table's columns, by the names under which the INSERT sees them. */
    private Insertion at(Described table, Map<String, Integer> numbers) {
        Map<String, Integer> shown = new HashMap<>();
        List<String> hidden = new ArrayList<>();
        for (Described.Attribute attribute : table.attributes()) {
            EncryptedColumn entry = attribute.entry() == null ? null : entries.get(attribute.entry());
            if (entry == null || !Omission.needsValue(entry) || attribute.name().startsWith(Facet.HIDDEN_PREFIX)) {
                continue;
            }
            numbers.forEach((name, number) -> {
                if (number == attribute.number()) {
                    shown.put(name, entry.id());
                }
            });
            if (!numbers.containsValue(attribute.number())) {
                hidden.add(entry.name());
            }
        }
        List<RowRule> rules = StoredRules.of(contents, table.entries().values());
        Set<String> binding = new HashSet<>();
        List<RowRule> bindings = new ArrayList<>();
        table.entries().forEach((name, id) -> {
            EncryptedColumn entry = entries.get(id);
            if (entry != null && entry.isBound()) {
                binding.add(name);
                binding.addAll(entry.label().row());
                bindings.add(new RowRule(RowRule.Kind.BINDING, "the binding of " + entry.name(), ""));
            }
        });
        Set<String> ruled = new HashSet<>();
        for (Described.Attribute attribute : table.attributes()) {
            if (binding.contains(attribute.name())
                    || rules.stream()
                            .anyMatch(rule -> rule.kind() == RowRule.Kind.STANDING_CHECK
                                    || rule.kind() == RowRule.Kind.UNSHARED_CHECK
                                    || StoredRules.columnsOf(rule).contains(attribute.name()))) {
                numbers.keySet().stream()
                        .filter(name -> Objects.equals(numbers.get(name), attribute.number()))
                        .forEach(ruled::add);
            }
        }
        return new Insertion(shown, hidden, Lists.concat(rules, bindings), ruled);
    }

    /** These queries run under the client's search path. */
    private static String qualified(String sql) {
        return sql.replace("==", "OPERATOR(pg_catalog.=)");
    }
}
