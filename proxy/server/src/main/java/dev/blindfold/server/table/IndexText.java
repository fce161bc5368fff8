package dev.blindfold.server.table;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.ddl.SqlText;
import dev.blindfold.sql.parse.Node;
import dev.blindfold.sql.parse.ParsedStatement;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Translates CREATE INDEX from the columns that users see to those that hold ciphertext. */
final class IndexText {
    private static final Set<String> CELL_METHODS = Set.of("btree", "hash", "brin");
    private static final Set<String> BYTEWISE_COLLATIONS = Set.of("C", "POSIX", "default", "ucs_basic");

    private final Node statement;
    private final SqlText text;
    private final List<Node> elements;
    private final List<SqlText.Span> spans;
    private final Map<String, EncryptedColumn> columns;
    private final Map<Integer, Key> keys = new TreeMap<>();
    private boolean usesCompanion;

    /** A key of the index that is an encrypted column, or one of its companions. */
    record Key(EncryptedColumn column, Facet facet, KeyNote note) {}

    /** @param columns the encrypted columns of the index's table, by name */
    IndexText(ParsedStatement parsed, Map<String, EncryptedColumn> columns) {
        statement = parsed.node();
        text = new SqlText(parsed);
        elements = statement.children("indexParams");
        spans = text.items(text.parenthesized(statement.child("relation").location()));
        this.columns = columns;
    }

    static Map<String, EncryptedColumn> columnsOf(Relation table) {
        return TableColumn.encryptedIn(table).stream().collect(Collectors.toMap(TableColumn::name, TableColumn::entry));
    }

    /** The index that the labels can use. Refuses one that could not work. */
    String physical(Function<List<String>, String> namer) {
        return physical(namer, Key::note);
    }

    /** @param judge spells the note of a key that has one */
    String physical(Function<List<String>, String> namer, Function<Key, KeyNote> judge) {
        for (int index = 0; index < elements.size(); index++) {
            translate(index);
        }
        Node predicate = statement.optionalChild("whereClause");
        if (predicate != null) {
            requireOnlyNullTests(predicate);
        }
        if (usesCompanion && !statement.has("idxname")) {
            SqlText.Span on = text.find(text.whole(), "on").getFirst();
            text.replace(on, Name.quote(namer.apply(elementNames())) + " ON");
        }
        return withNotes(judge);
    }

    private String withNotes(Function<Key, KeyNote> judge) {
        Optional<SqlText.Span> where = text.find(text.whole(), "where").stream().findFirst();
        String written = where.map(word -> text.text(text.from(word.end()))).orElse("true");
        String predicate = written;
        for (Map.Entry<Integer, Key> key : keys.entrySet()) {
            KeyNote note = key.getValue().note().isEmpty() ? key.getValue().note() : judge.apply(key.getValue());
            predicate = note.isEmpty() ? predicate : note.around(predicate, key.getKey() + 1);
        }
        return predicate.equals(written)
                ? text.text(text.whole())
                : text.text(text.between(
                                text.whole().start(),
                                where.map(SqlText.Span::start)
                                        .orElse(text.whole().end())))
                        + " WHERE " + predicate;
    }

    /** An index that the database printed, for its table and all partitions. With {@code unnamed}, it has no name. */
    String withPartitions(boolean unnamed) {
        SqlText.Span on = text.find(text.whole(), "on").getFirst();
        int named = unnamed ? text.find(text.whole(), "index").getFirst().end() : on.start();
        // The database prints a partitioned index without the indexes of its partitions.
        text.replace(new SqlText.Span(named, statement.child("relation").location()), " ON ");
        return text.text(text.whole());
    }

    private void translate(int index) {
        Node element = elements.get(index);
        SqlText.Span span = spans.get(index);
        Node expression = element.optionalChild("expr");
        String name = expression == null ? element.text("name") : columnIn(expression);
        Facet facet = Facet.CELL;
        if (expression != null && foldOf(expression) != null) {
            facet = requireNonNull(foldOf(expression));
            name = columnIn(withoutCasts(expression).children("args").getFirst());
        }
        EncryptedColumn column = columns.get(name);
        if (column == null) {
            if (expression != null) {
                refuseMentions(expression, Set.of());
            }
            return;
        }
        if (statement.flag("unique")
                && element.has("collation")
                && !BYTEWISE_COLLATIONS.contains(element.names("collation").getLast())) {
            throw cannotIndex(column, "with a collation of its own", "Leave COLLATE out.");
        }
        KeyNote note = KeyNote.of(element, text, span);
        boolean byCell = CELL_METHODS.contains(statement.text("accessMethod"));
        // The trigram companion implies its operator class.
        keys.put(
                index,
                byCell
                        ? new Key(column, facet, note)
                        : new Key(column, Facet.GRAMS, new KeyNote(note.collation(), "")));
        if (!byCell) {
            text.replace(span, Name.quote(column.companion(trigrams(element, column))));
            usesCompanion = true;
        } else if (facet == Facet.CELL) {
            if (statement.flag("unique") && !column.key().format().isComparable()) {
                throw Indexes.notComparable(describe(), column);
            }
            text.replace(span, Name.quote(name) + ordering(element));
        } else if (column.facets().contains(facet)) {
            text.replace(span, Name.quote(column.companion(facet)) + ordering(element));
            usesCompanion = true;
        } else {
            throw cannotIndex(column, "in lower or upper case", "Add nocase to the column's label.");
        }
    }

