package dev.blindfold.server.table;

import dev.blindfold.server.lookup.Verdicts;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.parse.Node;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The existing relations that a part of a statement names. */
public record Mentions(List<Relation> relations) {
    public static Mentions in(SchemaWork work, Node node) {
        Set<Name> names = new LinkedHashSet<>();
        node.walk(part -> {
            if (part.isRelation()) {
                names.add(part.relationName());
            }
        });
        return of(work, names);
    }

    public static Mentions of(SchemaWork work, Collection<Name> names) {
        return new Mentions(names.stream()
                .flatMap(name -> work.context().catalog().relation(name).stream())
                .toList());
    }

    public List<Relation> encrypted() {
        return relations.stream().filter(Relation::isEncrypted).toList();
    }

    /** The encrypted columns that expressions under a node may refer to, going by names alone. */
    public List<TableColumn> columnsIn(Node node) {
        Set<String> names = referencesIn(node);
        return encrypted().stream()
                .flatMap(relation -> TableColumn.encryptedIn(relation).stream())
                .filter(column -> names.contains(column.name()))
                .toList();
    }

    /** Refuses expressions that may reach an encrypted column, by its name or in any other way. */
    public void refuseColumnsIn(Node node, String what) {
        for (TableColumn column : columnsIn(node)) {
            throw Dependents.refusal(what, column.toString());
        }
        for (Relation relation : encrypted()) {
            new IndirectUse(relation, node, this).find().ifPresent(column -> {
                throw Dependents.refusal(what, column);
            });
        }
    }

    /** For a statement that reads the relations. */
    public void refuseHazards() {
        for (Relation relation : relations) {
            if (relation.hazard() != null) {
                throw Verdicts.refusal("relation " + relation.name().name(), relation.hazard());
            }
        }
    }

    /** The last part of each column reference. */
    public static Set<String> referencesIn(Node node) {
        Set<String> names = new HashSet<>();
        node.walk(part -> {
            if (part.is("ColumnRef")) {
                names.add(part.names("fields").getLast());
            }
        });
        return names;
    }
}
