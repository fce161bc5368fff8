package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Trees;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The name that PostgreSQL gives an output with no alias. */
final class ColumnNames {
    /** A weak name, such as a type's, gives way to an enclosing cast's. */
    private record Candidate(String name, boolean strong) {}

    private ColumnNames() {}

    /** From the expression as written and as bound, since only a bound subquery knows its first column. */
    static String of(Expr written, Expr bound) {
        Candidate candidate = find(written, bound);
        return candidate == null ? "?column?" : candidate.name();
    }

    private static @Nullable Candidate find(Expr written, Expr bound) {
        return switch (written) {
            case Expr.Column it -> strong(it.name());
            case Expr.Star it ->
                it.qualifier().isEmpty() ? null : strong(it.qualifier().getLast());
            case Expr.Call it -> strong(it.name().getLast());
            case Expr.Phrase it -> it.name().isEmpty() ? null : strong(it.name());
            case Expr.JsonAggregate it -> strong(it.name());
            case Expr.Keyword it -> strong(it.word().toLowerCase(Locale.ROOT));
            case Expr.Collate it -> find(it.value(), Trees.children(bound).getFirst());
            case Expr.Cast it ->
                strongOr(
                        find(it.value(), Trees.children(bound).getFirst()),
                        it.type().names().getLast());
            case Expr.Path it ->
                it.steps().reversed().stream()
                        .filter(step -> step.field() != null)
                        .findFirst()
                        .map(step -> strong(requireNonNull(step.field())))
                        .orElseGet(() -> find(it.base(), Trees.children(bound).getFirst()));
            case Expr.Form it
            when it.syntax().shape() == Syntax.Shape.CASE ->
                strongOr(find(it.operands().getLast(), Trees.children(bound).getLast()), "case");
            case Expr.Form it ->
                it.syntax().isPredicate() ? null : strong(it.syntax().name().toLowerCase(Locale.ROOT));
            case Expr.Subquery it ->
                switch (it.kind()) {
                    case EXISTS, ARRAY -> strong(it.kind().name().toLowerCase(Locale.ROOT));
                    case SCALAR ->
                        ((Expr.Subquery) bound)
                                .query().names().stream()
                                        .findFirst()
                                        .map(ColumnNames::strong)
                                        .orElse(null);
                    case ANY, ALL -> null;
                };
            case Expr.Literal _, Expr.Param _, Expr.Ordinal _, Expr.Operator _, Expr.Quantified _, Expr.Named _ -> null;
        };
    }

    private static Candidate strong(String name) {
        return new Candidate(name, true);
    }

    private static Candidate strongOr(@Nullable Candidate inner, String weak) {
        return inner != null && inner.strong() ? inner : new Candidate(weak, false);
    }
}
