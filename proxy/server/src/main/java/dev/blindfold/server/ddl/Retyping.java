package dev.blindfold.server.ddl;

import dev.blindfold.server.relabel.Labelling;
import dev.blindfold.server.table.AlterColumn;
import dev.blindfold.server.table.Checks;
import dev.blindfold.server.table.Collations;
import dev.blindfold.server.table.ColumnRules;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.server.view.SavedView;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.values.Collation;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** ALTER COLUMN TYPE on an encrypted column. The proxy casts the values, so USING can be no more than a cast. */
record Retyping(SchemaWork work, AlterColumn altered, SqlText text, SqlText.Span subcommand) {
    void run(Node definition) {
        TableColumn column = altered.seize();
        EncryptedColumn entry = column.entry();
        Node using = definition.optionalChild("raw_default");
        Node collate = definition.optionalChild("collClause");
        int typeEnd = collate != null
                ? collate.location()
                : text.find(subcommand, "using").stream()
                        .mapToInt(SqlText.Span::start)
                        .findFirst()
                        .orElse(subcommand.end());
        SqlType type = typeAt(definition.child("typeName").location(), typeEnd);
        Values.Coercion coercion = using == null ? Values.Coercion.ASSIGNMENT : coercionOf(using, type, column);
        Name collationName = collate == null ? null : Collations.named(work, collate);
        Collation collation = Collations.of(work, type, collationName);
        if (!SavedView.reading(work, column).isEmpty()) {
            throw new SqlException(
                    SqlState.FEATURE_NOT_SUPPORTED, "cannot alter type of a column used by a view or rule");
        }
        if (type.equals(entry.declaredType()) && collation.equals(entry.key().collation())) {
            Collations.declare(work, entry, collationName);
            return;
        }
        work.requireAccess(entry);
        requireCast(entry.type(), type, coercion, column);
        ColumnRules rules = respell(column, type);
        new Labelling(work).retype(column, type, collation, coercion);
        TableColumn now = TableColumn.of(work, column.id());
        work.editor().updateColumn(rules.applyTo(now.entry()));
        Collations.declare(work, now.entry(), collationName);
        Checks.validate(work, now, rules.checks());
    }

    /** The rules must still make sense for the new type, and PostgreSQL is the judge of that. */
    private ColumnRules respell(TableColumn column, SqlType type) {
        StringJoiner subcommands = new StringJoiner(", ");
        if (column.entry().defaultSql() != null) {
            subcommands.add("ALTER " + column.quoted() + " SET DEFAULT "
                    + column.entry().defaultSql());
        }
        Map<String, @Nullable String> comments = new HashMap<>();
        for (EncryptedColumn.Check check : column.entry().checks()) {
            subcommands.add(ColumnRules.adding(check, column));
            comments.put(check.name(), check.comment());
        }
        return subcommands.length() == 0 || !work.context().catalog().isPortable(type)
                ? ColumnRules.of(column.entry())
                : work.internally(() -> ColumnRules.madeBy(work, column, type, subcommands.toString()))
                        .withChecks(check -> check.withComment(comments.get(check.name())));
    }

    /** Asks with no value, so that an empty table gets the same error as a full one. */
    private void requireCast(SqlType from, SqlType to, Values.Coercion coercion, TableColumn column) {
        if (work.context().catalog().isPortable(to)) {
            String using =
                    coercion == Values.Coercion.EXPLICIT ? " USING " + column.quoted() + "::" + work.spelling(to) : "";
            ColumnRules.madeBy(work, column, from, "ALTER " + column.quoted() + " TYPE " + work.spelling(to) + using);
        }
    }

    private Values.Coercion coercionOf(Node using, SqlType type, TableColumn column) {
        Node source = using.is("TypeCast") ? using.child("arg") : using;
        if (source.is("ColumnRef") && source.names("fields").equals(List.of(column.name()))) {
            if (!using.is("TypeCast")) {
                return Values.Coercion.ASSIGNMENT;
            }
            int start = using.child("typeName").location();
            if (typeAt(start, text.closing(start, subcommand.end())).equals(type)) {
                return Values.Coercion.EXPLICIT;
            }
        }
        throw SqlException.refusal(
                "USING cannot compute encrypted column " + column + " with anything but a cast to its new type",
                "Add a column, label it, fill it with UPDATE, and drop the old one.");
    }

    private SqlType typeAt(int start, int end) {
        String spelling = text.text(text.between(start, end));
        SqlType type = work.context()
                .catalog()
                .type(spelling)
                .orElseThrow(
                        () -> new SqlException(SqlState.UNDEFINED_OBJECT, "type \"" + spelling + "\" does not exist"));
        String isDomain =
                "SELECT FROM pg_catalog.pg_type WHERE oid OPERATOR(pg_catalog.=) $1::pg_catalog.regtype::pg_catalog.oid"
                        + " AND typtype OPERATOR(pg_catalog.=) 'd'";
        if (!work.context().database().query(isDomain, spelling).isEmpty()) {
            throw SqlException.refusal(
                    "cannot change encrypted column " + altered.column() + " to a domain",
                    "Remove its label, change its type, and label it again.");
        }
        return type;
    }
}
