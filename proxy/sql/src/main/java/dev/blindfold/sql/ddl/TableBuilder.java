package dev.blindfold.sql.ddl;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Fields;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds the typed parts of a table's definition. A node or a field that it does not know is a refusal. */
final class TableBuilder {
    private static final String CONSTRAINT_FIELDS =
            "contype conname deferrable initdeferred is_enforced skip_validation"
                    + " initially_valid is_no_inherit raw_expr generated_when generated_kind nulls_not_distinct keys"
                    + " without_overlaps including exclusions options indexname indexspace access_method where_clause pktable"
                    + " fk_attrs pk_attrs fk_with_period pk_with_period fk_matchtype fk_upd_action fk_del_action fk_del_set_cols";

    private final Node statement;
    private final SqlText text;

    TableBuilder(ParsedStatement parsed) {
        statement = parsed.node();
        text = new SqlText(parsed);
    }

    TableCreation creation() {
        Node node = Fields.only(
                statement.is("CreateForeignTableStmt") ? statement.child("base") : statement,
                "relation tableElts inhRelations partbound partspec ofTypename options oncommit tablespacename"
                        + " accessMethod if_not_exists");
        Node relation = node.child("relation");
        Name table = relation.text("relpersistence").equals("t")
                ? new Name("pg_temp", relation.text("relname"))
                : relation.relationName();
        List<Name> parents = Lists.map(node.children("inhRelations"), Node::relationName);
        List<Node> nodes = node.children("tableElts");
        if (nodes.isEmpty()) {
            return new TableCreation(table, List.of(), parents, node.has("partbound"), text.text(text.whole()), "");
        }
        SqlText.Span list = text.parenthesized(relation.location());
        List<SqlText.Span> spans = text.items(list);
        return new TableCreation(
                table,
                Lists.generate(nodes.size(), i -> element(nodes.get(i), spans.get(i))),
                parents,
                node.has("partbound"),
                text.text(text.between(text.whole().start(), list.start() - 1)),
                text.text(text.from(list.end() + 1)));
    }

    private TableCreation.Element element(Node node, SqlText.Span span) {
        return switch (node.type()) {
            case "ColumnDef" -> column(node, span.end());
            case "Constraint" -> constraint(node, span.end());
            case "TableLikeClause" ->
                new TableCreation.Like(
                        Fields.only(node, "relation options").child("relation").relationName(),
                        node.number("options"),
                        text.text(span));
            default -> throw Fields.unknown(node.type());
        };
    }

    ColumnDefinition column(Node node, int end) {
        Fields.only(node, "colname typeName compression is_local storage_name collClause constraints fdwoptions");
        List<Node> all = Lists.concat(node.children("constraints"), node.children("collClause"));
        // Words such as DEFERRABLE are nodes of their own, and go with the constraint before them.
        List<Node> clauses = all.stream()
                .filter(each -> !each.text("contype").startsWith("CONSTR_ATTR_"))
                .sorted(Comparator.comparingInt(Node::location))
                .toList();
        List<Constraint> constraints = Lists.generate(clauses.size(), i -> {
            Node clause = clauses.get(i);
            SqlText.Span span = text.between(
                    clause.location(),
                    i + 1 < clauses.size() ? clauses.get(i + 1).location() : end);
            boolean unenforced = all.stream()
                    .anyMatch(each ->
                            each.text("contype").equals("CONSTR_ATTR_NOT_ENFORCED") && span.contains(each.location()));
            return clause.has("collname")
                    ? new Constraint.Collate(Name.of(clause.names("collname")), text.text(span))
                    : constraint(clause, span, node.text("colname"), unenforced);
        });
        SqlText.Span rest = text.between(
                text.dottedName(node.location()).end(),
                clauses.isEmpty() ? end : clauses.getFirst().location());
        int typeEnd = !node.has("typeName")
                ? rest.start()
                : Stream.of("storage", "compression", "options")
                        .flatMap(word -> text.find(rest, word).stream())
                        .mapToInt(SqlText.Span::start)
                        .filter(start -> start >= text.dottedName(rest.start()).end())
                        .min()
                        .orElse(rest.end());
        return new ColumnDefinition(
                node.text("colname"),
                text.text(text.between(rest.start(), typeEnd)),
                text.text(text.between(typeEnd, rest.end())),
                node.has("storage_name"),
                constraints);
    }

