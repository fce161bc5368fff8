package dev.blindfold.sql.introspect;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.introspect.EditedText.Edit;
import dev.blindfold.sql.parse.Lexer;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.Token;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Edits a query by token span: each system catalog becomes a subquery that applies its {@link Overlay}, each system
 * view becomes its own definition edited likewise, and the functions that print definitions become the proxy's. Safe
 * for many threads.
 */
public final class Introspection {
    private static final String INFORMATION_SCHEMA = "information_schema";
    private static final String PUBLICATION_TABLES = "pg_get_publication_tables";

    /** Statements that store their query, as CREATE VIEW does, are left alone. */
    private static final Set<String> QUERIES = Set.of(
            "SelectStmt",
            "InsertStmt",
            "UpdateStmt",
            "DeleteStmt",
            "MergeStmt",
            "DeclareCursorStmt",
            "PrepareStmt",
            "ExplainStmt",
            "CopyStmt",
            "CreateTableAsStmt");

    private static final Set<String> FUNCTIONS = Set.of(
            "pg_get_expr",
            "pg_get_constraintdef",
            "pg_get_indexdef",
            "pg_get_viewdef",
            "pg_get_functiondef",
            "pg_get_function_sqlbody",
            "pg_get_ruledef",
            "pg_get_triggerdef",
            PUBLICATION_TABLES,
            "obj_description");

    /** These would be wrong about a user's own objects if they were not edited. The others only show more. */
    private static final Set<String> DESCRIBING = Set.of(
            "pg_attribute",
            "pg_attrdef",
            "pg_constraint",
            "pg_index",
            "pg_indexes",
            "pg_views",
            "pg_matviews",
            "pg_policies",
            "pg_stats",
            "pg_seclabel",
            "pg_seclabels");

    /**
     * What a statement is like.
     *
     * @param mentioned the columns and functions that it names
     * @param searches whether it computes with views' definitions
     * @param unqualified the relation that a name without a schema means
     */
    private record Traits(
            Set<String> mentioned, boolean searches, boolean systemView, Function<String, Name> unqualified) {}

    private record Expansion(Name view, boolean searches) {}

    private final SystemRelations system;
    private final Map<Expansion, String> expanded = new ConcurrentHashMap<>();

    /** @param database runs a query on a connection of the proxy's own, whose search path is pg_catalog */
    public Introspection(SystemRelations.Reader database) {
        system = new SystemRelations(database);
    }

    /** The text to send for a statement that touches no encrypted relation: its own, unless it reads the catalogs. */
    public EditedText rewrite(ParsedStatement statement, Catalog catalog) {
        Node node = statement.node();
        if (!QUERIES.contains(node.type()) || node.text("objtype").equals("OBJECT_MATVIEW")) {
            return EditedText.of(statement, List.of());
        }
        Set<String> standard = informationSchemaIn(node, catalog);
        if (standard.isEmpty() && !mayReadCatalogs(statement)) {
            return EditedText.of(statement, List.of());
        }
        return edit(
                statement,
                DefinitionUses.computeWithThem(node),
                false,
                name -> new Name(standard.contains(name) ? INFORMATION_SCHEMA : "pg_catalog", name));
    }

    /** For a statement that uses an encrypted table, and so is printed from a plan instead of being edited. */
    public static void refuseDescriptions(ParsedStatement parsed, Catalog catalog) {
        Node statement = parsed.node();
        Set<String> names = informationSchemaIn(statement, catalog);
        statement.walk(node -> {
            String schema = node.text("schemaname");
            if (node.is("RangeVar")
                    && (schema.equals(INFORMATION_SCHEMA)
                            || (Set.of("", "pg_catalog").contains(schema)
                                    && DESCRIBING.contains(node.text("relname"))))) {
                names.add(node.text("relname"));
            } else if (node.is("FuncCall")
                    && isReplaced(node)
                    && node.names("funcname").getLast().startsWith("pg_")) {
                names.add(node.names("funcname").getLast());
            }
        });
        for (String name : names) {
            throw SqlException.refusal(
                    "a statement cannot use both an encrypted table and " + name,
                    "Query the system catalogs in a statement of their own.");
        }
    }

    /** The views of that schema which the statement names without it. */
    private static Set<String> informationSchemaIn(Node statement, Catalog catalog) {
        Set<String> names = new HashSet<>();
        Set<String> commonTables = new HashSet<>();
        statement.walk(node -> {
            if (node.is("RangeVar") && !node.has("schemaname")) {
                names.add(node.text("relname"));
            } else if (node.is("CommonTableExpr")) {
                commonTables.add(node.text("ctename"));
            }
        });
        names.removeAll(commonTables);
        names.removeIf(name -> catalog.relation(new Name(null, name))
                .filter(relation -> INFORMATION_SCHEMA.equals(relation.name().schema()))
                .isEmpty());
        return names;
    }

