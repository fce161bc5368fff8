package dev.blindfold.server.ddl;

import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.ColumnRules;
import dev.blindfold.server.table.Dependents;
import dev.blindfold.server.table.Mentions;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** CREATE TABLE that refers to, inherits from or copies a table with encrypted columns. */
final class CreateTable {
    /** Bits of LIKE's options. */
    private static final int INCLUDING_COMMENTS = 1;

    private static final int INCLUDING_CONSTRAINTS = 1 << 2;

    private static final int INCLUDING_DEFAULTS = 1 << 3;

    private final SchemaWork work;
    private final ParsedStatement statement;
    private final Node node;
    private final List<Node> elements;

    CreateTable(SchemaWork work, ParsedStatement statement) {
        this.work = work;
        this.statement = statement;
        node = statement.node();
        elements = node.children("tableElts");
    }

    String run() {
        Mentions parents = mentionsIn(node.children("inhRelations"));
        Mentions models = mentionsIn(elements.stream()
                .filter(element -> element.is("TableLikeClause"))
                .toList());
        if ((parents.encrypted().isEmpty() && mentionsIn(elements).encrypted().isEmpty())
                || work.created(node.child("relation")).isPresent()) {
            return work.forward(statement);
        }
        refuseWhatCannotWork(parents, models);
        List<DeclaredKey> keys = new ArrayList<>();
        List<TableColumn> repeated = repeatedFrom(parents);
        String sql = edited(keys, repeated);
        String tag = keys.isEmpty() && repeated.isEmpty() ? work.forward(statement) : work.runEdited(sql);
        work.changed();
        Relation table = work.created(node.child("relation")).orElseThrow();
        if (!models.encrypted().isEmpty()) {
            separateCopies(table);
        }
        for (DeclaredKey key : keys) {
            key.add(work, table.oid(), "ALTER TABLE " + table.name().sql());
        }
        Audit.settle(work, table.oid());
        return tag;
    }

    private void refuseWhatCannotWork(Mentions parents, Mentions models) {
        for (Relation model : models.encrypted()) {
            if (model.kind() == 'v' || node.has("inhRelations")) {
                throw SqlException.refusal(
                        "LIKE cannot copy the encrypted columns of "
                                + model.name().name() + " from a view, or into a child",
                        "List the columns, and label them.");
            }
        }
        Inheritance.refuseTwoSources(parents);
        for (Mentions source : List.of(parents, models)) {
            for (TableColumn column : source.columnsIn(node)) {
                throw Dependents.refusal("an expression of the new table", column.toString());
            }
            for (Relation relation : source.encrypted()) {
                for (TableColumn column : TableColumn.encryptedIn(relation)) {
                    work.requireAccess(column.entry());
                }
            }
        }
    }

    /** The parents' encrypted columns that the child declares again. A partition's list has no types. */
    private List<TableColumn> repeatedFrom(Mentions parents) {
        return parents.encrypted().stream()
                .flatMap(parent -> TableColumn.encryptedIn(parent).stream())
                .filter(column -> elements.stream()
                        .anyMatch(element -> element.has("typeName")
                                && element.text("colname").equals(column.name())))
                .toList();
    }

    /** The statement for the database. It lacks the foreign keys, which are added once the columns can be labelled. */
    private String edited(List<DeclaredKey> keys, List<TableColumn> repeated) {
        SqlText text = new SqlText(statement);
        if (elements.isEmpty()) {
            return statement.sql();
        }
        SqlText.Span list = text.parenthesized(node.child("relation").location());
        List<SqlText.Span> spans = text.items(list);
        StringJoiner kept = new StringJoiner(", ");
        for (int index = 0; index < elements.size(); index++) {
            Node element = elements.get(index);
            if (DeclaredKey.is(element)) {
                keys.add(DeclaredKey.ofTable(element, text, spans.get(index)));
            } else {
                keys.addAll(DeclaredKey.cutFrom(element, text, spans.get(index)));
                for (TableColumn column : repeated) {
                    if (column.name().equals(element.text("colname"))) {
                        new RepeatedColumn(work, column, element, text, spans.get(index)).rewrite();
                    }
                }
                kept.add(text.text(spans.get(index)));
            }
        }
        // A partition's list may be left out, but not left empty.
        boolean omitted = kept.length() == 0 && node.has("partbound");
        return text.text(new SqlText.Span(text.whole().start(), list.start() - 1))
                + (omitted ? " " : "(" + kept + ")")
                + text.text(new SqlText.Span(list.end() + 1, text.whole().end()));
    }

    /** LIKE copies a column's domain, but the copy is to have a life of its own. */
    private void separateCopies(Relation table) {
        Map<String, Integer> options = new HashMap<>();
        for (Node element : elements) {
            if (element.is("TableLikeClause")) {
                work.find(element.child("relation"))
                        .orElseThrow()
                        .columns()
                        .forEach(column -> options.put(column.name(), element.number("options")));
            }
        }
        Inheritance.separate(work, TableColumn.encryptedIn(table), column -> {
            int including = options.getOrDefault(column.name(), 0);
            return new ColumnRules(
                            (including & INCLUDING_DEFAULTS) == 0
                                    ? null
                                    : column.entry().defaultSql(),
                            (including & INCLUDING_CONSTRAINTS) == 0
                                    ? List.of()
                                    : column.entry().checks())
                    .withChecks(check -> check.validated()
                            .withComment((including & INCLUDING_COMMENTS) == 0 ? null : check.comment()));
        });
    }

    private Mentions mentionsIn(List<Node> parts) {
        return Mentions.in(work, new Node("List", Map.of("items", parts)));
    }
}
