package dev.blindfold.server.view;

import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.table.Dependents;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.QueryDefinition;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.error.SqlException;
import java.util.Objects;
import java.util.stream.Stream;

/** CREATE RULE. The database runs a rule's actions where the proxy cannot see them, so they may touch no secret. */
final class Rules {
    private Rules() {}

    static String create(SchemaWork work, QueryDefinition.Rule rule, ParsedStatement source) {
        SessionCatalog catalog = work.context().catalog();
        Relation relation = catalog.relation(rule.relation())
                .orElseThrow(() -> new Errors(source).noRelation(rule.relation(), Position.NONE));
        for (WrittenQuery action : rule.actions()) {
            if (action.references(catalog).usesEncryptedTable() || relation.isEncrypted()) {
                requirePlain(rule, relation, Binder.bindAction(action.tree(), relation, catalog, action.errors()));
            }
        }
        String tag = work.forward(source);
        work.changed();
        WrittenQuery.parse("TABLE " + relation.name().sql()).references(catalog);
        return tag;
    }

    /** A RETURNING list stands for all the relation's columns, hidden ones too. */
    private static void requirePlain(QueryDefinition.Rule rule, Relation relation, Bound action) {
        StoredQuery stored = new StoredQuery(action);
        Stream<EncryptedColumn> written = Trees.inventory(action.statement()).writes().stream()
                .flatMap(write -> Writes.stored(write).stream()
                        .map(it -> action.written(write, it.column()).encrypted()))
                .filter(Objects::nonNull);
        Stream.concat(stored.readColumns().stream(), written).findFirst().ifPresent(column -> {
            throw Dependents.refusal("rule " + rule.name(), column.name());
        });
        if (stored.readsStub()
                || (relation.isEncrypted()
                        && action.statement() instanceof Write write
                        && !write.returning().isEmpty())) {
            throw SqlException.refusal(
                    "rule " + rule.name() + " would need the values of encrypted columns",
                    "Use a trigger in its place.");
        }
    }
}
