package dev.blindfold.sql.rewrite;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.plan.Slot;
import dev.blindfold.sql.plan.Source;
import dev.blindfold.sql.scheme.Scheme;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.Values;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Shows a scheme the encrypted argument of a call, and makes the slots that it asks for. */
record CallSubject(Rewriter rewriter, Operand.Encrypted value, List<Operand> others) implements Scheme.Subject {
    @Override
    public @Nullable Expr companion(Facet facet) {
        return value.facets().get(facet);
    }

    @Override
    public @Nullable Expr sought(Facet facet) {
        Source text = companion(facet) == null ? null : text(facet);
        return text != null
                ? Rewriter.unpack(facet, rewriter.slot(new Slot.Search(value.column(), facet, text)))
                : null;
    }

    @Override
    public Expr spellings() {
        return Rewriter.unpack(
                Facet.WORDS, rewriter.slot(new Slot.Spellings(value.column(), requireNonNull(text(Facet.WORDS)))));
    }

    @Override
    public @Nullable Expr parameter(Facet facet) {
        return companion(facet) == null ? null : rewriter.slot(new Slot.OfScheme(value.column(), facet));
    }

    private @Nullable Source text(Facet facet) {
        if (others.size() != 1 || !(others.getFirst() instanceof Operand.Constant constant)) {
            return null;
        }
        if (facet == Facet.RANK) {
            // It is compared with the value, so its type decides whether padding counts.
            Constants.Typed bound = rewriter.constant(constant.expr(), Comparisons.openType(value), value.column());
            return Comparisons.isExact(value, bound.type()) && Comparisons.hasOwnOperator(value, "<", rewriter)
                    ? bound.source()
                    : null;
        }
        Constants.Typed text = rewriter.constant(constant.expr(), SqlType.TEXT, value.column());
        return Family.of(text.type()) == Family.TEXT ? text.as(SqlType.TEXT, Values.Coercion.IMPLICIT) : null;
    }
}
