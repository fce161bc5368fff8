package dev.blindfold.server.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Row;
import dev.blindfold.server.execute.Lookups;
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
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What WHERE CURRENT OF needs of a cursor: two more outputs for each table that it may be used on, which the client does
 * not see. They are the OID of the row's own table and its ctid.
 *
 * @param statement the DECLARE, with those outputs
 * @param tables the OIDs of those tables, as the query names them
 */
record Addresses(ParsedStatement statement, List<String> tables) {
    private static final String CHANGEABLE = """
            SELECT oid FROM pg_catalog.pg_class
            WHERE oid OPERATOR(pg_catalog.=) pg_catalog.to_regclass($1) AND relkind OPERATOR(pg_catalog.=) ANY ('{r,p}')
              AND pg_catalog.has_table_privilege(oid, 'SELECT')
              AND (pg_catalog.has_table_privilege(oid, 'DELETE') OR pg_catalog.has_any_column_privilege(oid, 'UPDATE'))""";

    /** Empty unless the cursor locks rows, or reads one table row for row. */
    static Optional<Addresses> of(ClientState state, ParsedStatement declare) {
        Node query = declare.node().child("query");
        List<Node> from = query.children("fromClause");
        boolean locks = query.has("lockingClause");
        if (Declaration.of(declare.node()).isHeld()
                || !(locks || (from.size() == 1 && !from.getFirst().is("JoinExpr") && isRowForRow(state, query)))) {
            return Optional.empty();
        }
        List<String> tables = new ArrayList<>();
        List<String> outputs = new ArrayList<>();
        // With a WITH, a name may not be a table's.
        for (Node table : query.has("withClause")
                ? List.<Node>of()
                : from.stream().flatMap(Addresses::tablesIn).toList()) {
            Name name = table.relationName();
            String qualified = (name.schema() == null ? "" : Name.quote(name.schema()) + ".") + Name.quote(name.name());
            for (Row found : isLocked(query, table) ? state.database().query(CHANGEABLE, qualified) : List.<Row>of()) {
                tables.add(found.text(0));
                outputs.add(
                        "%1$s.tableoid::pg_catalog.text AS \"row's table\", %1$s.ctid::pg_catalog.text AS \"row's place\""
                                .formatted(Name.quote(aliasOf(table))));
            }
        }
        return tables.isEmpty()
                ? Optional.of(new Addresses(declare, tables))
                : Optional.of(new Addresses(
                        withOutputs(declare, (query.has("targetList") ? ", " : " ") + String.join(", ", outputs)),
                        tables));
    }

    static String aliasOf(Node table) {
        return table.has("alias") ? table.child("alias").text("aliasname") : table.text("relname");
    }

    static List<String> last(Row row, int count) {
        int first = row.values().size() - count;
        return Lists.generate(count, i -> Objects.requireNonNullElse(row.optionalText(first + i), ""));
    }

    private static boolean isRowForRow(ClientState state, Node query) {
        if (Stream.of("distinctClause", "groupClause", "havingClause").anyMatch(query::has)) {
            return false;
        }
        Query tree = (Query) StatementBuilder.statement(query);
        Effects effects = new Effects(new Lookups(state.catalog()));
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
    private static ParsedStatement withOutputs(ParsedStatement declare, String outputs) {
        Node query = declare.node().child("query");
        int firstTable = query.children("fromClause").stream()
                        .flatMap(Addresses::tablesIn)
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
        return ParsedStatement.parse(
                new String(text, 0, at, UTF_8) + outputs + " " + new String(text, at, text.length - at, UTF_8));
    }
}
