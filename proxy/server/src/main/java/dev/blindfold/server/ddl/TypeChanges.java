package dev.blindfold.server.ddl;

import dev.blindfold.server.catalog.StoredRules;
import dev.blindfold.server.definition.Definition;
import dev.blindfold.server.relabel.Labelling;
import dev.blindfold.server.table.Checks;
import dev.blindfold.server.table.ColumnRules;
import dev.blindfold.server.table.ColumnTypes;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.server.view.RenamedNames;
import dev.blindfold.server.view.SavedView;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.ddl.Definer;
import dev.blindfold.sql.ddl.Renaming;
import dev.blindfold.sql.ddl.SchemaStatement;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.ArrayText;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Family;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Protects the users' types and functions that encrypted columns rest on, which PostgreSQL knows no dependency for. */
final class TypeChanges {
    private static final String IN_USE = """
            SELECT attrelid, attname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
            WHERE atttypid = to_regtype($1) AND NOT attisdropped AND attinhcount = 0 AND relkind IN ('r', 'p')
              AND NOT starts_with(attname, 'bf$')""";

    private static final String MATERIALIZED = """
            SELECT attrelid FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE atttypid = to_regtype($1) AND relkind = 'm'""";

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
        if (statement instanceof SchemaStatement.Rename) {
            refuseField(Renaming.of(definer.statement()));
        }
        boolean restricted = statement.equals(new SchemaStatement.Drop(false));
        Map<Integer, Set<String>> after = facts();
        for (EncryptedColumn entry : typed) {
            Set<String> before = facts.getOrDefault(entry.declaredType().oid(), Set.of());
            Set<String> now = after.getOrDefault(entry.declaredType().oid(), Set.of());
            if (!before.equals(now) || (entry.userDomain() != null && definer.altersDomain())) {
                // A key that is rotated gives other columns new entries too.
                work.editor()
                        .column(entry.id())
                        .ifPresent(it ->
                                holders(it).forEach(id -> follow(TableColumn.of(work, id), before, now, restricted)));
            }
        }
        followNames(restricted);
    }

    private void follow(RenamedValue renamed) {
        RenamedNames.refuseValue(work, renamed.type().oid(), renamed.from());
        rewriteRules(renamed::inRule);
        Map<EncryptedColumn, UnaryOperator<byte[]>> edits = new LinkedHashMap<>();
        for (EncryptedColumn entry : typed) {
            Optional.ofNullable(renamed.inValues(entry.type(), entry)).ifPresent(edit -> edits.put(entry, edit));
        }
        List<Integer> views = edits.keySet().stream()
                .flatMap(entry -> work.query(MATERIALIZED, "blindfold." + entry.domain()).stream())
                .map(row -> row.integer(0))
                .toList();
        // One that is tied to an earlier column has been rewritten with it, and its old entry has no holder.
        SavedView.without(
                work,
                views,
                () -> edits.forEach((entry, edit) ->
                        holders(entry).forEach(id -> new Labelling(work).edit(TableColumn.of(work, id), edit))));
    }

    private void follow(TableColumn column, Set<String> before, Set<String> now, boolean restricted) {
        EncryptedColumn entry = column.entry();
        if (restricted && now.isEmpty() && !before.isEmpty()) {
            throw stillNeeded("a type", "encrypted column " + column);
        }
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
        if (entry.key().family() == Family.ENUM
                && (entry.key().format().isOrdered() || entry.label().has(Capability.RANGE))) {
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

    /** Defaults, checks and generated columns are kept as text, which a new name would leave behind. */
    private void followNames(boolean restricted) {
        if (ruled.isEmpty()) {
            return;
        }
        MovedNames names = new MovedNames(
                work, ruled, work.context().catalog().userDefinitions().all());
        if (names.lost().isEmpty()) {
            return;
        }
        rewriteRules((sql, _) -> names.inText(sql));
        for (Definition lost : names.lost()) {
            for (EncryptedColumn entry : usersOf(sql -> MovedNames.mentions(sql, lost))) {
                String user = "the default, a check or a generated column of encrypted column " + entry.name();
                throw restricted && !names.isAmbiguous(lost.name())
                        ? stillNeeded(lost.identity(), user)
                        : SqlException.refusal(
                                "cannot drop or rename " + lost.identity() + ", which " + user + " uses",
                                "Drop that first.");
            }
        }
    }

    /** Text does not say of which type a selected field is. */
    private void refuseField(Renaming renaming) {
        Name owner = renaming.relation();
        if (renaming.kind() != Renaming.Kind.COLUMN
                || owner == null
                || work.find(owner).filter(it -> it.kind() == 'c').isEmpty()) {
            return;
        }
        Pattern use = Pattern.compile("\\.\"?" + Pattern.quote(renaming.from()) + "(?![\\w$])");
        for (EncryptedColumn entry : usersOf(sql -> use.matcher(sql).find())) {
            throw SqlException.refusal(
                    "cannot rename field %s, which a check or a generated column of encrypted column %s selects"
                            .formatted(renaming.from(), entry.name()),
                    "Drop that, and add it again afterwards.");
        }
    }

    private static SqlException stillNeeded(String object, String user) {
        return new SqlException(
                        SqlState.DEPENDENT_OBJECTS_STILL_EXIST,
                        "cannot drop " + object + " because other objects depend on it")
                .with(SqlException.DETAIL, user + " depends on " + object)
                .with(SqlException.HINT, "Drop that first.");
    }

    /** Edits the text of every default, check and generated column that the proxy evaluates. */
    private void rewriteRules(BiFunction<String, EncryptedColumn, String> edit) {
        for (EncryptedColumn entry : work.context().catalog().encryptedColumns()) {
            EncryptedColumn edited = new ColumnRules(
                            Lists.ifPresent(entry.defaultSql(), sql -> edit.apply(sql, entry)), entry.checks())
                    .withChecks(it -> new EncryptedColumn.Check(
                            it.name(), edit.apply(it.expression(), entry), it.state(), it.comment()))
                    .applyTo(entry);
            if (entry.userDomain() != null) {
                for (TableColumn.Id id : holders(entry)) {
                    edited =
                            edited.withDomain(ColumnTypes.domain(work, TableColumn.of(work, id), entry.declaredType()));
                }
            }
            if (!edited.equals(entry)) {
                work.editor().updateColumn(edited);
            }
            Map<String, String> before = generated(entry);
            Map<String, @Nullable String> after = new HashMap<>();
            before.forEach((name, sql) -> after.put(name, edit.apply(sql, entry)));
            if (!after.equals(before)) {
                work.editor().define(StoredRules.kindOf(entry.id()), after);
            }
        }
    }

    private List<EncryptedColumn> usersOf(Predicate<String> rules) {
        return work.context().catalog().encryptedColumns().stream()
                .filter(entry -> rules.test(rules(entry)) && !holders(entry).isEmpty())
                .toList();
    }

    private Map<String, String> generated(EncryptedColumn entry) {
        return StoredRules.generating(work.context().catalog().definitions(StoredRules.kindOf(entry.id())));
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

    /** The text of its default, and of the checks and generated columns that involve it. */
    private String rules(EncryptedColumn entry) {
        return entry.appliedDefault() + " "
                + work.context()
                        .catalog()
                        .definitions(StoredRules.kindOf(entry.id()))
                        .values() + Lists.map(entry.checks(), EncryptedColumn.Check::expression);
    }
}
