package dev.blindfold.sql.bind;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * {@code json_populate_recordset(NULL::t, json)} and its kin in FROM, where {@code t} is an encrypted table. The row type
 * has cells, so the call becomes one of {@code json_to_recordset} with the declared columns.
 */
final class PopulatedRows {
    static final Pattern FUNCTIONS = Pattern.compile("(pg_catalog\\.)?jsonb?_populate_record(set)?");

    private PopulatedRows() {}

    /** For a bound call whose result's fields are needed. The trusted side has a table's row only as a record with no type. */
    static void refuseOverRow(Expr expr, Map<String, Relation> tables) {
        if (expr instanceof Expr.Call call
                && FUNCTIONS.matcher(String.join(".", call.name())).matches()
                && !call.arguments().isEmpty()
                && Expr.Form.parts(Syntax.COALESCE, call.arguments().getFirst()).getFirst() instanceof Expr.Star row) {
            Relation table = tables.get(row.qualifier().getFirst());
            if (table != null && table.isEncrypted()) {
                throw SqlException.refusal(
                        "%s() cannot fill in a row of encrypted table %s here"
                                .formatted(call.name().getLast(), table.name().name()),
                        "Take each field from the document, or assign the result to a row variable in PL/pgSQL.");
            }
        }
    }

    /** Empty for any other item. */
    static Optional<From.Functions> spelledOut(From.Functions item, Catalog catalog) {
        if (item.calls().size() != 1
                || item.ordinality()
                || !item.definitions().isEmpty()
                || !(item.calls().getFirst() instanceof Expr.Call call)
                || !FUNCTIONS.matcher(String.join(".", call.name())).matches()
                || call.arguments().size() != 2
                || !(call.arguments().getFirst() instanceof Expr.Cast base)
                || !base.value().equals(Expr.Literal.NULL)
                || base.type().array()) {
            return Optional.empty();
        }
        From.Alias alias =
                item.alias() != null ? item.alias() : From.Alias.of(call.name().getLast());
        return catalog.relation(Name.of(base.type().names()))
                .filter(table -> table.isEncrypted() && alias.columns().isEmpty())
                .map(table -> new From.Functions(
                        List.of(Expr.Call.of(
                                "pg_catalog",
                                call.name().getLast().replace("populate", "to"),
                                call.arguments().getLast())),
                        false,
                        alias,
                        Lists.map(
                                table.columns(),
                                column ->
                                        new From.Definition(0, column.name(), Typing.nameOf(column.type(), catalog)))));
    }
}
