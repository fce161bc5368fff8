package dev.blindfold.server.ddl;

import dev.blindfold.server.table.Collations;
import dev.blindfold.server.table.ColumnRules;
import dev.blindfold.server.table.Dependents;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A child's own definition of an encrypted column that it also inherits, as a backup has after ALTER TABLE INHERIT.
 *
 * @param element where the definition stands in the text
 */
record RepeatedColumn(SchemaWork work, TableColumn parent, Node definition, SqlText text, SqlText.Span element) {
    /** Makes it a definition of the parent's cell, once it is known to say the same as the parent's. */
    void rewrite() {
        if (definition.has("storage_name")) {
            throw SqlException.refusal(
                    "a child cannot declare encrypted column " + parent + " with STORAGE",
                    "Use ALTER TABLE ... SET STORAGE afterwards.");
        }
        SqlText.Span type = clauseAt(definition.child("typeName").location());
        for (SqlText.Span word : text.find(type, "compression")) {
            type = text.between(type.start(), word.start());
        }
        requireSameType(text.text(type));
        Node collate = definition.optionalChild("collClause");
        requireSameCollation(collate);
        text.replace(type, "blindfold." + parent.entry().domain());
        if (collate != null) {
            text.replace(clauseAt(collate.location()), "");
        }
        for (Node constraint : definition.children("constraints")) {
            switch (constraint.text("contype")) {
                case "CONSTR_DEFAULT" -> cutDefault(clauseAt(constraint.location()));
                case "CONSTR_GENERATED", "CONSTR_IDENTITY" ->
                    throw Dependents.refusal("a generated column", parent.toString());
                default -> {}
            }
        }
    }

    private void requireSameType(String spelling) {
        SqlType type = work.context().catalog().type(spelling).orElseThrow(this::differs);
        if (!type.equals(parent.entry().type())) {
            throw new SqlException(SqlState.DATATYPE_MISMATCH, "column \"" + parent.name() + "\" has a type conflict");
        }
    }

    private void requireSameCollation(@Nullable Node clause) {
        Name name = clause == null ? null : Collations.named(work, clause);
        if (!Collations.of(work, parent.entry().type(), name)
                .equals(parent.entry().key().collation())) {
            throw new SqlException("42P21", "column \"" + parent.name() + "\" has a collation conflict");
        }
    }

    private void cutDefault(SqlText.Span clause) {
        SqlText.Span value =
                text.between(text.find(clause, "default").getFirst().start(), clause.end());
        String subcommand = "ALTER " + parent.quoted() + " SET " + text.text(value);
        if (!Objects.equals(
                ColumnRules.madeBy(work, parent, parent.entry().type(), subcommand)
                        .defaultSql(),
                parent.entry().defaultSql())) {
            throw differs();
        }
        text.replace(clause, "");
    }

    /** From a location to the next constraint or COLLATE. */
    private SqlText.Span clauseAt(int start) {
        int end = Stream.concat(definition.children("constraints").stream(), definition.children("collClause").stream())
                .mapToInt(Node::location)
                .filter(location -> location > start)
                .min()
                .orElse(element.end());
        return text.between(start, end);
    }

    private SqlException differs() {
        return SqlException.refusal(
                "a child cannot give encrypted column " + parent + " another type or default",
                "Leave the column out: the child inherits it.");
    }
}
