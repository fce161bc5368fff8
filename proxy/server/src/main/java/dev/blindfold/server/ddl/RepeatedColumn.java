package dev.blindfold.server.ddl;

import dev.blindfold.server.table.Collations;
import dev.blindfold.server.table.ColumnRules;
import dev.blindfold.server.table.Dependents;
import dev.blindfold.server.table.Mentions;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.ddl.ColumnDefinition;
import dev.blindfold.sql.ddl.Constraint;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A child's own definition of an encrypted column that it also inherits, as a backup has after ALTER TABLE INHERIT. */
record RepeatedColumn(SchemaWork work, TableColumn parent, ColumnDefinition definition) {
    /** The definition for the database. */
    static ColumnDefinition in(SchemaWork work, Mentions parents, ColumnDefinition definition) {
        return parents.encrypted().stream()
                .flatMap(parent -> TableColumn.encryptedIn(parent).stream())
                .filter(column -> column.name().equals(definition.name()))
                .findFirst()
                .map(column -> new RepeatedColumn(work, column, definition).ofCell())
                .orElse(definition);
    }

    /** A definition of the parent's cell, once it is known to say the same as the parent's. */
    private ColumnDefinition ofCell() {
        if (definition.type().isEmpty()) {
            // A partition's list has no types.
            List<Constraint> kept = new ArrayList<>();
            for (Constraint constraint : definition.constraints()) {
                if (constraint instanceof Constraint.Default it) {
                    requireSameDefault(it.value());
                } else {
                    kept.add(constraint);
                }
            }
            return definition.with("", kept);
        }
        if (definition.setsStorage()) {
            throw SqlException.refusal(
                    "a child cannot declare encrypted column " + parent + " with STORAGE",
                    "Use ALTER TABLE ... SET STORAGE afterwards.");
        }
        SqlType type = work.context().catalog().type(definition.type()).orElseThrow(this::differs);
        if (!type.equals(parent.entry().type())) {
            throw new SqlException(SqlState.DATATYPE_MISMATCH, "column \"" + parent.name() + "\" has a type conflict");
        }
        Name collation = null;
        List<Constraint> kept = new ArrayList<>();
        for (Constraint constraint : definition.constraints()) {
            switch (constraint) {
                case Constraint.Collate it -> collation = Collations.named(work, it.collation());
                case Constraint.Default it -> requireSameDefault(it.value());
                case Constraint.Generated _, Constraint.Identity _ ->
                    throw Dependents.refusal("a generated column", parent.toString());
                default -> kept.add(constraint);
            }
        }
        if (!Collations.of(work, type, collation).equals(parent.entry().key().collation())) {
            throw new SqlException("42P21", "column \"" + parent.name() + "\" has a collation conflict");
        }
        return definition.with("blindfold." + parent.entry().domain(), kept);
    }

    private void requireSameDefault(Clause value) {
        String subcommand = "ALTER " + parent.quoted() + " SET DEFAULT " + value.sql();
        if (!Objects.equals(
                ColumnRules.madeBy(work, parent, parent.entry().type(), subcommand)
                        .defaultSql(),
                parent.entry().defaultSql())) {
            throw differs();
        }
    }

    private SqlException differs() {
        return SqlException.refusal(
                "a child cannot give encrypted column " + parent + " another type or default",
                "Leave the column out: the child inherits it.");
    }
}
