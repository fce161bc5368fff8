package dev.blindfold.server.view;

import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Destination;
import dev.blindfold.sql.ddl.QueryDefinition;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** CREATE [OR REPLACE] VIEW. The database gets a query on ciphertext, and the catalog keeps the one that was written. */
final class CreateView {
    private static final String INVALID_TABLE_DEFINITION = "42P16";

    private final SchemaWork work;
    private final QueryDefinition.View statement;

    CreateView(SchemaWork work, QueryDefinition.View statement) {
        this.work = work;
        this.statement = statement;
    }

    String run(ParsedStatement source) {
        Optional<StoredQuery> stored = StoredQuery.ofView(work, statement.query());
        Optional<Relation> replaced = statement.replace()
                ? Destinations.find(work, statement.view()).filter(view -> view.kind() == 'v')
                : Optional.empty();
        if (stored.isEmpty() && replaced.map(Relation::view).isEmpty()) {
            return work.forward(source);
        }
        // Hidden columns follow a view's own, and the database could add no column before them.
        List<SavedView> saved =
                replaced.map(view -> SavedView.above(work, List.of(view.oid()))).orElse(List.of());
        SavedPolicies policies = SavedPolicies.lift(work, List.of(), saved);
        saved.reversed().forEach(view -> view.drop(work));
        work.changed();
        Relation view = stored.map(this::create).orElseGet(() -> {
            work.forward(source);
            return Destinations.made(work, statement.view());
        });
        replaced.ifPresent(old -> {
            requireCompatible(old, view);
            saved.getFirst().restoreExtras(work);
            saved.stream().skip(1).forEach(above -> above.create(work));
        });
        policies.restore();
        return "CREATE VIEW";
    }

    private Relation create(StoredQuery stored) {
        Destination written = statement.view();
        StoredQuery named = stored.named(written.columns());
        ViewBody body = ViewBody.of(work, named, statement.checked());
        work.runEdited(written.head("VIEW") + body.sql());
        // A view of a temporary table is temporary, whatever the statement says.
        Relation view = Destinations.made(
                work, named.readsTemporary() ? new Destination(written.name(), "TEMPORARY", List.of(), "") : written);
        work.editor()
                .defineView(
                        view.oid(), named.definition(work, view.oid(), StoredQuery.searchPath(work), body.expanded()));
        Audit.settle(work, view.oid());
        return view;
    }

    private static void requireCompatible(Relation old, Relation view) {
        if (view.columns().size() < old.columns().size()) {
            throw new SqlException(INVALID_TABLE_DEFINITION, "cannot drop columns from view");
        }
        for (int index = 0; index < old.columns().size(); index++) {
            Relation.Column before = old.columns().get(index);
            Relation.Column after = view.columns().get(index);
            if (!before.name().equals(after.name())) {
                throw new SqlException(
                        INVALID_TABLE_DEFINITION,
                        "cannot change name of view column \"%s\" to \"%s\"".formatted(before.name(), after.name()));
            }
            if (!before.type().equals(after.type())) {
                throw new SqlException(
                        INVALID_TABLE_DEFINITION, "cannot change data type of view column \"" + before.name() + "\"");
            }
            if (!Objects.equals(before.collation(), after.collation())) {
                throw new SqlException(
                        INVALID_TABLE_DEFINITION, "cannot change collation of view column \"" + before.name() + "\"");
            }
        }
    }
}