    /** Looks for {@code pg_}, {@code n_s} as in information_schema, or {@code j_} as in obj_description, in either case. */
    private static boolean mayReadCatalogs(ParsedStatement statement) {
        byte[] sql = statement.source();
        for (int at = statement.start() + 2; at < statement.end() - 1; at++) {
            if (sql[at] == '_') {
                int before = sql[at - 1] | 0x20;
                if (before == 'j'
                        || (before == 'g' && (sql[at - 2] | 0x20) == 'p')
                        || (before == 'n' && (sql[at + 1] | 0x20) == 's')) {
                    return true;
                }
            }
        }
        return false;
    }

    private EditedText edit(
            ParsedStatement statement, boolean searches, boolean systemView, Function<String, Name> unqualified) {
        Set<String> mentioned = new HashSet<>();
        Set<String> commonTables = new HashSet<>();
        Set<Node> untouchable = Collections.newSetFromMap(new IdentityHashMap<>());
        statement.node().walk(node -> {
            switch (node.type()) {
                case "ColumnRef" -> mentioned.add(node.names("fields").getLast());
                case "FuncCall" -> mentioned.add(node.names("funcname").getLast());
                case "CommonTableExpr" -> commonTables.add(node.text("ctename"));
                case "LockingClause" -> untouchable.addAll(node.children("lockedRels"));
                case "RangeTableSample" -> untouchable.add(node.child("relation"));
                default -> {}
            }
        });
        Traits traits = new Traits(mentioned, searches, systemView, unqualified);
        List<Edit> edits = new ArrayList<>();
        statement.node().walk(node -> {
            // The targets of INSERT, UPDATE, DELETE and COPY have no type in the tree.
            if (node.is("RangeVar")) {
                if (!untouchable.contains(node)
                        && (node.has("schemaname") || !commonTables.contains(node.text("relname")))) {
                    relation(statement, node, traits).ifPresent(edits::add);
                }
            } else if (node.is("FuncCall")) {
                edits.addAll(function(node, searches));
            } else if (node.is("CopyStmt") && node.has("relation") && !node.flag("is_from")) {
                copy(node, traits).ifPresent(edits::add);
            } else if (node.is("ColumnRef")) {
                column(node, traits).ifPresent(edits::add);
            } else if (node.has("groupClause")) {
                node.children("groupClause")
                        .forEach(item -> grouping(node, item, mentioned).ifPresent(edits::add));
            }
        });
        return EditedText.of(statement, edits);
    }

    private Optional<Edit> relation(ParsedStatement statement, Node node, Traits traits) {
        String name = node.text("relname");
        String alias = node.has("alias") ? "" : " " + Name.quote(name);
        int tokens = tokensOf(node);
        if (traits.systemView() && name.equals("pg_authid")) {
            // The view read it with its owner's privileges.
            return Optional.of(new Edit(node.location(), tokens, "pg_catalog.pg_roles" + alias));
        }
        return subquery(nameOf(node, traits), traits).map(sql -> {
            // Neither ONLY nor TABLE takes a subquery.
            List<Token> before = tokensBefore(statement, node.location());
            int start = before.size();
            int closing = 0;
            if (!node.flag("inh")) {
                closing = before.getLast().text(statement.source()).equals("(") ? 1 : 0;
                start -= 1 + closing;
            }
            boolean shorthand = before.get(start - 1).text(statement.source()).equalsIgnoreCase("table");
            start -= shorthand ? 1 : 0;
            return new Edit(
                    start == before.size() ? node.location() : before.get(start).start(),
                    before.size() - start + tokens + closing,
                    (shorthand ? "SELECT * FROM (" : "(") + sql + ")" + alias);
        });
    }

    private Optional<Edit> copy(Node copy, Traits traits) {
        Node relation = copy.child("relation");
        List<String> columns = copy.names("attlist");
        String outputs =
                columns.isEmpty() ? "*" : columns.stream().map(Name::quote).collect(Collectors.joining(", "));
        return Optional.of(nameOf(relation, traits))
                .filter(name -> Overlay.ALL.containsKey(name.name()))
                .flatMap(name -> subquery(name, traits))
                .map(sql -> new Edit(
                        relation.location(),
                        tokensOf(relation) + (columns.isEmpty() ? 0 : 2 * columns.size() + 1),
                        "(SELECT " + outputs + " FROM (" + sql + ") x)"));
    }

    private static Name nameOf(Node relation, Traits traits) {
        return relation.has("schemaname")
                ? relation.relationName()
                : traits.unqualified().apply(relation.text("relname"));
    }

    private static int tokensOf(Node relation) {
        return relation.has("catalogname") ? 5 : relation.has("schemaname") ? 3 : 1;
    }

