package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.plan.Formula;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Brings alternatives, such as the arms of a CASE or a UNION, to one form: all plain, or all under one key. */
final class Unifier {
    /** Families in which a cell tells everything about how its value prints. */
    private static final Set<Family> ONE_SPELLING =
            EnumSet.complementOf(EnumSet.of(Family.NUMERIC, Family.FLOAT, Family.OPAQUE));

    private final Rewriter rewriter;

    Unifier(Rewriter rewriter) {
        this.rewriter = rewriter;
    }

    /** Whether cells of one column can stand in the other. */
    static boolean shareCells(EncryptedColumn one, EncryptedColumn other) {
        Label first = one.label();
        Label second = other.label();
        return one.key().equals(other.key())
                && first.index().paths().equals(second.index().paths())
                && first.cipher() == second.cipher()
                && first.lanes() == second.lanes()
                && first.signature() == second.signature()
                && Objects.equals(first.strength(), second.strength());
    }

    /** The results are all plain, or all encrypted with the same types and facets. */
    List<Operand> unify(List<Operand> arms, String operation) {
        List<Operand.Encrypted> cells = arms.stream()
                .filter(Operand.Encrypted.class::isInstance)
                .map(Operand.Encrypted.class::cast)
                .toList();
        if (cells.isEmpty()) {
            return Lists.map(arms, arm -> new Operand.Plain(rewriter.exprs().plain(arm, operation)));
        }
        cells.forEach(arm -> BoundReads.requireNone(arm, operation));
        Operand.Encrypted first = cells.getFirst();
        EncryptedColumn column = first.column();
        Set<Facet> facets = EnumSet.copyOf(first.facets().keySet());
        SqlType type = null;
        SqlType stored = first.stored();
        boolean checked = true;
        for (Operand arm : arms) {
            SqlType armType;
            if (arm instanceof Operand.Encrypted it) {
                if (!shareCells(column, it.column())) {
                    throw Obstacle.acrossKeys(column, it.column(), operation);
                }
                armType = it.type();
                stored = stored.equals(it.stored()) ? stored : widen(stored, it.stored(), column, operation);
                facets.retainAll(it.facets().keySet());
                checked &= it.checked() && it.column().equals(column) && !column.isChecked();
            } else if (arm instanceof Operand.Constant it && it.expr().equals(Expr.Literal.NULL)) {
                armType = (type == null ? first.type() : type).unmodified();
            } else if (arm instanceof Operand.Constant it) {
                armType = rewriter.constant(it.expr(), first.type(), column).type();
                stored = widen(stored, armType, column, operation);
                facets.retainAll(Set.of(Facet.CELL));
                checked = false;
            } else {
                throw Obstacle.of(column, operation + " with a value that is not under its key", null);
            }
            type = type == null || type.equals(armType)
                    ? armType
                    : type.is(armType) ? type.unmodified() : widen(type, armType, column, operation);
        }
        if (!facets.contains(Facet.WRITTEN)
                && cells.stream().anyMatch(it -> it.facets().containsKey(Facet.WRITTEN))) {
            throw Obstacle.of(column, operation + " of values of different types", null);
        }
        // A domain gives its modifier only to a result that is of the domain too.
        boolean leavesDomain = cells.stream().anyMatch(it -> it.column().userDomain() != null)
                && cells.stream().anyMatch(it -> !it.column().declaredType().equals(column.declaredType()));
        SqlType result = leavesDomain ? requireNonNull(type).unmodified() : requireNonNull(type);
        Operand.Encrypted common = new Operand.Encrypted(column, result, stored, first.facets(), checked);
        return Lists.map(arms, arm -> common.withFacets(facetsOf(arm, common, facets)));
    }

    /** The outputs of a derived table or a CTE. Secret constants are encrypted for the column that they will meet. */
    List<Operand> settle(List<Operand> arms, String operation) {
        if (arms.size() == 1 && arms.getFirst() instanceof Operand.Computed it) {
            // An outer join must be able to make it NULL, by making its inputs NULL.
            if (it.formula().allInputs().isEmpty() || it.formula().uses(Formula.Coalesce.class::isInstance)) {
                throw Obstacle.of(it.column(), it.operation() + " in " + operation, null);
            }
            return arms;
        }
        if (arms.stream().allMatch(Operand.Constant.class::isInstance)) {
            List<Expr> constants = Lists.map(arms, arm -> ((Operand.Constant) arm).expr());
            Optional<EncryptedColumn> column = constants.stream()
                    .map(rewriter.secrets()::reasonWithin)
                    .filter(Objects::nonNull)
                    .findFirst();
            if (column.isPresent()) {
                return seal(constants, column.get(), operation);
            }
        }
        return arms.size() == 1 && arms.getFirst() instanceof Operand.Encrypted ? arms : unify(arms, operation);
    }

