package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Limbs;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.Copies;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Values;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** INSERT, UPDATE, DELETE and MERGE. Whatever writes a cell writes all its companions in the same row. */
final class WriteRewriter {
    private final Rewriter rewriter;
    private final ExpressionRewriter exprs;
    private final QueryRewriter queries;
    private final Write write;
    private final Spread spread;

    WriteRewriter(Rewriter rewriter, Write write) {
        this.write = write;
        this.spread = new Spread(rewriter.analysis(), write);
        this.rewriter = rewriter;
        this.exprs = rewriter.exprs();
        this.queries = new QueryRewriter(rewriter);
    }

    Projection<Write> project() {
        rewriter.lock(write.table().name());
        With with = new CteRewriter(rewriter).rewrite(write.with());
        Relation table = rewriter.analysis().bound().table(write.table());
        Write rewritten = switch (write) {
            case Write.Insert it -> insert(it, table);
            case Write.Update it -> {
                List<From> from = Lists.map(it.from(), queries::from);
                yield new Write.Update(
                        with,
                        it.table(),
                        assignments(it.assignments(), table),
                        from,
                        where(it.table(), it.where()),
                        List.of());
            }
            case Write.Delete it ->
                new Write.Delete(
                        with,
                        it.table(),
                        Lists.map(it.using(), queries::from),
                        where(it.table(), it.where()),
                        List.of());
            case Write.Merge it ->
                new Write.Merge(
                        with,
                        it.table(),
                        queries.from(it.source()),
                        exprs.condition(it.on()),
                        Lists.map(it.clauses(), when -> when(when, table)),
                        List.of());
        };
        spread.requireDistinct();
        List<String> names = Lists.map(write.returning(), target -> requireNonNull(target.name()));
        return new Projection<>(
                names,
                rewriter.boundReads().returning(write, () -> exprs.operands(Target.values(write.returning()))),
                targets -> rewritten.withReturning(with, targets));
    }

    private Write insert(Write.Insert insert, Relation table) {
        List<Relation.Column> columns =
                Lists.map(insert.columns(), name -> table.column(name).orElseThrow());
        Query source = null;
        if (insert.rows().isPresent()) {
            source = Query.of(new Query.Rows(Lists.map(
                    insert.rows().get(),
                    row -> layout(
                                    exprs.operands(row),
                                    i -> List.of(row.get(i)),
                                    spread.listsRows() ? row : List.of(),
                                    columns,
                                    table)
                            .exprs())));
        } else if (insert.source() != null) {
            Projection<Query> query = queries.project(insert.source());
            source = query.build(layout(
                    query.outputs(),
                    i -> Lineage.outputs(requireNonNull(insert.source()), i),
                    List.of(),
                    columns,
                    table));
        }
        List<String> names = new ArrayList<>(insert.columns());
        columns.forEach(column ->
                names.addAll(Lists.rest(List.copyOf(physicalNames(column, table).values()))));
        Write.OnConflict onConflict = Lists.ifPresent(insert.onConflict(), clause -> onConflict(clause, table));
        return new Write.Insert(With.NONE, insert.table(), names, insert.overriding(), source, onConflict, List.of());
    }

    /** @param row the item of VALUES that makes one row, if there is one */
    private Layout layout(
            List<Operand> values,
            IntFunction<List<Expr>> written,
            List<Expr> row,
            List<Relation.Column> columns,
            Relation table) {
        return Layout.of(Lists.generate(values.size(), i -> {
            Relation.Column column = columns.get(i);
            if (column.encrypted() != null && values.get(i) instanceof Operand.Encrypted) {
                written.apply(i).forEach(value -> spread.assigns(value, column.name(), column.encrypted(), false));
            }
            return stored(values.get(i), column, table, row, spread.listsRows() ? null : spread::copiesInQuery);
        }));
    }

    private Write.OnConflict onConflict(Write.OnConflict clause, Relation table) {
        for (Relation.Column column : table.columns()) {
            rewriter.define(
                    Expr.Column.of(clause.excluded(), column.name()),
                    Rewriter.stored(column, Expr.Column.of(Write.OnConflict.EXCLUDED, column.name())));
        }
        List<Expr> keys = Lists.map(
                exprs.operands(clause.keys()),
                key -> key instanceof Operand.Folded folded
                        ? folded.expr()
                        : new Comparisons(rewriter).key(key, Capability.EQUALITY, "ON CONFLICT"));
        return new Write.OnConflict(
                keys,
                rewriter.boundReads().trusting(() -> exprs.optionalCondition(clause.keyFilter())),
                clause.constraint(),
                assignments(clause.assignments(), table),
                exprs.optionalCondition(clause.where()),
                Write.OnConflict.EXCLUDED);
    }

    private Write.When when(Write.When when, Relation table) {
        return new Write.When(
                when.matched(),
                exprs.optionalCondition(when.condition()),
                when.action(),
                when.overriding(),
                assignments(when.assignments(), table));
    }

    private List<Write.Assignment> assignments(List<Write.Assignment> assignments, Relation table) {
        List<Write.Assignment> rewritten = new ArrayList<>();
        for (Write.Assignment assignment : assignments) {
            Relation.Column column = table.column(assignment.column()).orElseThrow();
            Operand value = stored(assigned(assignment.value(), column), column, table, List.of(), spread::copies);
            if (value instanceof Operand.Encrypted it) {
                physicalNames(column, table)
                        .forEach((facet, name) -> rewritten.add(Write.Assignment.of(
                                name, requireNonNull(it.facets().get(facet)))));
            } else {
                rewritten.add(new Write.Assignment(
                        column.name(),
                        exprs.plainMapper("a subscript").steps(assignment.steps()),
                        ((Operand.Plain) value).expr()));
            }
        }
        return rewritten;
    }

