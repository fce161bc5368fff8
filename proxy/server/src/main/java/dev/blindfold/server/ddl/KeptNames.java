package dev.blindfold.server.ddl;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.server.catalog.StoredRoutine;
import dev.blindfold.server.catalog.StoredRule;
import dev.blindfold.server.lookup.Verdicts;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Renaming;
import dev.blindfold.sql.ddl.ViewRule;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.routine.Footprint;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL binds a rule or an unquoted body once. One that has moved is kept as text, so after a rename another object
 * could come to have a name that it uses.
 */
final class KeptNames {
    private KeptNames() {}

    static void refuseRenaming(SchemaWork work, Renaming renaming, @Nullable Relation relation) {
        boolean isColumn = renaming.kind() == Renaming.Kind.COLUMN;
        boolean isSchema = renaming.kind() == Renaming.Kind.SCHEMA;
        if (!isSchema && (relation == null || (!isColumn && !renaming.from().isEmpty()))) {
            return;
        }
        Predicate<Footprint> usesIt = text -> text.relations().stream()
                .anyMatch(it -> relation == null ? renaming.from().equals(it.schema()) : it.equals(relation.name()));
        SqlChannel database = work.context().database();
        for (StoredRule rule :
                StoredRule.all(database).stream().filter(StoredRule::moved).toList()) {
            ParsedStatement statement = ParsedStatement.parse(rule.text());
            if (usesIt.test(Footprint.of(statement)) && (!isColumn || ViewRule.mayName(statement, renaming.from()))) {
                throw refusal(rule);
            }
        }
        Pattern column = Pattern.compile("(?iU)(?<!\\w)" + Pattern.quote(renaming.from()) + "(?!\\w)");
        String word = relation == null ? renaming.from() : relation.name().name();
        for (StoredRoutine routine : StoredRoutine.mentioning(database, List.of(word))) {
            if (routine.moved()
                    && routine.code().isUnquoted()
                    && usesIt.test(Verdicts.footprint(routine.code()))
                    && (!isColumn || column.matcher(routine.code().body()).find())) {
                throw refusal(routine);
            }
        }
    }

    private static SqlException refusal(Object code) {
        return SqlException.refusal(
                "cannot rename what " + code + " uses, since it handles encrypted columns",
                "Drop that, and make it again afterwards.");
    }
}
