package dev.blindfold.server.ddl;

import dev.blindfold.server.catalog.StoredRules;
import dev.blindfold.server.definition.Definition;
import dev.blindfold.server.relabel.Labelling;
import dev.blindfold.server.table.Checks;
import dev.blindfold.server.table.ColumnTypes;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.server.view.RenamedNames;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.ddl.Definer;
import dev.blindfold.sql.ddl.SchemaStatement;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.ArrayText;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Family;
import dev.blindfold.values.error.SqlException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Protects the users' types and functions that encrypted columns rest on, which PostgreSQL knows no dependency for. */
final class TypeChanges {
    private static final String IN_USE = """
            SELECT attrelid, attname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
            WHERE atttypid = to_regtype($1) AND NOT attisdropped AND attinhcount = 0 AND relkind IN ('r', 'p')
              AND NOT starts_with(attname, 'bf$')""";

    /** What stored values depend on, of each type and all that it is made of: their shape, and the rules that they obey. */
    private static final String FACTS = """
            WITH RECURSIVE part (root, oid) AS (
                SELECT root, root FROM unnest($1::oid[]) root
                UNION
                SELECT root, inner_type FROM part JOIN pg_type t USING (oid), unnest(ARRAY[t.typelem, t.typbasetype] || ARRAY(
                    SELECT type FROM blindfold.declared_fields(t.typrelid)
                    UNION SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid))) inner_type
                WHERE inner_type >= 16384)
            SELECT root, concat('shape ', oid, ARRAY(SELECT (number, type, modifier) FROM blindfold.declared_fields(typrelid)))
            FROM part JOIN pg_type USING (oid)
            UNION ALL SELECT root, concat('shape ', e.oid, ' ', enumlabel) FROM part JOIN pg_enum e ON enumtypid = part.oid
            UNION ALL SELECT root, concat('rule ', oid) FROM part JOIN pg_type USING (oid) WHERE typnotnull
            UNION ALL SELECT root, concat('rule ', k.oid) FROM part JOIN pg_constraint k ON contypid = part.oid WHERE convalidated""";

    private final SchemaWork work;
    private final Definer definer;
    private final List<EncryptedColumn> typed;
    private final Map<Integer, Set<String>> facts;
    private final List<Definition> ruled;

    /** Make it before the statement runs. */
    TypeChanges(SchemaWork work, Definer definer) {
        this.definer = definer;
        this.work = work;
        boolean alters = definer.mayAlter();
        List<EncryptedColumn> all = alters ? work.context().catalog().encryptedColumns() : List.of();
        typed = all.stream()
                .filter(it -> !BuiltinTypes.isBuiltin(it.declaredType()))
                .toList();
        facts = facts();
        ruled = all.stream().anyMatch(it -> rules(it).contains("."))
                ? work.context().catalog().userDefinitions().all()
                : List.of();
    }

    /** Judges the statement once it has run; a refusal rolls it back. */
    void audit(SchemaStatement statement) {
        if (statement instanceof SchemaStatement.EnumChange(Name name, String from, String to) && from != null) {
            work.context().catalog().type(name.sql()).ifPresent(type -> follow(new RenamedValue(work, type, from, to)));
            return;
        }
        Map<Integer, Set<String>> after = facts();
        for (EncryptedColumn entry : typed) {
            Set<String> before = facts.getOrDefault(entry.declaredType().oid(), Set.of());
            Set<String> now = after.getOrDefault(entry.declaredType().oid(), Set.of());
            if (!before.equals(now) || (entry.userDomain() != null && definer.altersDomain())) {
                // A key that is rotated gives other columns new entries too.
                work.editor()
                        .column(entry.id())
                        .ifPresent(it -> holders(it).forEach(id -> follow(TableColumn.of(work, id), before, now)));
            }
        }
        refuseLostNames();
    }

