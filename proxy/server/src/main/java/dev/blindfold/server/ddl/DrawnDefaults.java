package dev.blindfold.server.ddl;

import dev.blindfold.server.relabel.Labelling;
import dev.blindfold.server.table.RowValues;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.Clause;
import dev.blindfold.sql.ddl.SchemaStatement;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Trees;
import java.util.List;

/**
 * ADD COLUMN has the database fill the existing rows. If the column is encrypted at once and its default is random, the
 * database would have drawn the secrets, so they are drawn again.
 *
 * @param tables the tables that the statement alters, as they were before it
 */
record DrawnDefaults(List<Relation> tables) {
    static DrawnDefaults before(SchemaWork work, SchemaStatement statement) {
        return new DrawnDefaults(
                statement instanceof SchemaStatement.Alteration it
                        ? work.find(it.alteration().table()).stream().toList()
                        : List.of());
    }

    void redraw(SchemaWork work) {
        for (Relation old : tables) {
            for (TableColumn column : TableColumn.encryptedIn(work.relation(old.oid()))) {
                String sql = column.entry().defaultSql();
                if (sql != null
                        && old.columns().stream()
                                .noneMatch(
                                        each -> each.number() == column.column().number())
                        && new Effects(work.context().catalog())
                                .isVolatile(Trees.inventory(ExpressionBuilder.parse(sql)))
                        && !work.query("SELECT FROM " + column.table().name().sql() + " LIMIT 1")
                                .isEmpty()) {
                    new Labelling(work)
                            .refill(
                                    TableColumn.of(work, column.id()),
                                    new RowValues(old.oid(), Clause.printed(sql), false));
                }
            }
        }
    }
}
