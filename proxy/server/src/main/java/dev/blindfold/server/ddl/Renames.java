package dev.blindfold.server.ddl;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.BoundColumns;
import dev.blindfold.server.table.Checks;
import dev.blindfold.server.table.RowRules;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.server.view.RenamedNames;
import dev.blindfold.server.view.StoredQuery;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Renaming;
import dev.blindfold.sql.parse.ParsedStatement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** RENAME and SET SCHEMA. The catalog follows columns by itself; the text of views has to be helped along. */
final class Renames {
    /** The views that are, or that read, a table's tree or anything in schema {@code $2}. */
    private static final String VIEWS = """
            SELECT DISTINCT r.ev_class FROM pg_class c
            JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = c.oid
            JOIN pg_rewrite r ON d.classid = 'pg_rewrite'::regclass AND r.oid = d.objid AND r.ev_type = '1'
            WHERE c.oid IN (SELECT oid FROM tree) OR c.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $2)""";

    /** The encrypted tables in a schema. Rights name them by it. */
    private static final String TABLES = """
            SELECT DISTINCT c.oid FROM blindfold.cells() JOIN pg_class c ON c.oid = attrelid
            WHERE relkind IN ('r', 'p') AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1)""";

    private Renames() {}

    static String run(SchemaWork work, ParsedStatement statement) {
        Renaming renaming = Renaming.of(statement);
        Optional<Relation> relation = Optional.ofNullable(renaming.relation()).flatMap(work::find);
        KeptNames.refuseRenaming(work, renaming, relation.orElse(null));
        if (renaming.relation() != null && !renaming.from().isEmpty()) {
            if (renaming.kind() == Renaming.Kind.COLUMN) {
                relation.ifPresent(owner -> RenamedNames.refuseField(work, owner.oid(), renaming.from()));
            }
            Supplier<String> step = () -> rename(work, statement, renaming, relation.orElse(null));
            return relation.filter(it -> it.kind() == 'c').isPresent() ? RowRules.following(work, step) : step.get();
        }
        RenamedNames names = new RenamedNames(work);
        String tag = RowRules.following(work, () -> rename(work, statement, renaming, relation.orElse(null)));
        work.changed();
        names.follow();
        return tag;
    }

    private static String rename(
            SchemaWork work, ParsedStatement statement, Renaming renaming, @Nullable Relation relation) {
        if (renaming.kind() == Renaming.Kind.SCHEMA) {
            work.query(TABLES, renaming.from()).stream()
                    .flatMap(table -> TableColumn.encryptedIn(work.relation(table.integer(0))).stream())
                    .forEach(column -> work.requireAccess(column.entry()));
            return keepingViews(work, statement, 0, renaming.from());
        }

        if (relation == null) {
            return work.forward(statement);
        }
        if (relation.isEncrypted()) {
            RowRules.requireRecorded(work, relation);
        }
        if (renaming.kind() == Renaming.Kind.CONSTRAINT) {
            Optional<Checks> check = Checks.named(work, relation, renaming.from(), renaming.only());
            if (check.isPresent()) {
                check.get().rename(renaming.to());
                return "ALTER TABLE";
            }
            Checks.requireFreeName(relation, renaming.to());
            String tag = work.forward(statement);
            Audit.settle(work, relation.oid());
            return tag;
        }
        // Rights go by name, so a new name must not open a column to someone who may not read it.
        TableColumn.encryptedIn(relation).stream()
                .filter(column -> renaming.from().isEmpty() || column.name().equals(renaming.from()))
                .forEach(column -> work.requireAccess(column.entry()));
        String tag = keepingViews(work, statement, relation.oid(), "");
        if (renaming.kind() == Renaming.Kind.COLUMN && relation.isTable()) {
            BoundColumns.followRename(work, relation, renaming.from(), renaming.to());
            RowRules.followRename(work, work.relation(relation.oid()), renaming.from(), renaming.to());
            TableColumn.encryptedIn(relation).stream()
                    .filter(column -> column.name().equals(renaming.from()))
                    .forEach(column -> work.editor()
                            .vacate(relation, column.name(), column.entry().label()));
        }
        // A trigger that named no encrypted column may do so now.
        if (relation.isEncrypted() && relation.hazard() == null) {
            Audit.settle(work, relation.oid());
        }
        return tag;
    }

    private static String keepingViews(SchemaWork work, ParsedStatement statement, int table, String schema) {
        List<Runnable> updates = new ArrayList<>();
        for (Row row : work.query(SchemaWork.TREE + VIEWS, SchemaWork.oid(table), schema)) {
            int view = row.integer(0);
            work.editor().view(view).ifPresent(definition -> {
                StoredQuery stored = StoredQuery.of(work, definition);
                updates.add(() -> {
                    List<String> names = work.relation(view).columns().stream()
                            .map(Relation.Column::name)
                            .toList();
                    String text = stored.named(names).textAfterRenames(work);
                    if (!text.equals(stored.text())) {
                        work.editor()
                                .defineView(
                                        view, new ViewDefinition(text, definition.searchPath(), definition.expanded()));
                    }
                });
            });
        }
        String tag = work.forward(statement);
        work.changed();
        updates.forEach(Runnable::run);
        return tag;
    }
}
