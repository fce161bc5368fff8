package dev.blindfold.sql.routine;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.Routine;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds the names and parameters in a statement that could be variables, and says which are columns too. It reads the
 * parser's own tree, because a statement over plain tables may have syntax that binding does not know.
 */
final class NameUses {
    /** What stands around a name, where that changes how it is replaced. */
    enum Setting {
        /** An output with no alias. */
        OUTPUT,
        /** An output with an alias, or an item of ROW or VALUES, where {@code .*} gives the fields. */
        LIST,
        /** An argument of a user's function. */
        ARGUMENT,
        OTHER
    }

    /**
     * A use of a name.
     *
     * @param names the dotted name, without a final star
     * @param selected whether fields or subscripts follow a parameter or a name in parentheses
     */
    record NameUse(List<String> names, int location, Setting setting, boolean selected, boolean isColumn) {}

    private record Item(String name, List<String> columns) {}

    private static final Set<String> STATEMENTS =
            Set.of("SelectStmt", "InsertStmt", "UpdateStmt", "DeleteStmt", "MergeStmt");
    private static final List<String> SOURCES = List.of("fromClause", "usingClause", "sourceRelation");
    private static final Set<String> KEYS = Set.of("sortClause", "groupClause", "distinctClause");
    private static final Set<String> OUTPUTS = Set.of("targetList", "exprs");

    private final Catalog catalog;
    private final Map<String, List<String>> ctes = new HashMap<>();
    private final List<NameUse> found = new ArrayList<>();

    private NameUses(Catalog catalog) {
        this.catalog = catalog;
    }

    static List<NameUse> in(Node statement, Catalog catalog) {
        NameUses uses = new NameUses(catalog);
        uses.visit(statement, List.of(), Setting.OTHER);
        return uses.found;
    }

    private void visit(Node node, List<Item> visible, Setting setting) {
        boolean selected = node.is("A_Indirection");
        Node inner = selected ? node.child("arg") : node;
        if (inner.is("ColumnRef") || inner.is("ParamRef")) {
            List<String> names = inner.is("ParamRef")
                    ? List.of("$" + inner.number("number"))
                    : inner.names("fields").stream()
                            .filter(name -> !name.isEmpty())
                            .toList();
            if (!names.isEmpty()) {
                found.add(new NameUse(names, inner.location(), setting, selected, isColumn(names, visible)));
            }
            node.children("indirection").forEach(step -> visit(step, visible, Setting.OTHER));
        } else if (STATEMENTS.contains(node.type())) {
            statement(node, visible);
        } else {
            children(node, node.fields().keySet(), visible);
        }
    }

    private void children(Node node, Collection<String> fields, List<Item> visible) {
        for (String field : fields) {
            for (Node child : node.children(field)) {
                if (OUTPUTS.contains(field) && child.is("ResTarget")) {
                    visit(child.child("val"), visible, child.has("name") ? Setting.LIST : Setting.OUTPUT);
                    children(child, List.of("indirection"), visible);
                } else if (field.equals("valuesLists")) {
                    child.children("items").forEach(item -> visit(item, visible, Setting.LIST));
                } else {
                    visit(child, visible, field.equals("args") ? settingIn(node) : Setting.OTHER);
                }
            }
        }
    }

    /** As {@code hstore} does. The row then needs no type, which that of an encrypted table could not be given. */
    private static boolean takesAnyRow(Routine routine) {
        return routine.overloads().stream().allMatch(it -> it.trusted() == null)
                && routine.overloads().stream()
                        .anyMatch(it -> it.signature().parameters().contains(Code.RECORD.oid()));
    }

    private Setting settingIn(Node parent) {
        if (parent.is("RowExpr")) {
            return Setting.LIST;
        }
        return parent.has("funcname")
                        && catalog.routine(Name.of(parent.names("funcname")))
                                .filter(it -> !it.builtin() && !takesAnyRow(it))
                                .isPresent()
                ? Setting.ARGUMENT
                : Setting.OTHER;
    }

