package dev.blindfold.server.table;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.values.error.SqlException;

/**
 * Judges a table by what DDL has made of it, however the statement was spelt. A refusal rolls the DDL back, and the
 * text of a schema is not secret, so judging afterwards gives nothing away.
 */
public final class Audit {
    private Audit() {}

    /** Refuses what cannot work, and gives the companions their indexes and grants. */
    public static void settle(SchemaWork work, int oid) {
        work.internally(() -> {
            work.changed();
            Relation relation = work.relation(oid);
            if (relation.isEncrypted() && relation.hazard() != null) {
                throw SqlException.refusal(
                        relation.hazard(),
                        "The database cannot read the column's values. Do this in the application instead.");
            }
            if (relation.isEncrypted()) {
                RowTypes.requireUnused(work, relation);
                CheckNames.requireDistinct(work, relation);
                if (relation.isTable()) {
                    RowRules.settle(work, relation);
                }
            }
            for (TableColumn column : TableColumn.encryptedIn(relation)) {
                if (relation.kind() != 'v') {
                    Dependents.refuse(work, column);
                    if (relation.isTable()) {
                        BoundColumns.requireToWork(work, column, column.entry().label());
                    }
                    Checks.requireKnownCollation(work, column);
                    Indexes.requireUniqueToWork(work, column, column.entry());
                    Exclusions.requireToWork(work, column, column.entry());
                    ForeignKey.touching(work, column).forEach(key -> key.requireToWork(work));
                    Shards.refuseTags(work, column);
                    Companions.index(work, column);
                }
                Companions.grant(work, column);
            }
            PartitionIndex.nameCopies(work, relation);
            // A new column of the parent may have merged with one that a child's rules or bindings read.
            PlainParents.labelledUnder(work, relation).forEach(child -> settle(work, child.oid()));
        });
    }
}
