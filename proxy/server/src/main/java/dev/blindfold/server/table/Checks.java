package dev.blindfold.server.table;

import dev.blindfold.server.execute.CellWriter;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Datum;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A CHECK constraint on one encrypted column, which exists only in the proxy's catalog. */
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

    public static void add(AlterColumn altered, Node constraint, String expression) {
        SchemaWork work = altered.work();
        TableColumn column = altered.seize();
        work.requireAccess(column.entry());
        String name = constraint.has("conname")
                ? CheckNames.requireUnused(work, column.table(), constraint.text("conname"))
                : ObjectNames.choose(
                        column.table().name().name(),
                        column.name(),
                        "check",
                        taken -> CheckNames.isUsed(work, column.table(), taken));
        if (constraint.flag("is_no_inherit")) {
            throw cannotBe("NO INHERIT", name, column);
        }
        EncryptedColumn.Check.State state = !constraint.flag("is_enforced")
                ? EncryptedColumn.Check.State.NOT_ENFORCED
                : constraint.flag("skip_validation")
                        ? EncryptedColumn.Check.State.NOT_VALID
                        : EncryptedColumn.Check.State.VALID;
        String subcommand = ColumnRules.adding(new EncryptedColumn.Check(name, expression, state, null), column);
        List<EncryptedColumn.Check> added = ColumnRules.madeBy(
                        work, column, column.entry().type(), subcommand)
                .checks();
        if (constraint.flag("skip_validation")) {
            UnvalidatedChecks.requireToHold(name, column, () -> validate(work, column, added));
        } else {
            validate(work, column, added);
        }
        store(work, column, Stream.concat(column.entry().checks().stream(), added.stream()));
    }

    static SqlException cannotBe(String option, String name, TableColumn column) {
        return SqlException.refusal(
                "check %s of encrypted column %s cannot be %s".formatted(name, column, option),
                "Drop the check, or add it without " + option + ".");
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
        Collation collation = column.entry().key().collation();
        if (!column.entry().checks().isEmpty()
                && !collation.equals(Collation.C)
                && !collation.equals(work.context().catalog().defaultCollation())) {
            throw SqlException.refusal(
                    "the proxy cannot evaluate check %s under the collation of encrypted column %s"
                            .formatted(column.entry().checks().getFirst().name(), column),
                    "Give the column the default collation or \"C\".");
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
