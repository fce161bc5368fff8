package dev.blindfold.sql.rewrite;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Selection;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.scheme.BoundTests;
import dev.blindfold.sql.scheme.Candidates;
import dev.blindfold.sql.scheme.JsonTest;
import dev.blindfold.sql.scheme.ValueTest;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Syntax;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** WHERE and ON. Only there are false and NULL the same, so only there can an index stand in for a test. */
final class Filters {
    private final Rewriter rewriter;
    private final ExpressionRewriter exprs;

    Filters(Rewriter rewriter) {
        this.rewriter = rewriter;
        this.exprs = rewriter.exprs();
    }

    @Nullable
    Expr rewrite(@Nullable Expr filter) {
        List<Expr> conjuncts = Candidates.merged(
                Expr.Form.parts(Syntax.AND, filter != null && rewriter.isLenient() ? narrowed(filter) : filter),
                rewriter.secrets(),
                rewriter.effects());
        return Expr.Form.join(Syntax.AND, Lists.map(conjuncts, conjunct -> indexed(conjunct, conjuncts)));
    }

    /** Stands for a call that {@link Candidates} has made. */
    Expr candidates(List<Expr> tests) {
        JsonTest json = JsonTest.of(tests.getFirst(), rewriter.secrets(), rewriter.effects());
        if (json != null) {
            return new PathFilter(rewriter).rewrite(json);
        }
        List<ValueTest> all = valueTests(tests, Facet.BUCKET);
        Expr tokens = rewriter.slot(
                new Slot.Tokens(Facet.BUCKET, selection(all.getFirst().value(), all), null));
        return TaggedColumn.of(rewriter, all.getFirst().column(), Facet.BUCKET)
                .flatMap(it -> it.isLocked() ? it.wasAmong(tokens) : Optional.of(it.among(tokens, Expr.Literal.FALSE)))
                .orElse(Expr.Literal.TRUE);
    }

    List<ValueTest> valueTests(List<Expr> tests, Facet facet) {
        return tests.stream()
                .flatMap(test -> ValueTest.of(test, facet, rewriter.secrets(), rewriter.effects()).stream())
                .toList();
    }

    /** The values that pass all the tests, and perhaps more if several of those are lists. */
    Selection selection(Expr column, List<ValueTest> tests) {
        Operand operand = exprs.operand(column);
        if (!(operand instanceof Operand.Encrypted value)) {
            throw Obstacle.of(rewriter.secrets().origin(column).orElseThrow(), "comparing a computed value", null);
        }
        Comparisons comparisons = new Comparisons(rewriter);
        List<Source> lowers = new ArrayList<>();
        List<Source> uppers = new ArrayList<>();
        List<Source> listed = List.of();
        boolean array = false;
        for (ValueTest test : tests) {
            Expr first = test.constants().getFirst();
            if (test.isBound()) {
                boolean above = test.kind() == ValueTest.Kind.ABOVE;
                (above ? lowers : uppers).add(comparisons.comparand(value, above ? ">" : "<", first));
            } else if (listed.isEmpty()) {
                array = test.kind() == ValueTest.Kind.IN_ARRAY;
                listed = array
                        ? List.of(comparisons.comparands(value, "=", first, "operator = ANY"))
                        : Lists.map(
                                comparisons.withListType(column, test.constants()),
                                item -> comparisons.comparand(value, "=", item));
            }
        }
        return new Selection(value.column(), value.stored(), listed, array, lowers, uppers);
    }

    /** A conjunct, by the tags of {@code lookup} where they help. The salted check alone is exact too, but scans. */
    private Expr indexed(Expr conjunct, List<Expr> all) {
        if (BoundTests.isNarrowing(conjunct)) {
            return rewriter.boundReads().trusting(() -> indexed(BoundTests.testOf(conjunct), all));
        }
        Expr checked = exprs.condition(conjunct);
        List<ValueTest> tests = valueTests(List.of(conjunct), Facet.TAG);
        if (tests.size() != 1 || tests.getFirst().isBound() || !tests.getFirst().whole()) {
            return checked;
        }
        ValueTest test = tests.getFirst();
        TaggedColumn column =
                TaggedColumn.of(rewriter, test.column(), Facet.TAG).orElse(null);
        if (column == null || fixesPrimaryKey(all, test.column())) {
            return checked;
        }
        Expr tokens = rewriter.slot(new Slot.Tokens(Facet.TAG, selection(test.value(), tests), null));
        if (!column.isLocked()) {
            return column.among(tokens, Expr.Literal.FALSE);
        }
        // A list's check takes a hash for each item, so it is left for the rows that have changed.
        boolean single = test.kind() == ValueTest.Kind.AMONG && test.constants().size() == 1;
        Expr again = single ? checked : Expr.Form.of(Syntax.OR, column.among(tokens, Expr.Literal.FALSE), checked);
        return column.wasAmong(tokens)
                .<Expr>map(found -> Expr.Form.of(Syntax.AND, found, again))
                .orElse(checked);
    }

    /** Then there is one row to check, however many have the value. */
    private boolean fixesPrimaryKey(List<Expr> conjuncts, Expr.Column tested) {
        Set<String> fixed = new HashSet<>();
        for (Expr conjunct : conjuncts) {
            if (conjunct instanceof Expr.Operator it
                    && it.symbol().equals("=")
                    && it.operands().stream().anyMatch(rewriter.effects()::isConstant)) {
                for (Expr side : it.operands()) {
                    if (side instanceof Expr.Column column
                            && column.alias().equals(tested.alias())
                            && !column.equals(tested)) {
                        fixed.add(column.name());
                    }
                }
            }
        }
        Set<String> key = fixed.isEmpty() ? Set.of() : rewriter.analysis().primaryKey(tested.alias());
        return !key.isEmpty() && fixed.containsAll(key);
    }

    /** With the candidates of each test that would only be rechecked, in its place. */
    private Expr narrowed(Expr filter) {
        if (filter instanceof Expr.Form(var syntax, var operands) && (syntax == Syntax.AND || syntax == Syntax.OR)) {
            return new Expr.Form(syntax, Lists.map(operands, this::narrowed));
        }
        Expr candidates = Candidates.of(filter, rewriter.secrets(), rewriter.effects());
        if (candidates == null) {
            return filter;
        }
        Expr wider = filter instanceof Expr.Operator it ? Instants.narrowing(it, rewriter.analysis()) : null;
        return wider == null ? candidates : narrowed(wider);
    }
}
