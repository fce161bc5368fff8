package dev.blindfold.sql.rel.rule;

import dev.blindfold.sql.rel.Rel;
import dev.blindfold.sql.rel.Splitter;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import java.util.List;
import java.util.Objects;

/**
 * Carries what the trusted side will test down to the fetches and derived tables below, so that they leave out rows that
 * cannot matter. The conditions stay where they are too.
 */
final class PushFilters implements Rule {
    @Override
    public Rel apply(Rel block, Splitter splitter) {
        return push(block, List.of(), splitter, new Partners(block, splitter));
    }

    /** Only rows that meet the known conditions are of use. */
    private static Rel push(Rel node, List<Expr> known, Splitter splitter, Partners partners) {
        return switch (node) {
            case Rel.Narrow it -> push(it.input(), Lists.concat(known, it.conditions()), splitter, partners);
            case Rel.Filter it ->
                it.mapInputs(input -> push(input, Lists.concat(known, it.conditions()), splitter, partners));
            case Rel.Product it -> it.mapInputs(input -> push(input, known, splitter, partners));
            case Rel.Join it
            when it.kind() != From.Join.Kind.FULL -> {
                boolean keepsLeft = it.kind() == From.Join.Kind.LEFT;
                yield new Rel.Join(
                        it.kind(),
                        push(it.left(), keepsLeft ? known : it.on(), splitter, partners),
                        push(it.right(), keepsLeft ? it.on() : known, splitter, partners),
                        it.on());
            }
            case Rel.Fetched it -> {
                List<Expr> all = CarriedEqualities.add(known, splitter.facts());
                List<Expr> implied = all.stream()
                        .map(condition -> new ImpliedFilter(splitter, it.rows()).of(condition))
                        .filter(Objects::nonNull)
                        .distinct()
                        .toList();
                yield it.with(Rel.filter(it.rows(), Lists.concat(implied, partners.conditions(all, it.rows()))));
            }
            case Rel.Derived it ->
                IntoDerived.push(it, CarriedEqualities.add(known, splitter.facts()), splitter.facts());
            case Rel.SetOp _ -> node;
            default -> node.mapInputs(input -> push(input, List.of(), splitter, partners));
        };
    }
}
