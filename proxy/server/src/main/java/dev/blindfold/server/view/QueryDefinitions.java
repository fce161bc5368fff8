package dev.blindfold.server.view;

import dev.blindfold.pgwire.backend.Request;
import dev.blindfold.pgwire.message.Formats;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.execute.Context;
import dev.blindfold.server.execute.Execution;
import dev.blindfold.server.execute.Planning;
import dev.blindfold.server.execute.PolicyValues;
import dev.blindfold.server.lookup.PolicyLookup;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.bind.WrittenQuery;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Destination;
import dev.blindfold.sql.ddl.IndexCreation;
import dev.blindfold.sql.ddl.QueryDefinition;
import dev.blindfold.sql.ddl.QueryDefinitionBuilder;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Runs the statements that have the database keep a query or its result. */
public final class QueryDefinitions {
    private final SchemaWork work;
    private final ParsedStatement source;
    private final Runnable applyPolicy;

    /** @param applyPolicy labels the listed columns of a table that has just been made */
    public QueryDefinitions(SchemaWork work, ParsedStatement source, Runnable applyPolicy) {
        this.applyPolicy = applyPolicy;
        this.work = work;
        this.source = source;
    }

    /** The types of the parameters of CREATE TABLE AS or SELECT INTO. */
    public static List<SqlType> parametersOf(Context context, ParsedStatement source, List<SqlType> declared) {
        if (!(QueryDefinitionBuilder.of(source).orElse(null) instanceof QueryDefinition.Copy copy)
                || !copy.query().hasParameters()) {
            return List.of();
        }
        if (!copy.query().references(context.catalog()).usesEncryptedTable()) {
            return context.database().describe(source.sql(), declared).parameters();
        }
        return Execution.describe(
                        context,
                        source,
                        new Planning(context, source).plan(copy.query().tree(), declared))
                .parameters();
    }

    /**
     * Call it before CREATE INDEX. A concurrent refresh needs a unique index, and a materialized view's computed column has no
     * label of its own by which an admin could allow one.
     */
    public static void prepareFor(SchemaWork work, IndexCreation index) {
        if (!index.unique() || index.concurrent()) {
            return;
        }
        Name table = index.table();
        List<String> keys = Lists.map(index.keys(), IndexCreation.Key::column);
        Relation view = work.context()
                .catalog()
                .relation(table)
                .filter(it -> it.kind() == 'm')
                .orElse(null);
        if (view == null || !work.context().identity().isAdmin()) {
            return;
        }
        List<String> randomized = randomized(view, keys);
        if (!randomized.isEmpty()) {
            SavedView.remake(work, List.of(view.oid()), saved -> saved.comparing(view.name(), randomized));
            work.changed();
            List<String> left =
                    randomized(work.context().catalog().relation(table).orElseThrow(), keys);
            randomized.stream()
                    .filter(column -> !left.contains(column))
                    .forEach(column -> work.context()
                            .notice(
                                    "NOTICE",
                                    new SqlException(
                                            "00000",
                                            "column %s.%s is in a unique index, so it gets the label 'equality'"
                                                    .formatted(view.name().name(), column))));
        }
    }

    private static List<String> randomized(Relation view, List<String> columns) {
        return TableColumn.encryptedIn(view).stream()
                .filter(column -> columns.contains(column.name())
                        && column.entry().label().equals(Label.of(Capability.STORE)))
                .map(TableColumn::name)
                .toList();
    }

    /** Returns the command tag. */
    public String run(QueryDefinition statement) {
        return switch (statement) {
            case QueryDefinition.View it -> new CreateView(work, it).run(source);
            case QueryDefinition.Copy it ->
                StoredQuery.ifEncrypted(work, it.query())
                        .or(() -> filtered(it))
                        .or(() -> Optional.of(it.query())
                                .filter(_ -> source.provenance().secret().isPresent() || isListed(it))
                                .map(query -> new StoredQuery(
                                        query.bindUnexpanded(work.context().catalog()))))
                        .map(stored -> copy(it, stored))
                        .orElseGet(() -> plainCopy(it));
            case QueryDefinition.Refresh it -> refresh(it);
            case QueryDefinition.Policy it -> new Policies(work).define(it, source);
            case QueryDefinition.Rule it -> Rules.create(work, it, source);
        };
    }

    /** Such a table is made empty, and filled once it has its labels. */
    private boolean isListed(QueryDefinition.Copy statement) {
        return !statement.materialized()
                && statement.withData()
                && work.context().catalog().policy().mayCover(statement.target().name());
    }

    /** The query, if it uses no encrypted column and still has to be planned, for a policy or for a held setting. */
    private Optional<StoredQuery> filtered(QueryDefinition.Copy statement) {
        SessionCatalog catalog = work.context().catalog();
        return Optional.of(statement.query())
                .filter(query -> catalog.rowSecurity().areAny()
                        && query.references(catalog).usesEncryptedTable())
                .map(query -> new StoredQuery(query.bindUnexpanded(catalog)))
                .filter(stored ->
                        statement.query().mentions(catalog.heldSettings().keySet())
                                || stored.bound().tables().values().stream()
                                        .anyMatch(table ->
                                                !catalog.policies(table).isEmpty()));
    }

    private String plainCopy(QueryDefinition.Copy statement) {
        StoredQuery.planning(work).admit(statement.query());
        SessionCatalog catalog = work.context().catalog();
        String edited = catalog.introspection().rewrite(source, catalog).sql();
        if (!work.arguments().isEmpty()) {
            return work.context().database().run(new Request(edited, work.arguments(), Formats.TEXT), _ -> {});
        }
        return edited.equals(source.sql()) ? work.forward(source) : work.runEdited(edited);
    }

    private String copy(QueryDefinition.Copy statement, StoredQuery stored) {
        Destination target = statement.target();
        String tag = statement.materialized() ? "CREATE MATERIALIZED VIEW" : "CREATE TABLE AS";
        if (Destinations.find(work, target).isPresent()) {
            // The database has the words for it, and does not look at the query.
            work.runEdited(target.head((statement.materialized() ? "MATERIALIZED VIEW" : "TABLE")
                            + (statement.ifNotExists() ? " IF NOT EXISTS" : ""))
                    + "SELECT");
            return tag;
        }
        StoredQuery named = stored.named(target.columns());
        if (statement.materialized()) {
            Relation view = MaterializedViews.create(work, target, named, StoredQuery.searchPath(work), Set.of());
            return statement.withData() ? MaterializedViews.feed(work, view, named.reread(), false) : tag;
        }
        ResultTable result = new ResultTable(work, named.reread(), work.arguments(), source.provenance());
        Relation table = result.create(target, Set.of());
        applyPolicy.run();
        work.changed();
        String filled = statement.withData() ? result.fill(work.relation(table.oid())) : tag;
        Audit.settle(work, table.oid());
        return filled;
    }

    private String refresh(QueryDefinition.Refresh statement) {
        Relation view = work.context().catalog().relation(statement.view()).orElse(null);
        if (view == null || view.kind() != 'm' || !statement.withData()) {
            return work.forward(source);
        }
        Optional<ViewDefinition> definition = work.editor().view(view.oid());
        if (definition.isEmpty()) {
            WrittenQuery.parse("TABLE " + view.name().sql())
                    .references(work.context().catalog());
            PolicyValues.supply(work.context(), new PolicyLookup.Reach(Set.of(view.oid()), Set.of(), true));
            return work.forward(source);
        }
        MaterializedViews.refresh(work, view, definition.get(), statement.concurrently());
        return "REFRESH MATERIALIZED VIEW";
    }
}
