package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.parse.Node;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * An expression that is nothing but a row with some fields replaced from JSON or an hstore, or all from ROW(...).
 * The row's fields differ in
 * secrecy, and its type may be an encrypted table's, so the interpreter does the replacing.
 *
 * @param document the type of what gives the fields: json, jsonb, hstore or record
 * @param row the variable, or null for a NULL of the type
 * @param type as it is written; empty for a variable
 */
public record Population(String document, @Nullable Reference row, String type) {
    private static final Map<String, String> FUNCTIONS =
            Map.of("json_populate_record", "json", "jsonb_populate_record", "jsonb", "populate_record", "hstore");

    /** Where the document's expression starts and ends among the tokens. */
    record Found(Population population, int first, int end) {}

    /** @param rows gives the variable of a name, if it holds a row that the database must not be given */
    static Optional<Found> in(
            Node statement, Tokens tokens, Function<String, Optional<Reference>> rows, Catalog catalog) {
        List<Node> targets = statement.children("targetList");
        if (!statement.is("SelectStmt")
                || targets.size() != 1
                || statement.has("fromClause")
                || statement.has("whereClause")
                || statement.has("limitCount")
                || statement.has("limitOffset")
                || statement.has("havingClause")) {
            return Optional.empty();
        }
        Node value = targets.getFirst().child("val");
        tokens.moveTo(1);
        if (value.is("A_Expr") && value.has("lexpr") && value.names("name").equals(List.of("#="))) {
            Node left = value.child("lexpr");
            return variable(left, rows)
                    .filter(_ -> tokens.indexAt(left.location()) == 1)
                    .map(row -> new Found(new Population("hstore", row, ""), after(tokens, "="), tokens.size()));
        }
        if (value.is("TypeCast")
                && value.child("arg").is("RowExpr")
                && tokens.indexAt(value.child("arg").location()) == 1) {
            return encryptedTable(value, catalog)
                    .map(table -> new Found(
                            new Population("record", null, table.sql()), 1, tokens.indexAt(value.location())));
        }
        String document =
                value.is("FuncCall") ? FUNCTIONS.get(value.names("funcname").getLast()) : null;
        if (document == null
                || value.children("args").size() != 2
                || tokens.indexAt(value.location()) != 1
                || !tokens.text(tokens.size() - 1, tokens.size()).equals(")")) {
            return Optional.empty();
        }
        Node base = value.children("args").getFirst();
        return variable(base, rows)
                .map(row -> new Population(document, row, ""))
                .or(() -> encryptedTable(base, catalog)
                        .filter(_ -> base.child("arg").flag("isnull"))
                        .map(table -> new Population(document, null, table.sql())))
                .map(it -> new Found(it, after(tokens, ","), tokens.size() - 1));
    }

    private static Optional<Reference> variable(Node value, Function<String, Optional<Reference>> rows) {
        return value.is("ColumnRef")
                        && value.children("fields").size() == 1
                        && value.children("fields").getFirst().is("String")
                ? rows.apply(value.names("fields").getFirst())
                : Optional.empty();
    }

    private static Optional<Name> encryptedTable(Node value, Catalog catalog) {
        return value.is("TypeCast") && !value.child("typeName").has("arrayBounds")
                ? Optional.of(Name.of(value.child("typeName").names("names")))
                        .filter(name -> catalog.relation(name)
                                .filter(Relation::isEncrypted)
                                .isPresent())
                : Optional.empty();
    }

    private static int after(Tokens tokens, String sign) {
        tokens.moveTo(1);
        while (!tokens.next().endsWith(sign)) {
            // The row's name or type.
        }
        return tokens.position();
    }
}
