package dev.blindfold.server.view;

import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.execute.Planning;
import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.planner.ViewStub;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.error.SqlException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** CREATE [OR REPLACE] VIEW. The database gets a query on ciphertext, and the catalog keeps the one that was written. */
public final class CreateView {
    private static final String INVALID_TABLE_DEFINITION = "42P16";

    /** The collations of a view's columns. For an expanded view, they are all that could reach each column. */
    private record Outputs(Relation view, List<Set<String>> collations) {}

    private final SchemaWork work;
    private final ParsedStatement statement;
    private final Node node;

    public CreateView(SchemaWork work, ParsedStatement statement) {
        this.work = work;
        this.statement = statement;
        node = statement.node();
    }

    public String run() {
        Optional<StoredQuery> stored = StoredQuery.ifEncrypted(work, statement, node.child("query"));
        Optional<Relation> replaced = node.flag("replace")
                ? work.created(node.child("view")).filter(view -> view.kind() == 'v')
                : Optional.empty();
        if (stored.isEmpty()
                && replaced.flatMap(view -> work.editor().view(view.oid())).isEmpty()) {
            return work.forward(statement);
        }
        Optional<Outputs> before = replaced.map(this::outputs);
        // Companions follow a view's columns, and the database could add no column before them.
        List<SavedView> saved =
                replaced.map(view -> SavedView.above(work, List.of(view.oid()))).orElse(List.of());
        saved.reversed().forEach(view -> view.drop(work));
        work.changed();
        Relation view = stored.map(this::create).orElseGet(() -> {
            work.forward(statement);
            return made(false);
        });
        before.ifPresent(old -> {
            requireCompatible(old.view(), view);
            requireSameCollations(old, outputs(view));
            saved.getFirst().restoreExtras(work);
            saved.stream().skip(1).forEach(above -> above.create(work));
        });
        return "CREATE VIEW";
    }

    private Relation create(StoredQuery stored) {
        StoredQuery named = stored.named(node.names("aliases"));
        SqlText text = new SqlText(statement);
        if (!text.find(text.between(statement.start(), node.child("view").location()), "recursive")
                .isEmpty()) {
            throw SqlException.refusal(
                    "CREATE RECURSIVE VIEW cannot read encrypted columns", "Write WITH RECURSIVE in the view's query.");
        }
        int afterName = text.dottedName(node.child("view").location()).end();
        SqlText.Span as = text.find(text.from(afterName), "as").getFirst();
        String checkOption = switch (node.text("withCheckOption")) {
            case "LOCAL_CHECK_OPTION" -> " WITH LOCAL CHECK OPTION";
            case "CASCADED_CHECK_OPTION" -> " WITH CASCADED CHECK OPTION";
            default -> "";
        };
        String head = text.text(new SqlText.Span(text.whole().start(), as.end()));
        boolean temporary = named.bound().tables().values().stream()
                .anyMatch(table -> "pg_temp".equals(table.name().schema()));
        Planning.ViewQuery rewritten = named.rewritten(work);
        work.runEdited(head + " " + rewritten.sql() + checkOption);
        Relation view = made(temporary);
        String path = work.context()
                .database()
                .query("SELECT pg_catalog.current_setting('search_path')")
                .getFirst()
                .text(0);
        work.editor().defineView(view.oid(), named.definition(work, view.oid(), path, rewritten.expanded()));
        Audit.settle(work, view.oid());
        return view;
    }

    /** A view of a temporary table is temporary, whatever the statement says. */
    private Relation made(boolean temporary) {
        work.changed();
        Optional<Relation> asNamed = temporary ? Optional.empty() : work.created(node.child("view"));
        return asNamed.or(() -> work.context()
                        .catalog()
                        .relation(new Name("pg_temp", node.child("view").text("relname"))))
                .orElseThrow();
    }

    private Outputs outputs(Relation view) {
        return new Outputs(
                view,
                work.editor()
                        .view(view.oid())
                        .filter(ViewDefinition::expanded)
                        .map(definition -> StoredQuery.with(
                                work,
                                definition,
                                query -> ViewStub.collations(StoredQuery.bind(work, query, query.node())
                                        .bound())))
                        .orElseGet(() -> Lists.map(view.columns(), ViewStub::collationOf)));
    }

    private static void requireSameCollations(Outputs old, Outputs now) {
        for (int index = 0; index < old.view().columns().size(); index++) {
            Relation.Column column = old.view().columns().get(index);
            if (BuiltinTypes.isCollatable(column.type())
                    && !old.collations().get(index).equals(now.collations().get(index))) {
                throw old.view().expansion() == null && now.view().expansion() == null
                        ? new SqlException(
                                INVALID_TABLE_DEFINITION,
                                "cannot change collation of view column \"" + column.name() + "\"")
                        : SqlException.refusal(
                                "the new query may change the collation of view column \"" + column.name() + "\"",
                                "Drop the view, and create it again.");
            }
        }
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
        }
    }
}
