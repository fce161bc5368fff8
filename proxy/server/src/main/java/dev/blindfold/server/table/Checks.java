package dev.blindfold.server.table;

import dev.blindfold.server.execute.CellWriter;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Constraint;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.secrecy.Clock;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Datum;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A CHECK constraint on one encrypted column's value, which is tested where a value is encrypted and exists only in the
 * proxy's catalog. Any other check is one of the {@link RowChecks}.
 */
public record Checks(AlterColumn altered, EncryptedColumn.Check check) {
    public static Optional<Checks> named(SchemaWork work, Relation table, String name, boolean only) {
        return TableColumn.encryptedIn(table).stream()
                .flatMap(column -> column.entry().checks().stream()
                        .filter(check -> check.name().equals(name))
                        .map(check -> new Checks(new AlterColumn(work, column, only), check)))
                .findFirst();
    }

    /** The database knows the other constraints' names. */
    public static void requireFreeName(Relation table, String name) {
        if (CheckNames.in(table).contains(name)) {
            throw CheckNames.duplicate(table.name().name(), name);
        }
    }

    /** Adds a check that reads no other column, and returns false if it has to be tested on the whole row after all. */
    public static boolean add(AlterColumn altered, Constraint.Check check) {
        SchemaWork work = altered.work();
        TableColumn column = altered.seize();
        work.requireAccess(column.entry());
        String name = check.name().isEmpty()
                ? ObjectNames.choose(
                        column.table().name().name(),
                        column.name(),
                        "check",
                        taken -> CheckNames.isUsed(work, column.table(), taken))
                : CheckNames.requireUnused(work, column.table(), check.name());
        String subcommand = ColumnRules.adding(
                new EncryptedColumn.Check(name, check.condition().sql(), check.state(), null), column);
        List<EncryptedColumn.Check> added = check.inheritable()
                ? ColumnRules.madeBy(work, column, column.entry().type(), subcommand)
                        .checks()
                : List.of();
        validate(work, column, added);
        store(work, column, Stream.concat(column.entry().checks().stream(), added.stream()));
        return !added.isEmpty();
    }

    /**
     * Whether a check, as PostgreSQL printed it, can be tested on a value alone. PostgreSQL tests it again whenever any
     * column of the row is updated, which comes to the same if a value that passed once always will.
     */
    static boolean suitsValue(SchemaWork work, TableColumn column, String check) {
        Expr parsed = ExpressionBuilder.parse(check);
        return isKnown(work, Collations.of(work, column))
                && Clock.staysTrue(parsed)
                && Trees.inventory(parsed).expressions().stream()
                        .allMatch(part -> Clock.isReading(part) || isPure(work, part));
    }

    private static boolean isPure(SchemaWork work, Expr part) {
        Effects effects = new Effects(work.context().catalog());
        return switch (part) {
            case Expr.Keyword _ -> false;
            case Expr.Cast it -> !it.type().names().getLast().matches("reg.*|aclitem");
            case Expr.Call it -> {
                // The name was printed for a search path that is not the client's, with a schema if it is a user's.
                Expr.Call call = it.name().size() == 1 ? it.withName(List.of("pg_catalog", it.function())) : it;
                yield !effects.needsDatabase(call) && !effects.isVolatile(Trees.inventory(call));
            }
            default -> true;
        };
    }

    private static boolean isKnown(SchemaWork work, Collation collation) {
        return collation.equals(Collation.C)
                || collation.equals(work.context().catalog().defaultCollation());
    }

    /** The name is the table's, and then the constraint's. */
    public static Optional<Checks> named(SchemaWork work, List<String> name) {
        return name.size() < 2
                ? Optional.empty()
                : work.context()
                        .catalog()
                        .relation(Name.of(name.subList(0, name.size() - 1)))
                        .flatMap(table -> named(work, table, name.getLast(), false));
    }

    static void requireKnownCollation(SchemaWork work, TableColumn column) {
        if (!column.entry().checks().isEmpty() && !isKnown(work, Collations.of(work, column))) {
            throw SqlException.refusal(
                    "the proxy cannot evaluate check %s under the collation of encrypted column %s"
                            .formatted(column.entry().checks().getFirst().name(), column),
                    "Drop the check, change the collation, and add the check again.");
        }
    }

    /** Tests the rows that the table has. */
    public static void validate(SchemaWork work, TableColumn column, List<EncryptedColumn.Check> checks) {
        if (checks.isEmpty() && column.entry().userDomain() == null) {
            return;
        }
        ColumnReader reader = new ColumnReader(work, column);
        CellWriter writer = new CellWriter(work.context(), new ColumnRules(null, checks).applyTo(column.entry()));
        reader.forEachBatch(batch -> test(writer, column, batch.values()));
        if (reader.hasNull()) {
            test(writer, column, Collections.singletonList(null));
        }
        reader.requireAllSeen();
    }

    public void validate() {
        if (check.state() == EncryptedColumn.Check.State.NOT_ENFORCED) {
            throw new SqlException(
                    SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, "cannot validate NOT ENFORCED constraint");
        }
        altered.work().requireAccess(altered.column().entry());
        TableColumn column = altered.seize();
        validate(altered.work(), column, List.of(check));
        replace(column, check.validated());
    }

    /** An empty comment is none. */
    public void comment(String text) {
        replace(altered.seize(), check.withComment(text.isEmpty() ? null : text));
    }

    public void drop() {
        TableColumn column = altered.seize();
        store(altered.work(), column, othersOf(column));
    }

    public void rename(String name) {
        TableColumn column = altered.seize();
        CheckNames.requireUnused(altered.work(), column.table(), name);
        replace(column, new EncryptedColumn.Check(name, check.expression(), check.state(), check.comment()));
    }

    private void replace(TableColumn column, EncryptedColumn.Check successor) {
        store(altered.work(), column, Stream.concat(othersOf(column), Stream.of(successor)));
    }

    private Stream<EncryptedColumn.Check> othersOf(TableColumn column) {
        return column.entry().checks().stream().filter(other -> !other.name().equals(check.name()));
    }

    private static void test(CellWriter writer, TableColumn column, List<@Nullable Datum> values) {
        try {
            writer.check(values);
        } catch (SqlException e) {
            throw e.state().equals(SqlState.CHECK_VIOLATION)
                    ? e.with(
                            SqlException.MESSAGE,
                            "check constraint \"%s\" of relation \"%s\" is violated by some row"
                                    .formatted(
                                            e.fields().get('n'),
                                            column.table().name().name()))
                    : e;
        }
    }

    private static void store(SchemaWork work, TableColumn column, Stream<EncryptedColumn.Check> checks) {
        work.editor()
                .updateColumn(new ColumnRules(column.entry().defaultSql(), checks.toList()).applyTo(column.entry()));
    }
}
