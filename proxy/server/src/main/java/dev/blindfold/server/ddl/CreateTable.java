package dev.blindfold.server.ddl;

import static java.util.Objects.requireNonNull;

import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.ColumnRules;
import dev.blindfold.server.table.Mentions;
import dev.blindfold.server.table.RowRules;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.ColumnDefinition;
import dev.blindfold.sql.ddl.Constraint;
import dev.blindfold.sql.ddl.TableCreation;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** CREATE TABLE that refers to, inherits from or copies a table with encrypted columns. */
final class CreateTable {
    private final SchemaWork work;
    private final ParsedStatement statement;
    private final TableCreation creation;

    CreateTable(SchemaWork work, ParsedStatement statement) {
        this.work = work;
        this.statement = statement;
        creation = TableCreation.of(statement);
    }

    String run() {
        if (work.created(creation.table()).isPresent()) {
            return work.forward(statement);
        }
        Mentions parents = Mentions.of(work, creation.parents());
        Mentions models = Mentions.of(work, Lists.map(creation.likes(), TableCreation.Like::model));
        List<Relation> sources = Lists.concat(parents.encrypted(), models.encrypted());
        refuseWhatCannotWork(parents, models, sources);
        LaterClauses later = new LaterClauses(work, sources);
        List<TableCreation.Element> elements = new ArrayList<>();
        for (TableCreation.Element element : creation.elements()) {
            if (element instanceof ColumnDefinition column) {
                elements.add(RepeatedColumn.in(work, parents, later.without(column)));
            } else if (!(element instanceof Constraint constraint && later.takes(constraint))) {
                elements.add(element);
            }
        }
        String tag =
                elements.equals(creation.elements()) ? work.forward(statement) : work.runEdited(creation.sql(elements));
        work.changed();
        Relation table = work.created(creation.table()).orElseThrow();
        if (!models.encrypted().isEmpty()) {
            separateCopies(table);
        }
        later.addTo(table.oid());
        later.keys()
                .forEach(key -> DeclaredKey.add(
                        work, table.oid(), "ALTER TABLE " + table.name().sql(), key));
        Audit.settle(work, table.oid());
        return tag;
    }

    private void refuseWhatCannotWork(Mentions parents, Mentions models, List<Relation> sources) {
        for (Relation model : models.encrypted()) {
            if (model.kind() == 'v' || !creation.parents().isEmpty()) {
                throw SqlException.refusal(
                        "LIKE cannot copy the encrypted columns of "
                                + model.name().name() + " from a view, or into a child",
                        "List the columns, and label them.");
            }
        }
        Inheritance.refuseTwoSources(parents);
        for (Relation source : sources) {
            TableColumn.encryptedIn(source).forEach(column -> work.requireAccess(column.entry()));
            RowRules.requireRecorded(work, source);
        }
    }

    /** LIKE copies a column's domain, but the copy is to have a life of its own. */
    private void separateCopies(Relation table) {
        Map<String, TableCreation.Like> origins = new HashMap<>();
        for (TableCreation.Like like : creation.likes()) {
            work.find(like.model()).orElseThrow().columns().forEach(column -> origins.put(column.name(), like));
        }
        Inheritance.separate(
                work,
                TableColumn.encryptedIn(table),
                column -> {
                    TableCreation.Like like = requireNonNull(origins.get(column.name()));
                    return new ColumnRules(
                                    like.copiesDefaults() ? column.entry().defaultSql() : null,
                                    like.copiesChecks() ? column.entry().checks() : List.of())
                            .withChecks(check ->
                                    check.validated().withComment(like.copiesComments() ? check.comment() : null));
                },
                name -> requireNonNull(origins.get(name)).copiesGenerated());
    }
}
