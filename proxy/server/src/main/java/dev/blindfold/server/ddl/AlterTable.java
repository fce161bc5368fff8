package dev.blindfold.server.ddl;

import dev.blindfold.server.relabel.GeneratedColumn;
import dev.blindfold.server.table.AlterColumn;
import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.BoundColumns;
import dev.blindfold.server.table.CheckNames;
import dev.blindfold.server.table.Checks;
import dev.blindfold.server.table.ColumnStorage;
import dev.blindfold.server.table.Mentions;
import dev.blindfold.server.table.PlainParents;
import dev.blindfold.server.table.RowChecks;
import dev.blindfold.server.table.RowRules;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.Scratch;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.ddl.ColumnDefinition;
import dev.blindfold.sql.ddl.Constraint;
import dev.blindfold.sql.ddl.TableAlteration;
import dev.blindfold.sql.ddl.TableAlteration.Link;
import dev.blindfold.sql.ddl.TableAlteration.Step;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** ALTER TABLE that involves an encrypted relation. Its steps run one by one, in PostgreSQL's order. */
final class AlterTable {
    private final SchemaWork work;
    private final ParsedStatement statement;
    private final TableAlteration alteration;
    private final List<Constraint.Reference> keys = new ArrayList<>();

    /** The columns whose values earlier steps have replaced. */
    private final Set<String> replaced = new HashSet<>();

    AlterTable(SchemaWork work, ParsedStatement statement, TableAlteration alteration) {
        this.work = work;
        this.statement = statement;
        this.alteration = alteration;
    }

    String run(Mentions mentions) {
        boolean concurrent =
                alteration.actions().stream().anyMatch(action -> action instanceof Link link && link.concurrent());
        Optional<Relation> found = work.find(alteration.table());
        if (found.isEmpty() || (mentions.encrypted().isEmpty() && !addsAboveSecrets(found.get()))) {
            return concurrent ? SchemaWork.forward(statement, work.context()::runAlone) : work.forward(statement);
        }
        if (concurrent) {
            throw SqlException.refusal(
                    "a partition with encrypted columns cannot be detached concurrently", "Leave CONCURRENTLY out.");
        }
        if (alteration.actions().stream().allMatch(TableAlteration.Blind.class::isInstance)) {
            return work.forward(statement);
        }
        mentions.encrypted().forEach(relation -> RowRules.requireRecorded(work, relation));
        int table = found.get().oid();
        Comparator<Step> order = Comparator.comparingInt(this::pass).thenComparing(step -> pass(step) != step.pass());
        alteration.steps().stream().sorted(order).forEachOrdered(step -> {
            run(step, work.relation(table));
            work.changed();
        });
        keys.forEach(key -> DeclaredKey.add(work, table, alteration.head(), key));
        Audit.settle(work, table);
        return alteration.tag();
    }

    private boolean addsAboveSecrets(Relation table) {
        return alteration.actions().stream().anyMatch(TableAlteration.AddColumn.class::isInstance)
                && !PlainParents.labelledUnder(work, table).isEmpty();
    }

    /** A USING may read a column that the statement drops, so that one goes at the end of the retyping. */
    private int pass(Step step) {
        return alteration.steps().stream()
                .filter(other -> step.action() instanceof TableAlteration.DropColumn drop
                        && other.action() instanceof TableAlteration.SetType type
                        && !type.column().equals(drop.column())
                        && type.using() != null
                        && type.using().names().contains(drop.column()))
                .findFirst()
                .orElse(step)
                .pass();
    }

    private void run(Step step, Relation table) {
        Runnable asWritten = () -> run(step.sql());
        switch (step.action()) {
            case TableAlteration.Blind _ -> asWritten.run();
            case TableAlteration.Unknown _ -> throw unknown(table);
            case TableAlteration.AddColumn it -> add(it, table, asWritten);
            case TableAlteration.OnColumn it ->
                table.column(it.column())
                        .ifPresentOrElse(column -> alter(new TableColumn(table, column), it, step.sql()), asWritten);
            case TableAlteration.AddConstraint(Constraint.Reference key) -> {
                Checks.requireFreeName(table, key.name());
                keys.add(key);
            }
            case TableAlteration.AddConstraint it ->
                LaterClauses.add(work, table, alteration.only(), it.constraint(), asWritten);
            case TableAlteration.DropConstraint it ->
                Checks.named(work, table, it.name(), alteration.only()).ifPresentOrElse(Checks::drop, asWritten);
            case TableAlteration.ValidateConstraint it ->
                Checks.named(work, table, it.name(), false)
                        .ifPresentOrElse(Checks::validate, () -> validate(table, it.name(), asWritten));
            case Link it -> link(it, asWritten);
        }
    }

    private void add(TableAlteration.AddColumn add, Relation table, Runnable asWritten) {
        ColumnDefinition column = add.column();
        if (table.column(column.name()).isPresent()) {
            asWritten.run();
            return;
        }
        Inheritance.refuseMerging(work, table, column.name());
        LaterClauses later = new LaterClauses(work, List.of(table));
        ColumnDefinition first = later.without(column);
        CheckNames.avoiding(work, table, first.constraints(), () -> run(add.sql(first)));
        work.changed();
        later.addTo(table.oid());
        keys.addAll(later.keys());
    }

