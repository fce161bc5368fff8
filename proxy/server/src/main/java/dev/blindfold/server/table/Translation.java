package dev.blindfold.server.table;

import dev.blindfold.server.execute.Planning;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.parse.ParsedStatement;
import java.util.Optional;

/**
 * An expression over a row, as the database can evaluate it on ciphertext. Equal results stand for equal values.
 *
 * @param hasConstants whether it holds the ciphertext of a constant, which the declaration beside it would reveal
 */
record Translation(Clause physical, boolean hasConstants) {
    /** An encrypted boolean could be grouped by its cell, so the planner has to be made to test it. */
    static Optional<Translation> ofCondition(SchemaWork work, Relation table, Clause declared) {
        return of(work, table, declared.isBlind(table) ? declared : new Clause("(" + declared.sql() + ") AND true"));
    }

    /** Asks the planner how it would group by the expression. */
    static Optional<Translation> of(SchemaWork work, Relation table, Clause declared) {
        if (declared.isBlind(table)) {
            return Optional.of(new Translation(declared.unqualified(), false));
        }
        ParsedStatement query = ParsedStatement.parse(
                "SELECT FROM %s GROUP BY %s".formatted(table.name().sql(), declared.sql()));
        return work.withFreshNames(() -> new Planning(work.context(), query).inline())
                .map(inline ->
                        new Translation(Clause.groupKey(ParsedStatement.parse(inline.sql())), inline.hasConstants()));
    }
}