    private List<Operand> seal(List<Expr> constants, EncryptedColumn column, String operation) {
        // Where nothing reads them back, they can take the column's own form, companions and all.
        boolean forWriting = rewriter.analysis().bound().statement() instanceof Write write
                && write.returning().isEmpty();
        SqlType type = null;
        for (Expr constant : constants) {
            if (!rewriter.analysis().constants().isOpen(constant)) {
                SqlType own =
                        rewriter.constant(constant, SqlType.TEXT, column).type().unmodified();
                boolean mixedNumbers = type != null
                        && (type.is(SqlType.NUMERIC) || own.is(SqlType.NUMERIC))
                        && Operators.isExactNumber(type)
                        && Operators.isExactNumber(own);
                type = type == null || type.is(own)
                        ? own
                        : mixedNumbers ? SqlType.NUMERIC : widen(type, own, column, operation);
            }
        }
        SqlType common = type == null ? SqlType.TEXT : type;
        boolean fits = forWriting
                ? Family.of(common) == Family.of(column.type())
                        || (Family.of(common) == Family.INTEGER && column.type().is(SqlType.NUMERIC))
                : Family.of(common) == column.key().family() && ONE_SPELLING.contains(Family.of(common));
        if (!fits
                || common.is(SqlType.CHAR)
                || column.type().is(SqlType.CHAR)
                || column.isCaseless()
                || column.key().format() == CellFormat.SPLICED) {
            throw Obstacle.of(column, operation + " of constants of type " + BuiltinTypes.displayName(common), null);
        }
        return Lists.map(constants, constant -> {
            Source value = rewriter.constant(constant, common, column).as(common, Values.Coercion.IMPLICIT);
            return forWriting
                    ? new Operand.Encrypted(
                            column,
                            common,
                            column.type(),
                            rewriter.seal(column, new Source.Unchanged(value, column), column.valueFacets(), true),
                            true)
                    : new Operand.Encrypted(
                            column, common, common, rewriter.seal(column, value, Set.of(Facet.CELL), false), false);
        });
    }

    private Map<Facet, Expr> facetsOf(Operand arm, Operand.Encrypted common, Set<Facet> facets) {
        Map<Facet, Expr> exprs = new EnumMap<>(Facet.class);
        if (arm instanceof Operand.Encrypted it) {
            facets.forEach(facet -> exprs.put(facet, it.facets().get(facet)));
        } else if (((Operand.Constant) arm).expr().equals(Expr.Literal.NULL)) {
            facets.forEach(facet -> exprs.put(facet, Expr.Literal.NULL));
        } else {
            Source value = rewriter.constant(((Operand.Constant) arm).expr(), common.type(), common.column())
                    .source();
            exprs.putAll(rewriter.seal(common.column(), value, facets, false));
        }
        // Two columns have two domains, and recursion needs one exact type.
        exprs.replaceAll((facet, expr) -> new Expr.Cast(expr, TypeName.of(facet)));
        return exprs;
    }

    /** PostgreSQL's common type, for the cases in which converting to it changes neither a cell nor how it prints. */
    private static SqlType widen(SqlType one, SqlType other, EncryptedColumn column, String operation) {
        Family family = Family.of(one);
        if (family != Family.of(other)
                || !ONE_SPELLING.contains(family)
                || one.is(SqlType.CHAR)
                || other.is(SqlType.CHAR)
                || column.key().format() == CellFormat.SPLICED) {
            throw Obstacle.of(
                    column,
                    operation + " of values of types " + BuiltinTypes.displayName(one) + " and "
                            + BuiltinTypes.displayName(other),
                    null);
        }
        return (family == Family.INTEGER && BuiltinTypes.length(other) > BuiltinTypes.length(one) ? other : one)
                .unmodified();
    }
}