    /** One of the table's. */
    Constraint constraint(Node node, int end) {
        return constraint(node, text.between(node.location(), end), null, false);
    }

    private Constraint constraint(Node node, SqlText.Span span, @Nullable String column, boolean unenforced) {
        String name = Fields.only(node, CONSTRAINT_FIELDS).text("conname");
        String sql = text.text(span);
        return switch (node.text("contype")) {
            case "CONSTR_CHECK" -> check(node, span, unenforced);
            case "CONSTR_FOREIGN" -> reference(node, span, column);
            case "CONSTR_EXCLUSION" -> exclusion(node, sql);
            case "CONSTR_DEFAULT" ->
                new Constraint.Default(
                        new Clause(text.text(text.between(
                                text.find(span, "default").getFirst().end(), span.end()))),
                        sql);
            case "CONSTR_GENERATED" ->
                new Constraint.Generated(
                        clauseIn(text.parenthesized(span.start())),
                        node.text("generated_kind").equals("s"));
            case "CONSTR_IDENTITY" -> new Constraint.Identity(sql);
            case "CONSTR_NOTNULL" -> new Constraint.NotNull(name, sql);
            case "CONSTR_PRIMARY", "CONSTR_UNIQUE", "CONSTR_NULL" -> {
                List<String> keys = node.names("keys");
                yield node.flag("without_overlaps")
                        ? new Constraint.Exclusion(name, keys.subList(0, keys.size() - 1), List.of(keys.getLast()), sql)
                        : new Constraint.Simple(name, sql);
            }
            default -> throw Fields.unknown(node.text("contype"));
        };
    }

    private Constraint check(Node node, SqlText.Span span, boolean unenforced) {
        SqlText.Span condition = text.parenthesized(span.start());
        return new Constraint.Check(
                node.text("conname"),
                clauseIn(condition),
                text.text(text.between(condition.end() + 1, span.end())),
                unenforced || !node.flag("is_enforced")
                        ? EncryptedColumn.Check.State.NOT_ENFORCED
                        : node.flag("skip_validation")
                                ? EncryptedColumn.Check.State.NOT_VALID
                                : EncryptedColumn.Check.State.VALID,
                !node.flag("is_no_inherit"));
    }

    private Constraint reference(Node node, SqlText.Span span, @Nullable String column) {
        int word = text.find(span, "references").getFirst().start();
        return new Constraint.Reference(
                node.text("conname"),
                column == null ? node.names("fk_attrs") : List.of(column),
                node.child("pktable").relationName(),
                node.names("pk_attrs"),
                column == null
                        ? text.text(span)
                        : "%s FOREIGN KEY (%s) %s"
                                .formatted(
                                        text.text(text.between(span.start(), word)),
                                        Name.quote(column),
                                        text.text(text.between(word, span.end()))));
    }

    private static Constraint exclusion(Node node, String sql) {
        List<String> matched = new ArrayList<>();
        List<String> computed = new ArrayList<>();
        for (Node pair : node.children("exclusions")) {
            Node key = pair.children("items").getFirst();
            String operator = pair.children("items").getLast().names("items").getLast();
            if (key.has("name")) {
                boolean matches = Set.of("=", "<>").contains(operator) && !key.has("opclass") && !key.has("collation");
                (matches ? matched : computed).add(key.text("name"));
            }
        }
        node.walk(part -> {
            if (part.is("ColumnRef")) {
                computed.add(part.names("fields").getLast());
            }
        });
        return new Constraint.Exclusion(node.text("conname"), matched, computed, sql);
    }

    /** Without the comments at its ends, which could swallow what is put after it. */
    Clause clauseIn(SqlText.Span span) {
        return new Clause(text.text(text.between(span.start(), span.end())));
    }
}
