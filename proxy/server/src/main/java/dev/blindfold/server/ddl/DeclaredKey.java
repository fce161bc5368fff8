package dev.blindfold.server.ddl;

import dev.blindfold.server.relabel.Labelling;
import dev.blindfold.server.table.Audit;
import dev.blindfold.server.table.ForeignKey;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.values.Comparison;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A foreign key that a statement declares. Its ends must share a key before the database can add it.
 *
 * @param sql as a table constraint
 */
record DeclaredKey(Node constraint, List<String> columns, String sql) {
    private static final String PRIMARY_KEY = """
            SELECT attname FROM pg_constraint, unnest(conkey) WITH ORDINALITY k (number, place), pg_attribute
            WHERE contype = 'p' AND conrelid = $1 AND attrelid = conrelid AND attnum = number ORDER BY place""";

    static boolean is(Node constraint) {
        return constraint.text("contype").equals("CONSTR_FOREIGN");
    }

    static DeclaredKey ofTable(Node constraint, SqlText text, SqlText.Span element) {
        return new DeclaredKey(
                constraint,
                constraint.names("fk_attrs"),
                text.text(text.between(constraint.location(), element.end())));
    }

    /** Takes the REFERENCES clauses out of the text of a column's definition. */
    static List<DeclaredKey> cutFrom(Node definition, SqlText text, SqlText.Span element) {
        List<DeclaredKey> keys = new ArrayList<>();
        for (Node constraint : definition.children("constraints")) {
            if (is(constraint)) {
                SqlText.Span clause = text.between(constraint.location(), endOf(constraint, definition, element));
                SqlText.Span word = text.find(clause, "references").getFirst();
                String column = definition.text("colname");
                keys.add(new DeclaredKey(
                        constraint,
                        List.of(column),
                        "%s FOREIGN KEY (%s) %s"
                                .formatted(
                                        text.text(new SqlText.Span(clause.start(), word.start())),
                                        Name.quote(column),
                                        text.text(new SqlText.Span(word.start(), clause.end())))));
                text.replace(clause, "");
            }
        }
        return keys;
    }

    /** @param alter {@code ALTER TABLE} and the table's name */
    void add(SchemaWork work, int table, String alter) {
        Optional<Relation> referenced = work.find(constraint.child("pktable"));
        if (referenced.isPresent()) {
            int other = referenced.get().oid();
            List<String> targets = constraint.has("pk_attrs")
                    ? constraint.names("pk_attrs")
                    : work.texts(PRIMARY_KEY, SchemaWork.oid(other));
            // The database reports lists that do not match, and columns that do not exist.
            for (int index = 0; targets.size() == columns.size() && index < columns.size(); index++) {
                tie(work, work.relation(table), columns.get(index), work.relation(other), targets.get(index));
            }
        }
        work.runEdited(alter + " ADD " + sql);
        Audit.settle(work, table);
    }

    private static void tie(SchemaWork work, Relation table, String column, Relation referenced, String target) {
        if (table.column(column).isPresent() && referenced.column(target).isPresent()) {
            TableColumn near = TableColumn.of(table, column);
            TableColumn far = TableColumn.of(referenced, target);
            if (near.encrypted() != null || far.encrypted() != null) {
                // The key tests the values of each end against the other's.
                Stream.of(near, far)
                        .filter(end -> end.encrypted() != null)
                        .forEach(end -> work.requireAccess(end.entry()));
                new Labelling(work).tie(near, far);
                // The database would report rows that have a partner as violations.
                if (!Comparison.areComparable(near.column().type(), far.column().type())) {
                    throw ForeignKey.cannotCompare("the foreign key", near.toString());
                }
            }
        }
    }

    /** Words such as DEFERRABLE are nodes of their own, and go with the constraint before them. */
    private static int endOf(Node constraint, Node definition, SqlText.Span element) {
        return Stream.concat(definition.children("constraints").stream(), definition.children("collClause").stream())
                .filter(next -> !next.text("contype").startsWith("CONSTR_ATTR_"))
                .mapToInt(Node::location)
                .filter(location -> location > constraint.location())
                .min()
                .orElse(element.end());
    }
}
