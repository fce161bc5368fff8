package dev.blindfold.server.ddl;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.relabel.Labelling;
import dev.blindfold.server.table.AlterColumn;
import dev.blindfold.server.table.BoundColumns;
import dev.blindfold.server.table.Checks;
import dev.blindfold.server.table.Collations;
import dev.blindfold.server.table.ColumnRules;
import dev.blindfold.server.table.ColumnTypes;
import dev.blindfold.server.table.RowChecks;
import dev.blindfold.server.table.RowRules;
import dev.blindfold.server.table.RowValues;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.server.view.SavedView;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.ddl.TableAlteration;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * ALTER COLUMN TYPE in a table with encrypted columns. The proxy computes and encrypts an encrypted column's new values.
 *
 * @param replaced the columns whose values the statement has replaced already
 */
record Retyping(SchemaWork work, AlterColumn altered, TableAlteration.SetType action, Set<String> replaced) {
    void run(Runnable asWritten) {
        TableColumn column = altered.column();
        if (!RowRules.generatedFrom(work, column).isEmpty()) {
            throw new SqlException(
                    SqlState.FEATURE_NOT_SUPPORTED, "cannot alter type of a column used by a generated column");
        }
        Clause using = action.using();
        if (column.table().identifiedBy(column.name()).isPresent()
                && !keepsValues(column.column().type())) {
            BoundColumns.refuseChange(column);
        }
        for (String input : using == null ? Set.<String>of() : using.names()) {
            if (replaced.contains(input)) {
                throw SqlException.refusal(
                        "USING cannot read column %s.%s, which the same statement retypes"
                                .formatted(column.table().name().name(), input),
                        "Retype the columns in statements of their own.");
            }
        }
        if (column.encrypted() != null) {
            retypeEncrypted(altered.seize());
        } else if (using == null || using.isBlind(column.table())) {
            asWritten.run();
            work.changed();
            for (RowRule check : RowChecks.validOn(work, TableColumn.of(work, column.id()))) {
                RowChecks.validate(work, work.relation(column.table().oid()), check);
            }
        } else {
            throw SqlException.refusal(
                    "USING cannot fill plain column %s from encrypted column %s"
                            .formatted(
                                    column,
                                    requireNonNull(using.secretsIn(column.table())
                                                    .getFirst()
                                                    .encrypted())
                                            .name()),
                    "Label " + column + " first.");
        }
    }

    private void retypeEncrypted(TableColumn column) {
        EncryptedColumn entry = column.entry();
        SqlType declared = type();
        EncryptedColumn.UserDomain domain = ColumnTypes.domain(work, column, declared);
        // A query's output is described with the type under its domain.
        SqlType type = domain == null
                ? declared
                : work.context()
                        .catalog()
                        .outputs("SELECT NULL::" + action.type())
                        .getFirst()
                        .type();
        Clause using = action.using();
        Expr source = using == null ? null : using.tree();
        boolean casts = source instanceof Expr.Cast cast
                && work.context()
                        .catalog()
                        .type(Printer.print(cast.type()))
                        .filter(declared::equals)
                        .isPresent()
                && isOwnValue(cast.value());
        Values.Coercion coercion = casts ? Values.Coercion.EXPLICIT : Values.Coercion.ASSIGNMENT;
        RowValues values = using == null || casts || isOwnValue(source) ? null : computed(column, using, type);
        Name collationName = Lists.ifPresent(action.collation(), name -> Collations.named(work, name));
        Collation collation = Collations.of(work, type, collationName);
        if (!SavedView.reading(work, column).isEmpty()) {
            throw new SqlException(
                    SqlState.FEATURE_NOT_SUPPORTED, "cannot alter type of a column used by a view or rule");
        }
        if (values == null
                && type.equals(entry.type())
                && Objects.equals(domain, entry.userDomain())
                && collation.equals(entry.key().collation())) {
            Collations.declare(work, entry, collationName);
            return;
        }
        work.requireAccess(entry);
        if (values == null) {
            requireCast(entry.type(), type, coercion, column);
        }
        ColumnRules rules = respell(column, type);
        new Labelling(work).retype(column, type, collation, domain, coercion, values);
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

    private boolean keepsValues(SqlType from) {
        SqlType to = type();
        Expr source = Lists.ifPresent(action.using(), Clause::tree);
        return Family.of(from) == Family.of(to)
                && BuiltinTypes.alwaysFits(from, to)
                && (source == null
                        || isOwnValue(source)
                        || (source instanceof Expr.Cast cast
                                && isOwnValue(cast.value())
                                && work.context()
                                        .catalog()
                                        .type(Printer.print(cast.type()))
                                        .filter(to::equals)
                                        .isPresent()));
    }

    private boolean isOwnValue(@Nullable Expr expr) {
        return expr instanceof Expr.Column it && it.name().equals(action.column());
    }

    /** The expression never goes to the database as written, because its constants meet encrypted values. */
    private RowValues computed(TableColumn column, Clause using, SqlType type) {
        Effects effects = new Effects(work.context().catalog());
        Trees.Inventory parts = Trees.inventory(using.tree());
        for (Expr part : parts.expressions()) {
            if (effects.isAggregate(part)) {
                throw new SqlException(
                        SqlState.GROUPING_ERROR, "aggregate functions are not allowed in transform expressions");
            }
            if (part instanceof Expr.Call call && call.over() != null) {
                throw new SqlException(
                        SqlState.WINDOWING_ERROR, "window functions are not allowed in transform expressions");
            }
            if (part instanceof Expr.Subquery || effects.spansRows(part)) {
                throw new SqlException(
                        SqlState.FEATURE_NOT_SUPPORTED,
                        "cannot use a subquery or a set-returning function in a transform expression");
            }
        }
        RowValues values = new RowValues(column.table().oid(), using, true);
        if (!using.names().isEmpty()) {
            if (effects.isVolatile(parts) && using.secretsIn(column.table()).isEmpty()) {
                throw SqlException.refusal(
                        "the database cannot draw the new values of encrypted column " + column,
                        "Retype the column, and then fill it with UPDATE.");
            }
            work.context().values().requireCast(values.type(work), type, Values.Coercion.ASSIGNMENT);
        }
        return values;
    }

    private SqlType type() {
        return work.context()
                .catalog()
                .type(action.type())
                .orElseThrow(() ->
                        new SqlException(SqlState.UNDEFINED_OBJECT, "type \"" + action.type() + "\" does not exist"));
    }
}
