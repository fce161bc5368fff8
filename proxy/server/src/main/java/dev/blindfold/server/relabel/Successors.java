package dev.blindfold.server.relabel;

import dev.blindfold.server.catalog.Vacancy;
import dev.blindfold.server.table.Collations;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.table.TableColumn;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.values.Collation;
import dev.blindfold.values.error.SqlException;

/** Labels a column that takes the name of a dropped or renamed encrypted one, as when a migration changes a type that way. */
public final class Successors {
    private Successors() {}

    public static void label(SchemaWork work) {
        for (Vacancy vacancy : work.editor().filledVacancies()) {
            TableColumn column = TableColumn.of(work.relation(vacancy.table()), vacancy.column());
            if (column.encrypted() != null) {
                continue;
            }
            Label label = fitting(work, column, vacancy.label());
            try {
                new Labelling(work).label(column, label);
            } catch (SqlException e) {
                throw e.with(
                                SqlException.MESSAGE,
                                "column " + column
                                        + " takes the name of an encrypted one, and has to be encrypted too: "
                                        + e.text())
                        .with(
                                SqlException.HINT,
                                "To have it plain, add it with its former type, remove its label, and drop it.");
            }
            work.context()
                    .notice(
                            "NOTICE",
                            new SqlException(
                                    "00000",
                                    "column %s takes the name of an encrypted one, so it gets the label '%s'"
                                            .formatted(column, LabelParser.print(label))));
        }
    }

    /** The new type may not allow the old words. */
    static Label fitting(SchemaWork work, TableColumn column, Label former) {
        Collation collation = work.internally(() -> Collations.of(work, column));
        try {
            LabelParser.check(
                    former,
                    column.toString(),
                    column.column().type(),
                    collation,
                    work.context().catalog().userTypes());
        } catch (SqlException _) {
            return Label.of(Capability.STORE);
        }
        Label label =
                KeyGroup.sharingIfAble(work, column, former, column.column().type(), collation);
        return label.row().stream().allMatch(name -> column.table().column(name).isPresent()) ? label : label.unbound();
    }
}
