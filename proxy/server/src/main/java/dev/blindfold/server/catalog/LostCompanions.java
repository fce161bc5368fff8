package dev.blindfold.server.catalog;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.LabelParser;
import dev.blindfold.sql.catalog.Name;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * An encrypted column from which a companion was dropped directly on the database. Its cells are whole, so it can be
 * read again under a label that does without.
 *
 * @param lost the facets that the table lacks
 */
record LostCompanions(Name table, String column, EncryptedColumn entry, Set<Facet> lost) {
    static List<LostCompanions> find(SqlChannel database, Survey survey, Contents contents) {
        List<LostCompanions> all = new ArrayList<>();
        survey.lasting()
                .filter(found -> !found.isView() && !found.partition())
                .forEach(table -> table.entries().forEach((column, id) -> {
                    EncryptedColumn entry = contents.columns().get(id);
                    if (entry != null && entry.facets().size() > 1 && !column.startsWith(Facet.HIDDEN_PREFIX)) {
                        Described described =
                                Described.read(database, table.oid()).orElseThrow();
                        Set<Facet> lost = entry.facets().stream()
                                .filter(facet -> facet != Facet.CELL && !described.has(entry.companion(facet)))
                                .collect(Collectors.toSet());
                        if (!lost.isEmpty()) {
                            all.add(new LostCompanions(table.name(), column, entry, lost));
                        }
                    }
                }));
        return all;
    }

    String finding() {
        return "column " + table + "." + column + " has lost a companion; "
                + (lost.contains(Facet.WRITTEN)
                        ? "restore the table from a backup, or add %s to it as bytea and copy the column's cells there"
                                .formatted(Name.quote(entry.companion(Facet.WRITTEN)))
                        : "once that is accepted, label it '%s' again".formatted(LabelParser.print(entry.label())));
    }

    /** Takes the words that needed the lost companions off the label. */
    void narrowLabel(SqlChannel database, Contents contents) {
        EncryptedColumn now = contents.columns().getOrDefault(entry.id(), entry);
        Set<Capability> kept = now.label().capabilities().stream()
                .filter(word -> with(Set.of(word)).facets().stream()
                        .noneMatch(facet -> facet != Facet.WRITTEN && lost.contains(facet)))
                .collect(Collectors.toSet());
        EncryptedColumn narrowed = with(kept);
        contents.columns().put(entry.id(), narrowed);
        for (Facet facet : entry.facets()) {
            if (!narrowed.facets().contains(facet)) {
                database.execute(
                        "ALTER TABLE " + table.sql() + " DROP IF EXISTS " + Name.quote(entry.companion(facet)));
            }
        }
    }

    private EncryptedColumn with(Set<Capability> words) {
        return entry.withLabel(entry.label().withWords(words));
    }
}
