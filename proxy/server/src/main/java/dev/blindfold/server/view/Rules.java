package dev.blindfold.server.view;

import dev.blindfold.server.catalog.StoredRule;
import dev.blindfold.server.catalog.Vouchers;
import dev.blindfold.server.definition.OperatorPath;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.table.Dependents;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.bind.Binder;
import dev.blindfold.sql.bind.Bound;
import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.QueryDefinition;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.sql.ddl.ViewRule;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.routine.Footprint;
import dev.blindfold.sql.secrecy.Writes;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * CREATE RULE. The database runs a rule's actions where the proxy cannot see them, so they may touch no secret.
 * A view's rule that does moves to the proxy, if it can.
 */
public final class Rules {
    private Rules() {}

    static String create(SchemaWork work, QueryDefinition.Rule rule, ParsedStatement source) {
        SessionCatalog catalog = work.context().catalog();
        Relation relation = catalog.relation(rule.relation())
                .orElseThrow(() -> new Errors(source).noRelation(rule.relation(), Position.NONE));
        if (rule.event().equals("SELECT") && relation.isEncrypted()) {
            throw SqlException.refusal(
                    "a rule cannot redefine " + relation.name().name() + ", which has encrypted columns",
                    "Use CREATE OR REPLACE VIEW.");
        }
        try {
            for (WrittenQuery part : Lists.concat(
                    rule.actions(), Stream.ofNullable(rule.condition()).toList())) {
                if (part.references(catalog).usesEncryptedTable() || relation.isEncrypted()) {
                    Set<String> exposed = part.equals(rule.condition()) ? rowsOf(rule) : Set.of();
                    requirePlain(
                            rule, relation, Binder.bindAction(part.tree(), relation, exposed, catalog, part.errors()));
                }
            }
        } catch (SqlException refusal) {
            Optional<ViewRule> movable = ViewRule.of(source)
                    .filter(_ -> relation.view() != null && refusal.state().equals(SqlState.FEATURE_NOT_SUPPORTED));
            return move(work, movable.orElseThrow(() -> refusal), relation, source);
        }
        String tag = work.forward(source);
        work.changed();
        WrittenQuery.parse("TABLE " + relation.name().sql()).references(catalog);
        return tag;
    }

    /** The rows whose columns a rule's condition may name without them. */
    private static Set<String> rowsOf(QueryDefinition.Rule rule) {
        return switch (rule.event()) {
            case "INSERT" -> Set.of(Write.NEW);
            case "DELETE" -> Set.of(Write.OLD);
            default -> Set.of(Write.OLD, Write.NEW);
        };
    }

    /** The statements that make a view's rules again. */
    static List<String> on(SchemaWork work, int view) {
        List<StoredRule> rules = StoredRule.on(work.context().database(), view);
        rules.stream()
                .filter(StoredRule::moved)
                .forEach(rule -> rule.vouched(work.context().catalog().vouchers()));
        return Lists.map(rules, StoredRule::text);
    }

    /** Leaves a placeholder in the database. The rule may have been found there, so this takes an admin. */
    private static String move(SchemaWork work, ViewRule rule, Relation view, ParsedStatement source) {
        if (!work.context().identity().isAdmin()) {
            throw SqlException.refusal(
                    "rule " + rule.name() + " would need the values of encrypted columns",
                    "Have an admin make it, or use a trigger in its place.");
        }
        OperatorPath.requireSameUnderIt(
                work.context().database(),
                work.context().catalog(),
                "rule " + rule.name(),
                Footprint.of(source),
                Lists.map(view.columns(), Relation.Column::type));
        String declared = ViewRule.declaration(source, work.context().catalog());
        work.execute("CREATE %sRULE %s AS ON %s TO %s DO INSTEAD SELECT blindfold.applied_by_proxy(%s)"
                .formatted(
                        ViewRule.replaces(source) ? "OR REPLACE " : "",
                        Name.quote(rule.name()),
                        rule.event(),
                        view.name().sql(),
                        SqlText.literal(declared)));
        StoredRule stored = new StoredRule(view.name(), rule.name(), rule.event(), declared, true, true);
        work.editor().vouch(Map.of(Vouchers.keyOf(stored), Vouchers.KEPT));
        work.changed();
        return "CREATE RULE";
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