    private void follow(RenamedValue renamed) {
        RenamedNames.refuseValue(work, renamed.type().oid(), renamed.from());
        for (EncryptedColumn entry : work.context().catalog().encryptedColumns()) {
            EncryptedColumn ruled = renamed.inRules(entry);
            if (entry.userDomain() != null) {
                for (TableColumn.Id id : holders(entry)) {
                    ruled = ruled.withDomain(ColumnTypes.domain(work, TableColumn.of(work, id), entry.declaredType()));
                }
            }
            if (!ruled.equals(entry)) {
                work.editor().updateColumn(ruled);
            }
        }
        for (EncryptedColumn entry : typed) {
            // One that is tied to an earlier column has been rewritten with it, and its old entry has no holder.
            for (TableColumn.Id id : holders(entry)) {
                UnaryOperator<byte[]> edit = renamed.inValues(entry.type(), entry);
                if (edit != null) {
                    new Labelling(work).edit(TableColumn.of(work, id), edit);
                }
            }
        }
    }

    private void follow(TableColumn column, Set<String> before, Set<String> now) {
        EncryptedColumn entry = column.entry();
        if (before.stream().anyMatch(it -> it.startsWith("shape") && !now.contains(it))) {
            throw SqlException.refusal(
                    "cannot drop the type of encrypted column " + entry.name() + ", or change its fields",
                    "Remove the column's label first, or drop the column.");
        }
        ColumnTypes.requirePortable(work, column, entry.declaredType());
        if (now.stream().anyMatch(it -> it.startsWith("rule") && !before.contains(it))) {
            validate(column);
        }
        if (entry.userDomain() != null) {
            work.editor().updateColumn(entry.withDomain(ColumnTypes.domain(work, column, entry.declaredType())));
        }
        if (entry.key().family() == Family.ENUM && entry.key().format().isOrdered()) {
            // The key fixes the order of the labels, so this makes a new one if there are more.
            new Labelling(work).renew(column);
        }
    }

    private void validate(TableColumn column) {
        if (column.entry().userDomain() == null) {
            throw SqlException.refusal(
                    "cannot add a rule to a domain inside the type of encrypted column " + column,
                    "Remove the column's label first, or add the constraint NOT VALID.");
        }
        work.requireAccess(column.entry());
        work.seize(column.table().oid());
        Checks.validate(work, column, List.of());
    }

    /** Defaults and checks are kept as text, which a new name would leave behind. */
    private void refuseLostNames() {
        if (ruled.isEmpty()) {
            return;
        }
        Map<Integer, Name> now = new HashMap<>();
        work.context().catalog().userDefinitions().all().forEach(it -> now.put(it.oid(), it.name()));
        for (Definition lost : ruled) {
            if (!lost.name().equals(now.get(lost.oid()))) {
                Pattern use = Pattern.compile(Stream.of(
                                List.of(lost.name().name()),
                                lost.members(),
                                Lists.map(List.copyOf(lost.types().keySet()), Name::name))
                        .flatMap(List::stream)
                        .map(name -> Pattern.quote(lost.name().schema() + "." + name) + "(?![\\w$])")
                        .collect(Collectors.joining("|")));
                for (EncryptedColumn entry : work.context().catalog().encryptedColumns()) {
                    if (use.matcher(rules(entry)).find() && !holders(entry).isEmpty()) {
                        throw SqlException.refusal(
                                "cannot drop or rename " + lost.identity()
                                        + ", which the default, a check or a generated column of encrypted column "
                                        + entry.name()
                                        + " uses",
                                "Drop that first.");
                    }
                }
            }
        }
    }

    private List<TableColumn.Id> holders(EncryptedColumn entry) {
        return Lists.map(
                work.query(IN_USE, "blindfold." + entry.domain()),
                row -> new TableColumn.Id(row.integer(0), row.text(1)));
    }

    private Map<Integer, Set<String>> facts() {
        Map<Integer, Set<String>> found = new HashMap<>();
        if (!typed.isEmpty()) {
            work.query(
                            FACTS,
                            ArrayText.ofOids(
                                    Lists.map(typed, it -> it.declaredType().oid())))
                    .forEach(row -> found.computeIfAbsent(row.integer(0), _ -> new HashSet<>())
                            .add(row.text(1)));
        }
        return found;
    }

    /** The text of its default, its checks and the generated columns that involve it, without the quotes of names. */
    private String rules(EncryptedColumn entry) {
        List<String> generated =
                StoredRules.generating(work.context().catalog().definitions(StoredRules.kindOf(entry.id())));
        return (entry.appliedDefault() + " " + generated + Lists.map(entry.checks(), EncryptedColumn.Check::expression))
                .replace("\"", "");
    }
}
