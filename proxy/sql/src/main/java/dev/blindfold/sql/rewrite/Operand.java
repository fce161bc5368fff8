package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.BoundRow;
import dev.blindfold.sql.plan.Formula;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.values.SqlType;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What an expression of the client's statement is in the rewritten one. */
public sealed interface Operand {
    /** The database computes it in the clear. */
    record Plain(Expr expr) implements Operand {}

    /** The same for every row. It is not rewritten yet, because its use decides whether it is encrypted. */
    record Constant(Expr expr) implements Operand {}

    /**
     * The database holds it encrypted.
     *
     * @param type the type that the client sees
     * @param stored the type whose scale and padding the value has
     * @param checked whether the value is known to meet the column's type and checks
     * @param row for a bound column that is read from its table; the facet BIND is then the proof
     */
    record Encrypted(
            EncryptedColumn column,
            SqlType type,
            SqlType stored,
            Map<Facet, Expr> facets,
            boolean checked,
            @Nullable BoundRow row)
            implements Operand {
        public Encrypted {
            facets = new EnumMap<>(facets);
        }

        public Encrypted(
                EncryptedColumn column, SqlType type, SqlType stored, Map<Facet, Expr> facets, boolean checked) {
            this(column, type, stored, facets, checked, null);
        }

        public Expr cell() {
            return requireNonNull(facets.get(Facet.CELL));
        }

        Encrypted withType(SqlType changed) {
            return new Encrypted(column, changed, stored, facets, checked, row);
        }

        Encrypted withFacets(Map<Facet, Expr> changed) {
            return new Encrypted(column, type, stored, changed, checked, row);
        }

        /** Keeps only what comparing and reading need. */
        Encrypted bare() {
            Map<Facet, Expr> kept = new EnumMap<>(facets);
            kept.keySet().removeIf(it -> it != Facet.CELL && it != Facet.WRITTEN && (it != Facet.BIND || row == null));
            return withFacets(kept);
        }

        /** As an output of a statement that has these. */
        Formula<Expr> formula(List<Expr> outputs) {
            Expr opened = facets.getOrDefault(Facet.WRITTEN, cell());
            return Formula.reading(
                    new Formula.Decrypt(column, stored, row == null ? null : row.among(outputs)),
                    type,
                    row == null ? List.of(opened) : List.of(opened, requireNonNull(facets.get(Facet.BIND))));
        }
    }

    /** {@code lower} or {@code upper} of an encrypted value, good only for testing equality. */
    record Folded(EncryptedColumn column, Facet facet, Expr expr) implements Operand {}

    /** The proxy computes it from what the database returns, so it is good only as an output. */
    record Computed(EncryptedColumn column, String operation, Formula<Expr> formula) implements Operand {}

    /** The encrypted column behind it, if any. */
    default @Nullable EncryptedColumn origin() {
        return switch (this) {
            case Encrypted it -> it.column();
            case Folded it -> it.column();
            case Computed it -> it.column();
            case Plain _, Constant _ -> null;
        };
    }

    /** Applies a function to each of the database's expressions for it, in a fixed order with the cell first. */
    default Operand map(UnaryOperator<Expr> function) {
        return switch (this) {
            case Plain it -> new Plain(function.apply(it.expr()));
            case Constant it -> it;
            case Folded it -> new Folded(it.column(), it.facet(), function.apply(it.expr()));
            case Computed it ->
                new Computed(it.column(), it.operation(), it.formula().map(function));
            case Encrypted it -> {
                Map<Facet, Expr> facets = new EnumMap<>(Facet.class);
                it.facets().forEach((facet, expr) -> facets.put(facet, function.apply(expr)));
                yield it.withFacets(facets);
            }
        };
    }
}
