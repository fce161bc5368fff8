package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import java.util.List;

/** TRUNCATE. */
public record Truncate(List<Table> tables, boolean cascades) {
    public record Table(Name name, boolean only) {}

    public static Truncate of(ParsedStatement statement) {
        Node node = statement.node();
        return new Truncate(
                Lists.map(node.children("relations"), it -> new Table(it.relationName(), !it.flag("inh"))),
                node.text("behavior").equals("DROP_CASCADE"));
    }
}
