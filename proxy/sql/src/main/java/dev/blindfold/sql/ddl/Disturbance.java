package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import java.util.List;
import java.util.Optional;

/** What a statement means for the triggers that wait for the end of the transaction. */
public sealed interface Disturbance {
    /** PostgreSQL allows the command only on tables for which none is waiting. */
    record OfTables(String command, Truncate reach) implements Disturbance {}

    record DroppedTrigger(Name table, String name) implements Disturbance {}

    static Optional<Disturbance> of(ParsedStatement statement) {
        Node node = statement.node();
        return Optional.ofNullable(
                switch (node.type()) {
                    case "TruncateStmt" -> new OfTables("TRUNCATE", Truncate.of(statement));
                    case "AlterTableStmt" -> ofTarget("ALTER TABLE", node);
                    case "IndexStmt" -> ofTarget("CREATE INDEX", node);
                    case "ClusterStmt" -> ofTarget("CLUSTER", node);
                    case "DropStmt" ->
                        switch (node.text("removeType")) {
                            case "OBJECT_TABLE" ->
                                of("DROP TABLE", Lists.map(node.children("objects"), it -> Name.of(it.names("items"))));
                            case "OBJECT_TRIGGER" -> {
                                List<String> words =
                                        node.children("objects").getFirst().names("items");
                                yield new DroppedTrigger(Name.of(words.subList(0, words.size() - 1)), words.getLast());
                            }
                            default -> null;
                        };
                    default -> null;
                });
    }

    private static Disturbance ofTarget(String command, Node statement) {
        return of(command, Lists.map(statement.children("relation"), Node::relationName));
    }

    private static Disturbance of(String command, List<Name> tables) {
        return new OfTables(command, new Truncate(Lists.map(tables, it -> new Truncate.Table(it, false)), false));
    }
}
