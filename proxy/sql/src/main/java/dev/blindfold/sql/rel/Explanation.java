package dev.blindfold.sql.rel;

import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/** Where the nodes of a statement run, and which labels would move them. It plans the statement again, when it is asked. */
public record Explanation(Bound bound, Function<Bound, Analysis> analyses) {
    /** A label that would move all or some of the statement into the database, or else why there is none. */
    public String hint(Obstacle reason) {
        boolean aboutLabels = reason.missing() != null || reason.toShareKeyWith() != null;
        return new Hints(bound, analyses)
                .forStatement()
                .or(() -> text(reason).flatMap(PlanText::firstHint))
                .orElse(aboutLabels ? "No label lets the database do this." : reason.remedy());
    }

    /** A line for each node. */
    public List<String> nodes(Obstacle reason) {
        return text(reason).map(PlanText::lines).orElse(List.of());
    }

    private Optional<PlanText> text(Obstacle reason) {
        Splitter splitter = new Splitter(analyses.apply(bound), reason, _ -> {});
        try {
            splitter.split(rowsRead());
        } catch (SqlException _) {
            // A write can be planned in ways that a query cannot.
            return Optional.empty();
        }
        return Optional.of(new PlanText(splitter, new Hints(bound, analyses)));
    }

    private Query rowsRead() {
        Query nothing = Query.of(Query.Select.of(List.of(), List.of(), null));
        Query rows = switch (bound.statement()) {
            case Query it -> it.withWith(With.NONE);
            case Write.Insert it -> Objects.requireNonNullElse(it.source(), nothing);
            case Write.Update it ->
                Query.of(Query.Select.of(List.of(), Lists.concat(List.of(it.table()), it.from()), it.where()));
            case Write.Delete it ->
                Query.of(Query.Select.of(List.of(), Lists.concat(List.of(it.table()), it.using()), it.where()));
            case Write.Merge it -> Query.of(Query.Select.of(List.of(), List.of(it.table(), it.source()), it.on()));
        };
        return rows.withWith(bound.statement().with().and(rows.with()));
    }
}
