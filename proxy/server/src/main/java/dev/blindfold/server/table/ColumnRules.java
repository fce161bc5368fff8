package dev.blindfold.server.table;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.definition.Definitions;
import dev.blindfold.server.lookup.RoutineUses;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.values.ArrayText;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.UserType;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A column's default and the {@link Checks} on its value, which the proxy applies while the column is encrypted. */
public record ColumnRules(@Nullable String defaultSql, List<EncryptedColumn.Check> checks) {
    static final ColumnRules NONE = new ColumnRules(null, List.of());

    /** Such a default is kept without its cast, which would not survive a change of the type's name. */
    private static final Pattern ENUM_LABEL = Pattern.compile("('(?:[^']|'')*')::[^:']+");

    /**
     * Each rule: its table, its name or NULL for the default, its text, the users' objects that it needs, whether
     * it is NO INHERIT, its state and its comment.
     */
    private static final String RULES = """
            , rule AS (
                SELECT attrelid, NULL::name AS name, pg_get_expr(adbin, adrelid) AS text, d.tableoid AS class, d.oid, false AS alone,
                       NULL AS state
                FROM attribute JOIN pg_attrdef d ON adrelid = attrelid AND adnum = attnum AND attgenerated = ''
                UNION ALL
                SELECT attrelid, conname, pg_get_expr(conbin, conrelid), c.tableoid, c.oid,
                       connoinherit,
                       CASE WHEN convalidated THEN 'VALID' WHEN to_jsonb(c) ->> 'conenforced' = 'false' THEN 'NOT_ENFORCED' ELSE 'NOT_VALID' END
                FROM attribute JOIN pg_constraint c ON conrelid = attrelid AND contype = 'c' AND conkey = ARRAY[attnum])
            SELECT attrelid, name, text, ARRAY(
                SELECT refobjid || ' ' || pg_describe_object(refclassid, refobjid, 0) FROM pg_depend
                WHERE classid = rule.class AND objid = rule.oid AND refobjid <> attrelid ORDER BY 1),
                alone, state, CASE WHEN name IS NOT NULL THEN obj_description(oid, 'pg_constraint') END
            FROM rule ORDER BY name""";

    public ColumnRules {
        // PostgreSQL tests checks in the order of their names.
        checks = checks.stream()
                .sorted(Comparator.comparing(EncryptedColumn.Check::name))
                .toList();
    }

    public static ColumnRules of(EncryptedColumn column) {
        return new ColumnRules(column.defaultSql(), column.checks());
    }

    /** Refuses a plain column whose rules the proxy could not take over. */
    public static ColumnRules of(SchemaWork work, TableColumn column) {
        if (column.encrypted() != null) {
            return of(column.entry());
        }
        List<Row> rows = column.query(work, RULES);
        ColumnRules rules = read(work, rows, column.table().oid(), column);
        for (int child : work.tree(column.table().oid())) {
            if (child != column.table().oid()
                    && !read(work, rows, child, column).canComeFrom(rules)) {
                throw differ(column, work.relation(child));
            }
        }
        return rules;
    }

    /** Has PostgreSQL judge and spell the rule that a subcommand of ALTER TABLE would give the column if plain. */
    public static ColumnRules madeBy(SchemaWork work, TableColumn column, SqlType type, String subcommand) {
        return Scratch.altered(
                work,
                column,
                type,
                subcommand,
                scratch -> read(
                        work,
                        work.query(TableColumn.ATTRIBUTES + RULES, scratch, column.name()),
                        Integer.parseUnsignedInt(scratch),
                        column));
    }

    /** Whether a child with these rules can share its parent's entry. Its other checks are then tested on whole rows. */
    public boolean canComeFrom(ColumnRules parent) {
        List<EncryptedColumn.Check> inherited = new ArrayList<>(checks);
        inherited.removeAll(beyond(parent));
        return new ColumnRules(defaultSql, inherited)
                .withChecks(EncryptedColumn.Check::validated)
                .equals(parent.withChecks(check -> check.validated().withComment(null)));
    }

    /** The checks that a child with these rules does not have from its parent. */
    public List<EncryptedColumn.Check> beyond(ColumnRules parent) {
        return checks.stream()
                .filter(own -> parent.checks.stream().noneMatch(it -> it.name().equals(own.name())))
                .toList();
    }

    public ColumnRules withChecks(UnaryOperator<EncryptedColumn.Check> change) {
        return new ColumnRules(defaultSql, checks.stream().map(change).toList());
    }

    /** The subcommand of ALTER TABLE that gives a plain column a check. */
    public static String adding(EncryptedColumn.Check check, TableColumn column) {
        return "ADD CONSTRAINT " + Name.quote(check.name()) + " " + definition(check, column);
    }