    private Facet trigrams(Node element, EncryptedColumn column) {
        if (!statement.text("accessMethod").equals("gin")
                || !element.names("opclass").contains("gin_trgm_ops")) {
            throw cannotIndex(
                    column,
                    "with " + statement.text("accessMethod"),
                    "The labels search and like bring their own indexes; equality and order use btree.");
        }
        if (!column.label().has(Capability.LIKE)) {
            throw cannotIndex(column, "by trigrams", "Add like to the column's label.");
        }
        return Facet.GRAMS;
    }

    private void requireOnlyNullTests(Node predicate) {
        Set<Node> tested = Collections.newSetFromMap(new IdentityHashMap<>());
        predicate.walk(node -> {
            if (node.is("NullTest")) {
                tested.add(node.child("arg"));
            }
        });
        refuseMentions(predicate, tested);
    }

    private void refuseMentions(Node expression, Set<Node> allowed) {
        expression.walk(node -> {
            EncryptedColumn column =
                    node.is("ColumnRef") ? columns.get(node.names("fields").getLast()) : null;
            if (column != null && !allowed.contains(node)) {
                throw cannotIndex(
                        column,
                        "through this expression",
                        "An index can have the column itself, its lower or upper with the label nocase, and IS NULL in its WHERE.");
            }
        });
    }

    /** What PostgreSQL calls the index's columns, of which it makes the index's name. */
    List<String> elementNames() {
        List<String> names = new ArrayList<>();
        for (Node element : Stream.concat(elements.stream(), statement.children("indexIncludingParams").stream())
                .toList()) {
            String base = element.has("name") ? element.text("name") : nameOf(element.child("expr"));
            String name = base;
            for (int number = 1; names.contains(name); number++) {
                name = base + number;
            }
            names.add(name);
        }
        return names;
    }

    private static String nameOf(Node expression) {
        return switch (expression.type()) {
            case "FuncCall" -> expression.names("funcname").getLast();
            case "ColumnRef" -> expression.names("fields").getLast();
            case "TypeCast", "CollateClause" -> nameOf(expression.child("arg"));
            case "CoalesceExpr" -> "coalesce";
            default -> "expr";
        };
    }

    private static @Nullable Facet foldOf(Node expression) {
        Node call = withoutCasts(expression);
        if (!call.is("FuncCall") || call.children("args").size() != 1) {
            return null;
        }
        return switch (String.join(".", call.names("funcname"))) {
            case "lower", "pg_catalog.lower" -> Facet.LOWER;
            case "upper", "pg_catalog.upper" -> Facet.UPPER;
            default -> null;
        };
    }

    /** The name of the column that an expression is, or nothing. */
    private static String columnIn(Node expression) {
        Node bare = withoutCasts(expression);
        return bare.is("ColumnRef") ? bare.names("fields").getLast() : "";
    }

    /** The database prints varchar arguments with a cast to text. */
    private static Node withoutCasts(Node expression) {
        boolean toText = expression.is("TypeCast")
                && expression.child("typeName").names("names").getLast().equals("text")
                && !expression.child("typeName").has("arrayBounds");
        return toText ? withoutCasts(expression.child("arg")) : expression;
    }

    private static String ordering(Node element) {
        return (element.text("ordering").equals("SORTBY_DESC") ? " DESC" : "")
                + switch (element.text("nulls_ordering")) {
                    case "SORTBY_NULLS_FIRST" -> " NULLS FIRST";
                    case "SORTBY_NULLS_LAST" -> " NULLS LAST";
                    default -> "";
                };
    }

    private SqlException cannotIndex(EncryptedColumn column, String how, String hint) {
        return SqlException.refusal(describe() + " cannot use encrypted column " + column.name() + " " + how, hint);
    }

    private String describe() {
        return statement.has("idxname") ? "index " + statement.text("idxname") : "the index";
    }
}
