package dev.blindfold.server.catalog;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.Name;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** A column's label, by the authenticated catalog. */
public record Labelled(Name table, String column, Label label, KeyRef key) {
    /** The columns of tables and partitions, in order. */
    public static List<Labelled> in(Contents contents) {
        List<Labelled> found = new ArrayList<>();
        contents.placements()
                .forEach((relation, placed) -> placed.forEach((column, id) -> {
                    EncryptedColumn entry = contents.columns().get(id);
                    if (entry != null
                            && !column.startsWith(Facet.HIDDEN_PREFIX)
                            && !contents.views().containsKey(relation)) {
                        found.add(new Labelled(relation, column, entry.label(), entry.key()));
                    }
                }));
        found.sort(Comparator.comparing((Labelled it) -> it.table().toString()).thenComparing(Labelled::column));
        return found;
    }
}