    static String definition(EncryptedColumn.Check check, TableColumn column) {
        return "CHECK (%s)%s"
                .formatted(
                        Clause.printed(check.expression())
                                .with(_ -> column.quoted())
                                .sql(),
                        switch (check.state()) {
                            case VALID -> "";
                            case NOT_VALID -> " NOT VALID";
                            case NOT_ENFORCED -> " NOT ENFORCED";
                        });
    }

    public static SqlException differ(TableColumn column, Relation child) {
        return SqlException.refusal(
                "table %s has another default or other checks than encrypted column %s"
                        .formatted(child.name().name(), column),
                "A partition or child shares them with its parent. Make them the same first, and leave comments to the parent's.");
    }

    public EncryptedColumn applyTo(EncryptedColumn column) {
        return new EncryptedColumn(
                column.id(),
                column.name(),
                column.type(),
                column.label(),
                column.key(),
                defaultSql,
                checks,
                column.userDomain());
    }

    /** Takes them off a column that is about to be encrypted. */
    public void remove(SchemaWork work, TableColumn column) {
        work.execute(column.alterTable() + "ALTER " + column.quoted() + " DROP DEFAULT");
        // A child that also declared a check itself keeps it when the parent's goes.
        for (int table :
                checks.isEmpty() ? List.<Integer>of() : work.tree(column.table().oid())) {
            for (EncryptedColumn.Check check : checks) {
                work.execute("ALTER TABLE %s DROP CONSTRAINT IF EXISTS %s"
                        .formatted(work.nameOf(table), Name.quote(check.name())));
            }
        }
    }

    /** Gives them back to a column that has been decrypted. */
    public void restore(SchemaWork work, TableColumn column) {
        if (defaultSql != null) {
            work.execute(column.alterTable() + "ALTER " + column.quoted() + " SET DEFAULT " + defaultSql);
        }
        for (EncryptedColumn.Check check : checks) {
            work.execute(column.alterTable() + adding(check, column));
            if (check.comment() != null) {
                work.execute("COMMENT ON CONSTRAINT %s ON %s IS %s"
                        .formatted(
                                Name.quote(check.name()),
                                column.table().name().sql(),
                                SqlText.literal(check.comment())));
            }
        }
    }

    private static boolean isPortable(SchemaWork work, Row rule) {
        return ArrayText.names(rule.text(3)).stream()
                .allMatch(need -> work.context()
                        .catalog()
                        .userDefinitions()
                        .provides(Integer.parseUnsignedInt(need.split(" ", 2)[0])));
    }

    private static void requirePortable(SchemaWork work, Row rule, TableColumn column) {
        for (String need : ArrayText.names(rule.text(3))) {
            String[] parts = need.split(" ", 2);
            int oid = Integer.parseUnsignedInt(parts[0]);
            Definitions definitions = work.context().catalog().userDefinitions();
            if (!definitions.provides(oid) && !readsOnlySettings(work, oid)) {
                throw SqlException.refusal(
                                "the default of encrypted column %s cannot use %s".formatted(column, parts[1]),
                                "The proxy evaluates it, and has only the functions that read no table, and no state of the session but a user's setting.")
                        .with(
                                SqlException.DETAIL,
                                definitions
                                        .whyNot(oid)
                                        .map(why -> "The " + why + ".")
                                        .orElse(null));
            }
        }
    }

    /** Such a function gives back what the client has said, so it can be called once before a statement. */
    private static boolean readsOnlySettings(SchemaWork work, int function) {
        return work
                .texts("SELECT proname FROM pg_proc WHERE oid = $1 AND provolatile = 's'", SchemaWork.oid(function))
                .stream()
                .anyMatch(
                        name -> RoutineUses.of(work.context().database(), name).onlySettings());
    }

    private static ColumnRules read(SchemaWork work, List<Row> rows, int table, TableColumn column) {
        String defaultSql = null;
        List<EncryptedColumn.Check> checks = new ArrayList<>();
        for (Row row : rows) {
            if (row.integer(0) != table) {
                continue;
            }
            Matcher label = ENUM_LABEL.matcher(row.text(2));
            if (row.isNull(1)
                    && label.matches()
                    && work.context()
                            .catalog()
                            .userDefinitions()
                            .is(column.column().type(), UserType.Kind.ENUM)) {
                defaultSql = label.group(1);
                continue;
            }
            if (row.isNull(1)) {
                requirePortable(work, row, column);
                defaultSql = row.text(2);
            } else if (isPortable(work, row)
                    && !row.flag(4)
                    && !row.text(5).equals("NOT_VALID")
                    && Checks.suitsValue(work, column, row.text(2))) {
                checks.add(new EncryptedColumn.Check(
                        row.text(1),
                        new Clause(row.text(2)).with(_ -> "value").sql(),
                        EncryptedColumn.Check.State.valueOf(row.text(5)),
                        row.optionalText(6)));
            }
        }
        return new ColumnRules(defaultSql, checks);
    }
}
