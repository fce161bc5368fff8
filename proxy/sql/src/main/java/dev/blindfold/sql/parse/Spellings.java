package dev.blindfold.sql.parse;

import dev.blindfold.sql.catalog.Name;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The names that a statement of any kind spells, before any is looked up. */
public final class Spellings {
    private Spellings() {}

    public static Set<Name> relations(ParsedStatement statement) {
        return find(statement, node -> node.isRelation() ? node.relationName() : null);
    }

    /** The relation that it writes or alters. */
    public static Optional<Name> target(ParsedStatement statement) {
        return Optional.ofNullable(statement.node().optionalChild("relation")).map(Node::relationName);
    }

    public static Set<Name> functions(ParsedStatement statement) {
        return find(statement, node -> node.is("FuncCall") ? Name.of(node.names("funcname")) : null);
    }

    /** With the procedure of a CALL, whose node has no type of its own. */
    public static Set<Name> routines(ParsedStatement statement) {
        return find(statement, node -> node.has("funcname") ? Name.of(node.names("funcname")) : null);
    }

    /** With the calls that may be casts to array types. */
    public static Set<Name> types(ParsedStatement statement) {
        Set<Name> types = find(
                statement,
                node -> node.has("typemod") && node.has("names") && !node.flag("pct_type")
                        ? Name.of(node.names("names"))
                        : null);
        functions(statement).stream()
                .filter(name -> name.name().startsWith("_"))
                .forEach(types::add);
        return types;
    }

    /** The dotted names before each {@code %TYPE}. */
    public static Set<List<String>> typesOfColumns(ParsedStatement statement) {
        return find(statement, node -> node.flag("pct_type") ? node.names("names") : null);
    }

    private static <T> Set<T> find(ParsedStatement statement, Function<Node, @Nullable T> reader) {
        Set<T> found = new LinkedHashSet<>();
        statement.node().walk(node -> {
            T item = reader.apply(node);
            if (item != null) {
                found.add(item);
            }
        });
        return found;
    }
}
