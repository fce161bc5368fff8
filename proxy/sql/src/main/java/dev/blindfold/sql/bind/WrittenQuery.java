package dev.blindfold.sql.bind;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.sql.parse.StatementBuilder;
import dev.blindfold.sql.tree.Statement;
import java.util.Collections;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;

/** A query inside a definition. It is read as a tree only on demand, because one over plain tables may use any syntax. */
public final class WrittenQuery {
    private final ParsedStatement source;
    private final Node node;

    public WrittenQuery(ParsedStatement source, Node node) {
        this.source = source;
        this.node = node;
    }

    public static WrittenQuery parse(String sql) {
        ParsedStatement statement = ParsedStatement.parse(sql);
        return new WrittenQuery(statement, statement.node());
    }

    /** As {@link References#of}. */
    public References references(Catalog catalog) {
        return References.of(node, catalog, errors());
    }

    /** Whether one of its strings is, in lower case, among these. */
    public boolean mentions(Set<String> strings) {
        Set<String> found = new HashSet<>();
        node.walk(part -> found.add(part.text("sval").toLowerCase(Locale.ROOT)));
        return !Collections.disjoint(found, strings);
    }

    /** As {@link Callees#mayBeIn}. */
    public boolean mayCallTrusted(Catalog catalog) {
        return Callees.mayBeIn(node, catalog);
    }

    public boolean hasParameters() {
        Set<String> types = new HashSet<>();
        node.walk(part -> types.add(part.type()));
        return types.contains("ParamRef");
    }

    public Statement tree() {
        return StatementBuilder.statement(node);
    }

    public Bound bindUnexpanded(Catalog catalog) {
        return Binder.bindUnexpanded(tree(), catalog, errors());
    }

    public Errors errors() {
        return new Errors(source);
    }
}
