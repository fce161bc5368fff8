package dev.blindfold.server.table;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.parse.Node;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Finds how expressions could reach a relation's encrypted columns with no reference to their names: through a column
 * alias, a star, the whole row, or a join's USING. It goes by spelling, and errs towards finding a use.
 */
record IndirectUse(Relation relation, Node root, Mentions mentions) {
    private static final Set<String> SYSTEM_COLUMNS = Set.of("tableoid", "ctid", "xmin", "xmax", "cmin", "cmax");

    /** The name of a column that may be reached. */
    Optional<String> find() {
        List<TableColumn> encrypted = TableColumn.encryptedIn(relation);
        if (encrypted.isEmpty()) {
            // The database has only a stub of an expanded view.
            return any(root, this::selectsFrom)
                    ? Optional.of("of view " + relation.name().name())
                    : Optional.empty();
        }
        Set<String> rows = rowNames();
        return any(root, node -> renames(node) || expands(node) || joinsOn(node) || isWholeRow(node, rows))
                ? Optional.of(encrypted.getFirst().toString())
                : Optional.empty();
    }

    /** Column aliases go by position, so even one for a later, plain column could land on a hidden one. */
    private boolean renames(Node node) {
        int aliases =
                node.has("alias") ? node.child("alias").children("colnames").size() : 0;
        return aliases > 0
                && yields(node)
                && (node.is("JoinExpr")
                        || relation.columns().stream().limit(aliases).anyMatch(column -> column.encrypted() != null));
    }

    private boolean expands(Node node) {
        return selectsFrom(node)
                && node.children("targetList").stream()
                        .map(target -> target.child("val"))
                        .anyMatch(value ->
                                value.is("ColumnRef") && value.names("fields").equals(List.of("")));
    }

    private boolean joinsOn(Node node) {
        return node.is("JoinExpr")
                && yields(node)
                && (node.flag("isNatural")
                        || TableColumn.encryptedIn(relation).stream()
                                .anyMatch(column -> node.names("usingClause").contains(column.name())));
    }

    /** {@code t}, {@code t.*}, or {@code t.f}, which calls a function of the row if there is no such column. */
    private boolean isWholeRow(Node node, Set<String> rows) {
        if (!node.is("ColumnRef")) {
            return false;
        }
        List<String> names = node.names("fields");
        String last = names.getLast();
        if (names.size() == 1) {
            return rows.contains(last) && relation.column(last).isEmpty() && !isColumnOfSubject(last);
        }
        return rows.contains(names.get(names.size() - 2))
                && !SYSTEM_COLUMNS.contains(last)
                && mentions.relations().stream()
                        .allMatch(any -> any.column(last).isEmpty())
                && !any(root, other -> other.names("colnames").contains(last));
    }

    /** A new column, or one of a policy's own table, is in scope everywhere and wins over a row of the same name. */
    private boolean isColumnOfSubject(String name) {
        if (root.has("def") && root.child("def").text("colname").equals(name)) {
            return true;
        }
        Node table = root.optionalChild("table");
        List<Relation> subjects = mentions.relations().stream()
                .filter(each -> table != null && each.name().name().equals(table.text("relname")))
                .toList();
        return !subjects.isEmpty()
                && subjects.stream().allMatch(each -> each.column(name).isPresent());
    }

    private Set<String> rowNames() {
        Set<String> names = new HashSet<>(Set.of(relation.name().name()));
        if (root.is("CreateTrigStmt")) {
            names.addAll(List.of("new", "old"));
        }
        root.walk(node -> {
            if (node.has("alias") && yields(node)) {
                names.add(node.child("alias").text("aliasname"));
            }
        });
        return names;
    }

    private boolean selectsFrom(Node node) {
        return node.children("fromClause").stream().anyMatch(this::yields);
    }

    /** Whether an item of FROM has the relation's columns. A subquery has only those that it selects. */
    private boolean yields(Node item) {
        return switch (item.type()) {
            case "JoinExpr" -> yields(item.child("larg")) || yields(item.child("rarg"));
            case "RangeTableSample" -> yields(item.child("relation"));
            default ->
                item.isRelation() && item.text("relname").equals(relation.name().name());
        };
    }

    private static boolean any(Node tree, Predicate<Node> test) {
        List<Node> nodes = new ArrayList<>();
        tree.walk(nodes::add);
        return nodes.stream().anyMatch(test);
    }
}
