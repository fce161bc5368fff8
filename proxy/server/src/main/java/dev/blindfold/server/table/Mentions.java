package dev.blindfold.server.table;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.ddl.SchemaStatement;
import dev.blindfold.sql.parse.ParsedStatement;
import java.util.Collection;
import java.util.List;

/** The existing relations that a part of a statement names. */
public record Mentions(List<Relation> relations) {
    public static Mentions of(SchemaWork work, Collection<Name> names) {
        return new Mentions(names.stream()
                .flatMap(name -> work.context().catalog().relation(name).stream())
                .toList());
    }

    public List<Relation> encrypted() {
        return relations.stream().filter(Relation::isEncrypted).toList();
    }

    /** Refuses a statement whose expressions, which the database is to evaluate, read an encrypted column. */
    public void refuseColumnsIn(ParsedStatement statement, String what) {
        for (Relation relation : encrypted()) {
            for (Clause clause : SchemaStatement.clauses(statement)) {
                for (Relation.Column column : clause.secretsIn(relation)) {
                    throw Dependents.refusal(what, new TableColumn(relation, column).toString());
                }
            }
        }
    }
}