    private Optional<String> subquery(Name name, Traits traits) {
        Overlay overlay = "pg_catalog".equals(name.schema()) ? Overlay.ALL.get(name.name()) : null;
        if (overlay != null) {
            return Optional.of((traits.mentioned().contains("pg_get_expr")
                            ? Overlay.PRINTABLE.getOrDefault(name.name(), overlay)
                            : overlay)
                    .sql(name.name(), system.columns(name.name(), traits.mentioned())));
        }
        if (!system.isExpandable(name)) {
            return Optional.empty();
        }
        // One view's expansion can need another's, which computeIfAbsent does not allow.
        Expansion key = new Expansion(name, traits.searches());
        String sql = expanded.get(key);
        if (sql == null) {
            sql = edit(
                            ParsedStatement.parse(system.definition(name)),
                            key.searches(),
                            true,
                            bare -> new Name("pg_catalog", bare))
                    .sql();
            expanded.put(key, sql);
        }
        return Optional.of(sql);
    }

    /** With a first argument {@code true}, pg_get_viewdef refuses to give a sealed definition. */
    private List<Edit> function(Node call, boolean searches) {
        List<String> name = call.names("funcname");
        String opening = searches && name.getLast().equals(DefinitionUses.FUNCTION) ? "(true, " : "(";
        boolean ofPolicy = name.getLast().equals("pg_get_expr")
                && call.children("args").stream()
                        .anyMatch(tree -> tree.is("ColumnRef")
                                && Set.of("polqual", "polwithcheck")
                                        .contains(tree.names("fields").getLast()));
        String replacement = ofPolicy ? "policy_text(" + searches + ", " : ownName(name.getLast()) + opening;
        return isReplaced(call)
                ? List.of(new Edit(call.location(), 2 * name.size(), "blindfold." + replacement))
                : List.of();
    }

    /** One function changed its parameters and columns in PostgreSQL 16, when subscriptions gained an origin. */
    private String ownName(String function) {
        return function.equals(PUBLICATION_TABLES)
                        && system.columns("pg_subscription", Set.of()).stream()
                                .noneMatch(column -> column.name().equals("suborigin"))
                ? function + "_15"
                : function;
    }

    private static boolean isReplaced(Node call) {
        List<String> name = call.names("funcname");
        boolean builtin =
                name.size() == 1 || (name.size() == 2 && name.getFirst().equals("pg_catalog"));
        return builtin && FUNCTIONS.contains(name.getLast());
    }

    /** A subquery has no schema, so {@code pg_catalog.pg_class.oid} loses its first part. */
    private Optional<Edit> column(Node reference, Traits traits) {
        List<String> name = reference.names("fields");
        return name.size() == 3
                        && subquery(new Name(name.get(0), name.get(1)), traits).isPresent()
                ? Optional.of(new Edit(reference.location(), 2, " "))
                : Optional.empty();
    }

    /** A subquery has no primary key, so {@code GROUP BY c.oid} has to list the columns that the key stood for. */
    private Optional<Edit> grouping(Node select, Node item, Set<String> mentioned) {
        List<String> name = item.is("ColumnRef") ? item.names("fields") : List.of();
        if (name.isEmpty() || name.size() > 2 || !name.getLast().equals("oid")) {
            return Optional.empty();
        }
        List<Node> sources = select.children("fromClause").stream()
                .flatMap(Introspection::joined)
                .toList();
        return sources.stream()
                .filter(source -> Set.of("", "pg_catalog").contains(source.text("schemaname"))
                        && Overlay.ALL.containsKey(source.text("relname")))
                .filter(source ->
                        name.size() == 1 ? sources.size() == 1 : aliasOf(source).equals(name.getFirst()))
                .findFirst()
                .map(source -> system.columns(source.text("relname"), mentioned).stream()
                        .filter(column -> mentioned.contains(column.name()))
                        .map(column -> Name.quote(aliasOf(source)) + "." + Name.quote(column.name()) + ", ")
                        .collect(Collectors.joining()))
                .map(columns -> new Edit(item.location(), 0, columns));
    }

    private static Stream<Node> joined(Node source) {
        return source.is("JoinExpr")
                ? Stream.concat(joined(source.child("larg")), joined(source.child("rarg")))
                : Stream.of(source);
    }

    private static String aliasOf(Node source) {
        return source.has("alias") ? source.child("alias").text("aliasname") : source.text("relname");
    }

    private static List<Token> tokensBefore(ParsedStatement statement, int location) {
        Lexer lexer = new Lexer(statement.source(), statement.start());
        List<Token> tokens = new ArrayList<>();
        for (Token token = lexer.next(); token != null && token.start() < location; token = lexer.next()) {
            tokens.add(token);
        }
        return tokens;
    }
}
