package dev.blindfold.server.table;

import static java.util.Objects.requireNonNull;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.ddl.Carrier;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.ddl.Constraint;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * CHECK constraints that read encrypted columns and are not {@link Checks of one column's value}. Each is a constraint
 * of the database's, with a {@link Carrier} for its expression. The database tests what it can on cells, and the proxy
 * all else.
 */
public final class RowChecks {
    /** Each check of a table and all below it that is left to the proxy. */
    private static final String CARRIED = """
            , carried AS (
              SELECT k.*, blindfold.declared_text(pg_get_expr(conbin, conrelid)) AS declared
              FROM tree JOIN pg_constraint k ON conrelid = tree.oid
              WHERE contype = 'c' AND right(pg_get_expr(conbin, conrelid), length($2)) = $2
                AND to_jsonb(k) ->> 'conenforced' IS DISTINCT FROM 'false')
            """;

    private static final String TABLES = """
            SELECT DISTINCT conrelid FROM pg_depend JOIN pg_constraint k ON classid = k.tableoid AND objid = k.oid
            JOIN pg_class c ON c.oid = conrelid
            WHERE refclassid = 'pg_proc'::regclass AND refobjid = 'blindfold.as_written'::regproc AND coninhcount = 0
              AND NOT pg_is_other_temp_schema(relnamespace) AND pg_has_role(relowner, 'USAGE')""";

    private RowChecks() {}

    /** A proven check is one that the rows are known to pass. */
    public static void add(SchemaWork work, Relation table, boolean only, Constraint.Check check, boolean proven) {
        String add = "ALTER TABLE " + (only ? "ONLY " : "") + table.name().sql() + " ADD ";
        List<Relation.Column> secrets = check.condition().secretsIn(table);
        if (secrets.isEmpty()) {
            work.runEdited(add + check.sql());
            return;
        }
        secrets.forEach(column -> work.requireAccess(requireNonNull(column.encrypted())));
        work.seize(table.oid());
        // PostgreSQL finds the faults of the expression, and makes it a boolean.
        Clause declared = Scratch.after(
                work,
                table.columns(),
                "ALTER TABLE %s ADD CHECK (%s)"
                        .formatted(
                                Scratch.TABLE, check.condition().unqualified().sql()),
                scratch -> Clause.printed(work.texts(
                                "SELECT pg_get_expr(conbin, conrelid) FROM pg_constraint WHERE conrelid = $1", scratch)
                        .getFirst()));
        work.internally(() -> {
            Optional<Translation> translation =
                    Translation.ofCondition(work, table, declared).filter(it -> !it.hasConstants());
            List<RowRule> before = carriedBy(work, table);
            String physical = translation.map(it -> it.physical().sql()).orElse("true");
            work.runEdited(add
                    + check.with(new Carrier(table, work::spelling).computing(declared, physical))
                            .sql());
            work.changed();
            for (RowRule added : carriedBy(work, table)) {
                if (before.contains(added)) {
                    continue;
                }
                if (proven || check.state() != EncryptedColumn.Check.State.VALID) {
                    new RowValues(table.oid(), declared, false).type(work);
                } else {
                    validate(work, table, added);
                }
            }
        });
    }

    /** Tests the table's rows. The caller has seized it. */
    public static void validate(SchemaWork work, Relation table, RowRule check) {
        Clause condition = Clause.printed(check.sql());
        boolean only = !Lists.any(passedOn(work, table), it -> it.name().equals(check.name()));
        new RowValues(table.oid(), condition, false, only).forEachBatch(work, batch -> {
            if (batch.values().stream().anyMatch(value -> value != null && value.bytes()[0] == 0)) {
                String name = table.name().name();
                throw new SqlException(
                                SqlState.CHECK_VIOLATION,
                                "check constraint \"%s\" of relation \"%s\" is violated by some row"
                                        .formatted(check.name(), name))
                        .with('t', name)
                        .with('n', check.name());
            }
        });
        UnseenValues.refuse(
                work,
                table,
                condition.names().stream()
                        .map(Name::quote)
                        .collect(Collectors.joining(", ", "convert_to(ROW(", ")::text, 'UTF8')")));
    }

    /** The table's checks that only the proxy can test, as the database has them. */
    public static List<RowRule> carriedBy(SchemaWork work, Relation table) {
        return rules(work, table, "");
    }

    private static List<RowRule> rules(SchemaWork work, Relation table, String test) {
        return query(work, table, "SELECT conname, declared, convalidated FROM carried WHERE conrelid = $1" + test)
                .stream()
                .map(row -> new RowRule(
                        row.flag(2) && isTimeless(work, new Clause(row.text(1)))
                                ? RowRule.Kind.CHECK
                                : RowRule.Kind.STANDING_CHECK,
                        row.text(0),
                        row.text(1)))
                .toList();
    }

    /** The valid ones among them that read a column. */
    public static List<RowRule> validOn(SchemaWork work, TableColumn column) {
        List<String> valid = Lists.map(
                query(work, column.table(), "SELECT conname FROM carried WHERE convalidated"), row -> row.text(0));
        return carriedBy(work, column.table()).stream()
                .filter(check -> valid.contains(check.name())
                        && new Clause(check.sql()).names().contains(column.name()))
                .toList();
    }

    /** Those that its children get too. */
    static List<RowRule> passedOn(SchemaWork work, Relation table) {
        return rules(work, table, " AND NOT connoinherit");
    }

    static List<Integer> tables(SchemaWork work) {
        return Lists.map(work.query(TABLES), row -> row.integer(0));
    }

    /** Whether a row that has passed once always will. The text is what PostgreSQL printed in an internal step. */
    static boolean isTimeless(SchemaWork work, Clause condition) {
        return Trees.inventory(condition.tree()).expressions().stream().allMatch(part -> isImmutable(work, part));
    }

    private static boolean isImmutable(SchemaWork work, Expr part) {
        // Few authors declare a function IMMUTABLE, but one that the trusted side has is pure.
        if (part instanceof Expr.Call call
                && call.name().size() > 1
                && work.context().catalog().isPortable(Name.of(call.name()))) {
            return true;
        }
        return part instanceof Expr.Call call
                ? work.context()
                        .catalog()
                        .routine(
                                call.name().size() == 1
                                        ? new Name("pg_catalog", call.function())
                                        : Name.of(call.name()))
                        .filter(routine -> routine.meantBy(call.inputs().size()).volatility() == 'i')
                        .isPresent()
                : !(part instanceof Expr.Keyword);
    }

    private static List<Row> query(SchemaWork work, Relation table, String sql) {
        return work.query(SchemaWork.TREE + CARRIED + sql, SchemaWork.oid(table.oid()), Carrier.LEFT_TO_PROXY);
    }
}
