package dev.blindfold.sql.ddl;

import dev.blindfold.sql.bind.Errors;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * CREATE FUNCTION or CREATE PROCEDURE.
 *
 * @param body as written; an unquoted one starts with its RETURN or BEGIN ATOMIC
 * @param types the names of those that it takes and returns
 * @param columnTypes where it takes a column's type with %TYPE
 */
public record CreateRoutine(
        ParsedStatement source,
        Name name,
        String language,
        String body,
        boolean isUnquoted,
        List<Code.Argument> arguments,
        List<String> types,
        List<ColumnType> columnTypes)
        implements CodeStatement {
    public record ColumnType(Name table, String column, int location) {}

    static CreateRoutine of(ParsedStatement statement) {
        Node node = statement.node();
        List<String> types = new ArrayList<>();
        List<ColumnType> columnTypes = new ArrayList<>();
        Lists.concat(Lists.map(node.children("parameters"), it -> it.child("argType")), node.children("returnType"))
                .forEach(type -> {
                    List<String> names = type.names("names");
                    if (type.flag("pct_type") && names.size() > 1) {
                        columnTypes.add(new ColumnType(
                                Name.of(names.subList(0, names.size() - 1)), names.getLast(), type.location()));
                    } else {
                        types.addAll(List.of(names.getLast(), names.getLast().replaceFirst("^_", "")));
                    }
                });
        SqlText text = new SqlText(statement);
        boolean isUnquoted = node.has("sql_body");
        return new CreateRoutine(
                statement,
                Name.of(node.names("funcname")),
                CodeStatement.option(node, "options", "language").orElse("sql"),
                isUnquoted
                        ? text.text(unquoted(text))
                        : CodeStatement.option(node, "options", "as").orElse(""),
                isUnquoted,
                Lists.map(
                        node.children("parameters"), it -> new Code.Argument(it.text("name"), 'i', SqlType.TEXT, null)),
                types,
                columnTypes);
    }

    /** Enough of it to tell what its body uses. */
    public Code outline() {
        return Code.unnamed(language, body, Code.VOID, arguments);
    }

    /**
     * The statement with the declared type of each encrypted column for its %TYPE, which would be the cell's. Empty if
     * it can be sent as written.
     *
     * @param quoting whether to put an unquoted body in quotes, so that the database does not bind it
     */
    public Optional<String> edited(Catalog catalog, boolean quoting) {
        SqlText text = new SqlText(source);
        for (ColumnType type : columnTypes) {
            catalog.relation(type.table())
                    .flatMap(table -> table.column(type.column()))
                    .filter(column -> column.encrypted() != null)
                    .ifPresent(column -> text.replace(
                            new SqlText.Span(
                                    type.location(),
                                    text.skip(text.dottedName(type.location()).end(), "%", "type")),
                            catalog.spelling(column.type())));
        }
        if (quoting && isUnquoted) {
            String clause =
                    CodeStatement.option(source.node(), "options", "language").isEmpty() ? "LANGUAGE sql " : "";
            text.replace(unquoted(text), clause + "AS " + SqlText.literal(qualifiedBody(catalog)));
        }
        String sql = text.text(text.whole());
        return Optional.of(sql).filter(_ -> !sql.equals(new SqlText(source).text(text.whole())));
    }

    /** The names in an unquoted body mean for good what they mean when it is made. */
    public String qualifiedBody(Catalog catalog) {
        SqlText text = new SqlText(source);
        qualify(source, source.node().children("sql_body"), text, catalog);
        return text.text(unquoted(text));
    }

    /** Gives their schemas to the relations and users' functions that these parts of a statement name. */
    static void qualify(ParsedStatement source, List<Node> parts, SqlText text, Catalog catalog) {
        Set<String> commonTables = new HashSet<>();
        source.node().walk(node -> commonTables.add(node.text("ctename")));
        parts.forEach(part -> part.walk(node -> {
            Optional<String> schema = Optional.empty();
            if (node.isRelation() && !node.has("schemaname") && !commonTables.contains(node.text("relname"))) {
                schema = Optional.ofNullable(catalog.relation(node.relationName())
                        .orElseThrow(
                                () -> new Errors(source).noRelation(node.relationName(), new Position(node.location())))
                        .name()
                        .schema());
            } else if (node.is("FuncCall") && node.names("funcname").size() == 1) {
                schema = catalog.routine(Name.of(node.names("funcname")))
                        .map(it -> it.overloads().stream()
                                .map(each -> each.signature().schema())
                                .distinct()
                                .toList())
                        .filter(schemas -> schemas.size() == 1 && !schemas.contains("pg_catalog"))
                        .map(List::getFirst);
            }
            schema.ifPresent(
                    it -> text.replace(new SqlText.Span(node.location(), node.location()), Name.quote(it) + "."));
        }));
    }

    private static SqlText.Span unquoted(SqlText text) {
        return text.from(Stream.concat(
                        text.find(text.whole(), "return").stream(),
                        text.find(text.whole(), "begin").stream()
                                .filter(it -> text.skip(it.end(), "atomic") > it.end()))
                .mapToInt(SqlText.Span::start)
                .min()
                .orElseThrow());
    }
}