    private Operand assigned(Expr value, Relation.Column column) {
        EncryptedColumn target = column.encrypted();
        if (target == null) {
            return exprs.operand(value);
        }
        // A subquery's constants are not evaluated once for each row.
        boolean pooled = Trees.inventory(value).queries().isEmpty();
        Operand operand = pooled ? rewriter.pooled(value, target, () -> spread.copies(target)) : exprs.operand(value);
        if (operand instanceof Operand.Encrypted) {
            spread.assigns(value, column.name(), target, pooled);
        }
        return operand;
    }

    /**
     * The value as the column takes it: plain, or with exactly the column's facets.
     *
     * @param copies null for an item of VALUES, which is evaluated once for one row, and so may be volatile
     */
    private Operand stored(
            Operand value,
            Relation.Column column,
            Relation table,
            List<Expr> row,
            @Nullable Function<EncryptedColumn, Copies> copies) {
        EncryptedColumn target = column.encrypted();
        if (target == null) {
            EncryptedColumn reason =
                    value instanceof Operand.Constant it ? rewriter.secrets().reasonWithin(it.expr()) : value.origin();
            if (reason != null
                    && value instanceof Operand.Constant it
                    && rewriter.secrets().influence(it.expr()).isEmpty()) {
                throw Obstacle.of(reason, "taking a plain field from a document", null);
            }
            if (reason != null) {
                throw Writes.intoPlainColumn(reason, table, column.name());
            }
            return new Operand.Plain(exprs.plain(value, "a plain column's value"));
        }
        // Only staged rows come with a MAC.
        if (target.isBound() && !(value instanceof Operand.Encrypted staged && canCopy(staged, target))) {
            return bound(value, target, row, copies);
        }
        Map<Facet, Expr> facets = new EnumMap<>(Facet.class);
        if (value instanceof Operand.Constant it && it.expr().equals(Expr.Literal.NULL) && !target.isChecked()) {
            target.facets().forEach(facet -> facets.put(facet, Expr.Literal.NULL));
        } else if (value instanceof Operand.Constant it) {
            Constants.Typed typed = copies == null
                    ? rewriter.analysis().constants().compile(it.expr(), target.type(), target)
                    : rewriter.constant(it.expr(), target.type(), target);
            Source source = typed.as(target.type(), Values.Coercion.ASSIGNMENT);
            facets.putAll(
                    copies == null
                            ? rewriter.seal(target, source, target.facets(), true)
                            : rewriter.sealForRows(
                                    target,
                                    source,
                                    it.expr().equals(Expr.Literal.NULL) ? Copies.ONE : copies.apply(target)));
        } else if (value instanceof Operand.Encrypted it && canCopy(it, target)) {
            target.facets().forEach(facet -> facets.put(facet, it.facets().get(facet)));
        } else if (value instanceof Operand.Encrypted it && !Unifier.shareCells(target, it.column())) {
            throw Obstacle.acrossKeys(target, it.column(), "an assignment");
        } else {
            throw Obstacle.of(target, "assigning a computed value", null);
        }
        return new Operand.Encrypted(target, target.type(), target.type(), facets, true);
    }

    private Operand bound(
            Operand value, EncryptedColumn target, List<Expr> row, @Nullable Function<EncryptedColumn, Copies> copies) {
        List<Source> identity = new BoundWrites(rewriter.analysis(), write).identity(target, row);
        if (!(value instanceof Operand.Constant constant)
                || identity == null
                || (copies != null && !copies.apply(target).equals(Copies.ONE))) {
            throw Obstacle.rowByRow(target);
        }
        Constants.Typed typed = copies == null
                ? rewriter.analysis().constants().compile(constant.expr(), target.type(), target)
                : rewriter.constant(constant.expr(), target.type(), target);
        Source source = typed.as(target.type(), Values.Coercion.ASSIGNMENT);
        return new Operand.Encrypted(
                target, target.type(), target.type(), rewriter.sealBound(target, source, identity), true);
    }

    private static boolean canCopy(Operand.Encrypted value, EncryptedColumn target) {
        boolean ownValue = value.checked() && value.column().equals(target);
        boolean fits = ownValue
                ? value.stored().equals(target.type())
                : !target.isChecked() && BuiltinTypes.alwaysFits(value.stored(), target.type());
        return fits
                && value.row() == null
                && Unifier.shareCells(value.column(), target)
                && value.facets().keySet().containsAll(target.facets())
                && (!target.label().has(Capability.TOTAL) || Limbs.of(value.stored()) == Limbs.of(target.type()));
    }

    private @Nullable Expr where(From.Table target, @Nullable Expr condition) {
        return Mirrors.in(
                rewriter.whileScanning(target.name(), () -> new Filters(rewriter).rewrite(condition)),
                List.of(target),
                rewriter.analysis().bound());
    }

    /** The columns that hold a column's facets, the cell first. */
    private static Map<Facet, String> physicalNames(Relation.Column column, Relation table) {
        Map<Facet, String> names = new EnumMap<>(Map.of(Facet.CELL, column.name()));
        names.putAll(column.companions());
        if (column.encrypted() != null
                && !names.keySet().equals(column.encrypted().facets())) {
            throw Obstacle.of(
                            column.encrypted(),
                            "a write through " + table.name().name(),
                            null)
                    .refusal("It lacks some of the column's companions.");
        }
        return names;
    }
}