    private void alter(TableColumn column, TableAlteration.OnColumn action, String sql) {
        AlterColumn altered = new AlterColumn(work, column, alteration.only());
        boolean plain = column.encrypted() == null;
        boolean generated =
                column.table().isTable() && RowRules.generating(work, column).isPresent();
        switch (action) {
            case TableAlteration.DropColumn it -> drop(altered, it.cascade(), sql);
            case TableAlteration.SetDefault _
            when generated ->
                throw new SqlException(SqlState.SYNTAX_ERROR, describe(column) + " is a generated column");
            case TableAlteration.SetDefault _ when !plain -> altered.setDefault(sql);
            case TableAlteration.SetType it
            when generated && it.using() != null ->
                throw new SqlException("42611", "cannot specify USING when altering type of generated column");
            case TableAlteration.SetType it -> {
                new Retyping(work, altered, it, replaced).run(() -> run(sql));
                replaced.add(column.name());
            }
            case TableAlteration.SetStorage _ when !plain -> run(ColumnStorage.translate(work, column, sql));
            case TableAlteration.SetCompression _
            when !plain -> {
                // Any cell can be compressed, but not any type.
                Scratch.altered(work, column, column.entry().type(), sql, _ -> true);
                run(sql);
            }
            case TableAlteration.SetExpression it
            when generated -> GeneratedColumn.define(work, column.id(), it.value());
            case TableAlteration.SetExpression it -> setExpression(column, it.value());
            case TableAlteration.DropExpression _
            when generated
                    && alteration.only()
                    && work.tree(column.table().oid()).size() > 1 ->
                throw new SqlException(
                        SqlState.FEATURE_NOT_SUPPORTED,
                        "ALTER TABLE / DROP EXPRESSION must be applied to child tables too");
            case TableAlteration.DropExpression _ when generated -> RowRules.generate(work, column, null);
            case TableAlteration.SetIdentity _ when generated || !plain -> throw unknown(column.table());
            default -> run(sql);
        }
    }

    private void drop(AlterColumn altered, boolean cascade, String sql) {
        TableColumn column = altered.column();
        BoundColumns.refuseChange(column);
        for (String dependent : RowRules.generatedFrom(work, column)) {
            if (!cascade) {
                throw new SqlException(
                                SqlState.DEPENDENT_OBJECTS_STILL_EXIST,
                                "cannot drop column %s of table %s because other objects depend on it"
                                        .formatted(
                                                column.name(),
                                                column.table().name().name()))
                        .with(SqlException.DETAIL, "Generated column " + dependent + " reads it.");
            }
            drop(
                    new AlterColumn(
                            work, TableColumn.of(work.relation(column.table().oid()), dependent), alteration.only()),
                    true,
                    "DROP " + Name.quote(dependent) + " CASCADE");
            work.changed();
        }
        RowRules.generate(work, TableColumn.of(work, column.id()), null);
        if (column.encrypted() == null) {
            run(sql);
        } else {
            altered.drop(alteration.head(), cascade);
        }
    }

    /** For a column that the proxy does not compute. */
    private void setExpression(TableColumn column, Clause value) {
        if (column.encrypted() != null) {
            throw new SqlException(
                    SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, describe(column) + " is not a generated column");
        }
        String alter = "ALTER " + column.quoted();
        GeneratedColumn.forDatabase(work, column.table(), value)
                .ifPresentOrElse(physical -> run(alter + " SET EXPRESSION AS (" + physical.sql() + ")"), () -> {
                    run(alter + " DROP EXPRESSION");
                    GeneratedColumn.define(work, column.id(), value);
                });
    }

    private void validate(Relation table, String name, Runnable asWritten) {
        for (RowRule check : RowChecks.carriedBy(work, table)) {
            if (check.name().equals(name)) {
                work.seize(table.oid());
                RowChecks.validate(work, table, check);
            }
        }
        asWritten.run();
    }

    /** The database reports a table that does not exist. */
    private void link(Link link, Runnable asWritten) {
        Optional<Relation> parent = work.find(link.parent());
        Optional<Relation> child = work.find(link.child());
        if (parent.isEmpty() || child.isEmpty()) {
            asWritten.run();
        } else if (link.joins()) {
            Inheritance.join(work, parent.get(), child.get(), asWritten);
        } else {
            Inheritance.leave(work, parent.get(), child.get(), asWritten);
        }
    }

    private void run(String step) {
        work.runEdited(alteration.head() + " " + step);
    }

    private static String describe(TableColumn column) {
        return "column \"%s\" of relation \"%s\""
                .formatted(column.name(), column.table().name().name());
    }

    private static SqlException unknown(Relation table) {
        return SqlException.refusal(
                "this form of ALTER cannot be used on " + table.name().name() + ", which has encrypted columns",
                "Remove the labels first.");
    }
}
