package dev.blindfold.sql.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.parse.Token;
import dev.blindfold.sql.secrecy.Effects;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.SortKey;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.Trees;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/** The tables of a DECLARE on which WHERE CURRENT OF may be used. */
public final class CursorTables {
    public record Table(Name name, String alias) {}

    private CursorTables() {}

    /** Whether the cursor locks rows, or reads one source row for row. */
    public static boolean mayBeOnRows(ParsedStatement declare, Catalog catalog) {
        Node query = declare.node().child("query");
        List<Node> from = query.children("fromClause");
        return !Declaration.of(declare).isHeld()
                && (query.has("lockingClause")
                        || (from.size() == 1 && !from.getFirst().is("JoinExpr") && isRowForRow(catalog, query)));
    }

    /** For such a cursor. With a WITH, a name may not be a table's. */
    public static List<Table> of(ParsedStatement declare) {
        Node query = declare.node().child("query");
        return query.children("fromClause").stream()
                .filter(_ -> !query.has("withClause"))
                .flatMap(CursorTables::tablesIn)
                .filter(table -> isLocked(query, table))
                .map(table -> new Table(table.relationName(), aliasOf(table)))
                .toList();
    }

    static String aliasOf(Node table) {
        return table.has("alias") ? table.child("alias").text("aliasname") : table.text("relname");
    }

    private static boolean isRowForRow(Catalog catalog, Node query) {
        if (Stream.of("distinctClause", "groupClause", "havingClause").anyMatch(query::has)) {
            return false;
        }
        Query tree = (Query) StatementBuilder.statement(query);
        Effects effects = new Effects(catalog);
        // An aggregate in a subquery may belong to the outer query.
        return Lists.concat(
                        Target.values(((Query.Select) tree.body()).targets()), Lists.map(tree.order(), SortKey::value))
                .stream()
                .flatMap(output -> Trees.inventory(output).expressions().stream())
                .noneMatch(effects::spansRows);
    }

    private static Stream<Node> tablesIn(Node item) {
        if (item.is("JoinExpr") && !item.has("alias")) {
            return Stream.concat(tablesIn(item.child("larg")), tablesIn(item.child("rarg")));
        }
        return item.isRelation() ? Stream.of(item) : Stream.empty();
    }

    private static boolean isLocked(Node query, Node table) {
        return !query.has("lockingClause")
                || query.children("lockingClause").stream()
                        .map(lock -> Lists.map(lock.children("lockedRels"), it -> it.text("relname")))
                        .anyMatch(names -> names.isEmpty() || names.contains(aliasOf(table)));
    }

    /** They go last, where they change no ordinal: before the last FROM that precedes the first table. */
    public static ParsedStatement withOutputs(ParsedStatement declare, String outputs) {
        Node query = declare.node().child("query");
        int firstTable = query.children("fromClause").stream()
                        .flatMap(CursorTables::tablesIn)
                        .mapToInt(Node::location)
                        .min()
                        .orElseThrow()
                - declare.start();
        byte[] text = declare.sql().getBytes(UTF_8);
        Lexer lexer = new Lexer(text, 0);
        // For each open parenthesis, the last FROM inside it; for none, the last outside all.
        Deque<Integer> froms = new ArrayDeque<>(List.of(-1));
        String previous = "";
        for (Token token = lexer.next(); token != null && token.start() < firstTable; token = lexer.next()) {
            String word = token.text(text).toUpperCase(Locale.ROOT);
            if (word.equals("(")) {
                froms.push(froms.element());
            } else if (word.equals(")")) {
                froms.pop();
            } else if (word.equals("FROM") && !Set.of("DISTINCT", "ROWS").contains(previous)) {
                froms.pop();
                froms.push(token.start());
            }
            previous = word;
        }
        int at = froms.element();
        return declare.replacing(at, at, (query.has("targetList") ? ", " : " ") + outputs + " ");
    }
}
