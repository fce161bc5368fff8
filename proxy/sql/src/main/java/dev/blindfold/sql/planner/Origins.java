package dev.blindfold.sql.planner;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.secrecy.Secrets;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Trees;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Which outputs of a query are secret, for a table that is to hold them. */
public final class Origins {
    /** The encrypted column that an output is made from, and whether it is that column's value and nothing else. */
    public record Origin(EncryptedColumn column, boolean copied) {}

    private final Bound bound;
    private final Lineage lineage;
    private final Secrets secrets;

    private Origins(Bound bound, Catalog catalog) {
        this.bound = bound;
        Trees.Inventory inventory = Trees.inventory(bound.statement());
        lineage = new Lineage(inventory);
        secrets = new Secrets(bound, new Effects(catalog), inventory, lineage);
    }

    public static List<Optional<Origin>> of(Bound query, Catalog catalog) {
        Origins origins = new Origins(query, catalog);
        return Lists.generate(
                ((Query) query.statement()).names().size(), i -> origins.of(Lineage.outputs(query.statement(), i)));
    }

    /** The encrypted column that a parameter of a statement meets. */
    public static Optional<EncryptedColumn> ofParameter(Bound statement, int index, Catalog catalog) {
        return Optional.ofNullable(
                new Origins(statement, catalog).secrets.reason(new Expr.Param(index, Position.NONE)));
    }

    private Optional<Origin> of(List<Expr> values) {
        return values.stream()
                .flatMap(value -> secrets.origin(value).stream())
                .findFirst()
                .map(column -> new Origin(column, areCopies(values, column, new HashSet<>())));
    }

    private boolean areCopies(List<Expr> values, EncryptedColumn column, Set<Expr> seen) {
        return values.stream()
                .allMatch(value -> value instanceof Expr.Column it
                        && (bound.column(it)
                                        .filter(found -> column.equals(found.encrypted()))
                                        .isPresent()
                                || !seen.add(it)
                                || (!lineage.of(it).isEmpty() && areCopies(lineage.of(it), column, seen))));
    }
}
