package dev.blindfold.sql.planner;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.plan.Literals;
import dev.blindfold.sql.plan.Plan;
import dev.blindfold.sql.rel.Explanation;
import dev.blindfold.sql.rewrite.Obstacle;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A plan, with what a session must know to run it.
 *
 * @param parameters the client's parameter types; only those of a direct plan's plain parameters can still be open
 * @param fields the outputs; empty for a direct plan, which costs no round trip until somebody asks
 * @param folded for each output, a type whose modifier a portal reports
 * @param reads the encrypted columns whose values the statement uses
 * @param anyColumn an encrypted column of its tables, for a refusal that concerns none in particular
 * @param reason why it does not run in the database as one statement
 * @param heavy the part of that which {@code blindfold.finish = off} forbids
 * @param literals null until a session has read them, and for a statement that has none
 */
public record Planned(
        Plan plan,
        List<SqlType> parameters,
        List<Description.Field> fields,
        List<Optional<SqlType>> folded,
        boolean returnsRows,
        boolean writes,
        Set<EncryptedColumn> reads,
        EncryptedColumn anyColumn,
        @Nullable Obstacle reason,
        @Nullable Obstacle heavy,
        Explanation explanation,
        @Nullable Literals literals) {
    public Planned with(Literals read) {
        return new Planned(
                plan,
                parameters,
                fields,
                folded,
                returnsRows,
                writes,
                reads,
                anyColumn,
                reason,
                heavy,
                explanation,
                read);
    }

    /** What it is best to tell of a statement that does not run in the database as one. */
    public @Nullable Obstacle mainObstacle() {
        return heavy != null ? heavy : reason;
    }

    public Planned with(Explanation other) {
        return new Planned(
                plan,
                parameters,
                fields,
                folded,
                returnsRows,
                writes,
                reads,
                anyColumn,
                reason,
                heavy,
                other,
                literals);
    }

    public Planned allowingFinish() {
        return new Planned(
                plan,
                parameters,
                fields,
                folded,
                returnsRows,
                writes,
                reads,
                anyColumn,
                reason,
                null,
                explanation,
                literals);
    }

    /** The outputs as a portal has them, given the statement's description of them. */
    public List<Description.Field> inPortal(List<Description.Field> described) {
        return Lists.generate(described.size(), i -> {
            Description.Field field = described.get(i);
            Optional<SqlType> type =
                    i < folded.size() && field.type().modifier() == -1 ? folded.get(i) : Optional.empty();
            return type.filter(field.type()::is)
                    .map(exact ->
                            new Description.Field(field.name(), field.table(), field.number(), exact, field.length()))
                    .orElse(field);
        });
    }
}