    /** Returns the names of its outputs. */
    private List<String> statement(Node node, List<Item> outer) {
        Set<String> rest = new HashSet<>(node.fields().keySet());
        rest.removeAll(Lists.concat(SOURCES, List.of("withClause", "selectStmt", "larg", "rarg")));
        for (Node with : node.children("withClause")) {
            for (Node cte : with.children("ctes")) {
                ctes.put(cte.text("ctename"), cte.names("aliascolnames"));
                ctes.put(
                        cte.text("ctename"),
                        renamed(statement(cte.child("ctequery"), outer), cte.names("aliascolnames")));
            }
        }
        List<String> outputs = new ArrayList<>();
        node.children("larg").forEach(left -> outputs.addAll(statement(left, outer)));
        Lists.concat(node.children("rarg"), node.children("selectStmt")).forEach(query -> statement(query, outer));
        List<Item> own = new ArrayList<>();
        for (Node table : node.children("relation")) {
            from(table, outer, own);
            if (node.has("onConflictClause")) {
                own.add(new Item("excluded", own.getLast().columns()));
            }
        }
        SOURCES.forEach(field -> node.children(field).forEach(item -> from(item, outer, own)));
        List<Item> visible = Lists.concat(outer, own);
        List<Node> targets = node.has("relation")
                ? node.children("returningClause").stream()
                        .flatMap(it -> it.children("exprs").stream())
                        .toList()
                : node.children("targetList");
        targets.forEach(target -> outputs.addAll(namesOf(target, own)));
        for (String field : KEYS) {
            rest.remove(field);
            for (Node key : node.children(field)) {
                Node value = key.is("SortBy") ? key.child("node") : key;
                List<String> names = value.is("ColumnRef") ? value.names("fields") : List.of();
                if (names.size() != 1 || !outputs.contains(names.getFirst())) {
                    visit(value, visible, Setting.OTHER);
                }
            }
        }
        children(node, rest, visible);
        return outputs;
    }

    private void from(Node node, List<Item> outer, List<Item> own) {
        Node alias = node.optionalChild("alias");
        String name = node.text("relname");
        List<String> columns = List.of();
        if (node.is("JoinExpr")) {
            from(node.child("larg"), outer, own);
            from(node.child("rarg"), outer, own);
            children(node, List.of("quals"), Lists.concat(outer, own));
        } else if (node.is("RangeTableSample")) {
            from(node.child("relation"), outer, own);
            children(node, List.of("args", "repeatable"), outer);
        } else if (node.isRelation()) {
            columns = !node.has("schemaname") && ctes.containsKey(name)
                    ? ctes.get(name)
                    : catalog.relation(node.relationName())
                            .map(it -> Lists.map(it.columns(), Relation.Column::name))
                            .orElse(columns);
        } else if (node.is("RangeSubselect")) {
            columns = statement(node.child("subquery"), node.flag("lateral") ? Lists.concat(outer, own) : outer);
        } else {
            children(node, node.fields().keySet(), Lists.concat(outer, own));
            columns = columnsOfFunctions(node, alias);
        }
        own.add(
                alias == null
                        ? new Item(name, columns)
                        : new Item(alias.text("aliasname"), renamed(columns, alias.names("colnames"))));
    }

    private List<String> columnsOfFunctions(Node item, @Nullable Node alias) {
        List<String> columns = Lists.map(item.children("coldeflist"), column -> column.text("colname"));
        for (Node function : item.has("coldeflist") ? List.<Node>of() : item.children("functions")) {
            Node call = function.children("items").getFirst();
            if (call.has("funcname")) {
                Name name = Name.of(call.names("funcname"));
                List<String> known = catalog.routine(name).map(Routine::columns).orElse(List.of());
                columns.addAll(
                        !known.isEmpty() ? known : List.of(alias == null ? name.name() : alias.text("aliasname")));
            }
        }
        return columns;
    }

    private static List<String> namesOf(Node target, List<Item> items) {
        Node value = target.child("val");
        while (value.is("TypeCast")) {
            value = value.child("arg");
        }
        List<String> names = value.is("ColumnRef")
                ? value.names("fields")
                : value.is("FuncCall") ? value.names("funcname") : List.of("?column?");
        if (target.has("name") || !names.getLast().isEmpty()) {
            return List.of(target.has("name") ? target.text("name") : names.getLast());
        }
        return items.stream()
                .filter(item -> names.size() == 1 || item.name().equals(names.get(names.size() - 2)))
                .flatMap(item -> item.columns().stream())
                .toList();
    }

    private static List<String> renamed(List<String> columns, List<String> given) {
        return Lists.concat(given, columns.subList(Math.min(given.size(), columns.size()), columns.size()));
    }

    private static boolean isColumn(List<String> names, List<Item> visible) {
        return visible.stream()
                .anyMatch(item -> names.size() == 1
                        ? item.columns().contains(names.getFirst())
                                || item.name().equals(names.getFirst())
                        : item.name().equals(names.get(names.size() - 2))
                                && item.columns().contains(names.getLast()));
    }
}
