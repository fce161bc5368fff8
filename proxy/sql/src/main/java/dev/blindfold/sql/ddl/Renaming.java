package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Fields;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import org.jspecify.annotations.Nullable;

/**
 * RENAME or SET SCHEMA.
 *
 * @param relation the one that is renamed, or whose part is
 * @param from the old name of a schema, or of a relation's part; otherwise empty
 */
public record Renaming(Kind kind, @Nullable Name relation, boolean only, String from, String to) {
    public enum Kind {
        SCHEMA,
        COLUMN,
        CONSTRAINT,
        OTHER
    }

    public static Renaming of(ParsedStatement statement) {
        Node node = Fields.only(
                statement.node(),
                "renameType relationType objectType relation object subname newname newschema behavior missing_ok");
        Node relation = node.optionalChild("relation");
        return new Renaming(
                switch (node.text("renameType")) {
                    case "OBJECT_SCHEMA" -> Kind.SCHEMA;
                    case "OBJECT_ATTRIBUTE", "OBJECT_COLUMN" -> Kind.COLUMN;
                    case "OBJECT_TABCONSTRAINT" -> Kind.CONSTRAINT;
                    default -> Kind.OTHER;
                },
                Lists.ifPresent(relation, Node::relationName),
                relation != null && !relation.flag("inh"),
                node.text("subname"),
                node.text("newname"));
    }
}
