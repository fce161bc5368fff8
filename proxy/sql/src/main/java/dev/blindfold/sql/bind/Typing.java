package dev.blindfold.sql.bind;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.parse.ExpressionBuilder;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Position;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Syntax;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.TypeName;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The types of bound expressions, found only when a name's meaning depends on one. What is not plain to see is asked of
 * the database, in a probe that has a typed NULL for each column, parameter and literal.
 */
public final class Typing {
    private static final Map<String, SqlType> SYSTEM_COLUMNS = Map.of(
            "tableoid", SqlType.OID,
            "ctid", SqlType.TID,
            "xmin", SqlType.of(28),
            "xmax", SqlType.of(28),
            "cmin", SqlType.of(29),
            "cmax", SqlType.of(29));

    private static final SqlType RECORD = SqlType.of(2249);

    private final Catalog catalog;
    private final List<SqlType> parameters;
    private final Map<String, Relation> tables;
    private final Map<Expr.Column, Supplier<SqlType>> derived = new HashMap<>();
    private final IdentityHashMap<Position, SqlType> results = new IdentityHashMap<>();
    private final Probe probe = new Probe();
    private boolean mayProbe = true;

    Typing(Catalog catalog, List<SqlType> parameters, Map<String, Relation> tables) {
        this.catalog = catalog;
        this.parameters = parameters;
        this.tables = tables;
    }

    /** A type's name for a cast, whatever the search path. */
    public static TypeName nameOf(SqlType type, Catalog catalog) {
        return ((Expr.Cast) ExpressionBuilder.parse("NULL::" + catalog.spelling(type))).type();
    }

    void forbidProbes() {
        mayProbe = false;
    }

    public static boolean isSystemColumn(String name) {
        return SYSTEM_COLUMNS.containsKey(name);
    }

    /** Says where the type of a column comes from that is no table's. */
    void define(Expr.Column column, Supplier<SqlType> type) {
        derived.put(column, type);
    }

    /** Says what a call returns that the database could not be asked about, since it takes a row of an encrypted table. */
    void define(Position call, SqlType result) {
        results.put(call, result);
    }

    SqlType of(Expr expr) {
        SqlType evident = evident(expr);
        return evident != null ? evident : firstOutput(select(probe.expr(expr)));
    }

    /** Null where it would take a probe that is forbidden. */
    @Nullable
    SqlType ifKnown(Expr expr) {
        Expr typed = expr instanceof Expr.Literal it ? it.blank() : expr;
        return mayProbe ? of(typed) : typed instanceof Expr.Cast ? evident(typed) : null;
    }

    /** Whether its place gives it a type, as for a quoted literal. */
    boolean isOpen(Expr expr) {
        return expr instanceof Expr.Param parameter
                ? declared(parameter) == null
                : expr instanceof Expr.Literal it && it.blank().equals(Expr.Literal.NULL);
    }

    SqlType ofOutput(Statement statement, int index) {
        return switch (statement) {
            case Write write -> of(write.returning().get(index).value());
            case Query query ->
                query.body() instanceof Query.Select select
                        ? of(select.targets().get(index).value())
                        : firstOutput(probe.output(query, index));
        };
    }

    /** The type that can hold the values of both, with their modifier if they agree on it. */
    SqlType common(SqlType one, SqlType other) {
        if (one.is(other)) {
            return one.equals(other) ? one : one.unmodified();
        }
        return firstOutput(select(Expr.Form.of(Syntax.COALESCE, nullOf(one), nullOf(other))));
    }

    Expr cast(Expr value, SqlType type) {
        return new Expr.Cast(value, nameOf(type, catalog));
    }

    /** The columns of a function in FROM. One that returns a scalar takes the name given. */
    List<Description.Field> columnsOf(Expr function, String name) {
        From from = new From.Functions(List.of(probe.expr(function)), false, From.Alias.of(name), List.of());
        Target all = new Target(new Expr.Star(List.of(), Position.NONE), null);
        return outputs(Query.of(Query.Select.of(List.of(all), List.of(from), null)));
    }

    /** The names of a composite value's fields. */
    List<String> fieldsOf(Expr value) {
        Expr fields = new Expr.Path(probe.expr(value), List.of(Expr.Step.EVERY_FIELD));
        if (of(value).is(RECORD) && !(value instanceof Expr.Call)) {
            throw SqlException.refusal(
                    "(record).* is not supported in a statement that uses an encrypted table", "List the fields.");
        }
        return Lists.map(outputs(select(fields)), Description.Field::name);
    }

    /** The type, if it takes no probe of the expression itself. */
    @Nullable
    SqlType evident(Expr expr) {
        return switch (expr) {
            case Expr.Column it -> column(it);
            case Expr.Cast it ->
                catalog.type(Printer.print(it.type()))
                        .filter(BuiltinTypes::isBuiltin)
                        .orElse(null);
            case Expr.Param it -> declared(it);
            default -> null;
        };
    }

    private @Nullable SqlType declared(Expr.Param parameter) {
        return parameter.index() < parameters.size()
                        && !parameters.get(parameter.index()).isOpen()
                ? parameters.get(parameter.index())
                : null;
    }

    private SqlType column(Expr.Column column) {
        Relation table = tables.get(column.alias());
        return table == null
                ? requireNonNull(derived.get(column)).get()
                : table.column(column.name())
                        .map(Relation.Column::type)
                        .orElseGet(() -> requireNonNull(SYSTEM_COLUMNS.get(column.name())));
    }

    private Expr nullOf(SqlType type) {
        return cast(Expr.Literal.NULL, type);
    }

    private SqlType firstOutput(Query query) {
        return outputs(query).getFirst().type();
    }

    private List<Description.Field> outputs(Query query) {
        if (!mayProbe) {
            throw new SqlException(SqlState.INDETERMINATE_DATATYPE, "the type of an expression is not evident");
        }
        try {
            return catalog.outputs(Printer.print(query).sql());
        } catch (SqlException error) {
            // The position is in a text that the client never saw.
            throw error.with(SqlException.POSITION, null);
        }
    }

    private static Query select(Expr value) {
        return Query.of(Query.Select.of(List.of(new Target(value, "value")), List.of(), null));
    }

    private final class Probe extends TreeMapper {
        @Override
        public Expr expr(Expr expr) {
            return switch (expr) {
                case Expr.Literal it -> it.blank();
                case Expr.Call it when results.containsKey(it.at()) -> nullOf(requireNonNull(results.get(it.at())));
                case Expr.Column it -> nullOf(column(it));
                case Expr.Param it ->
                    Objects.requireNonNullElse(Lists.ifPresent(declared(it), Typing.this::nullOf), Expr.Literal.NULL);
                case Expr.Phrase it when it.equals(Expr.Phrase.MERGE_ACTION) -> nullOf(SqlType.TEXT);
                case Expr.Star it -> new Expr.Cast(Expr.Literal.NULL, rowType(it));
                case Expr.Form it when it.syntax() == Syntax.GROUPING -> nullOf(SqlType.INTEGER);
                case Expr.Subquery it ->
                    it.left() != null
                                    || it.kind() == Expr.Subquery.Use.EXISTS
                                    || it.query().names().isEmpty()
                            ? nullOf(SqlType.BOOLEAN)
                            : Expr.Subquery.of(it.kind(), output(it.query(), 0));
                default -> super.expr(expr);
            };
        }

        Query output(Query query, int index) {
            return switch (query.body()) {
                case Query.Select it -> select(expr(it.targets().get(index).value()));
                case Query.Rows it ->
                    Query.of(new Query.Rows(it.rows().stream()
                            .map(row -> List.of(expr(row.get(index))))
                            .distinct()
                            .toList()));
                case Query.SetOperation it ->
                    Query.of(
                            new Query.SetOperation("UNION", true, output(it.left(), index), output(it.right(), index)));
            };
        }

        /** An encrypted table's own type has the hidden columns too. */
        private TypeName rowType(Expr.Star row) {
            Relation table = tables.get(row.qualifier().getFirst());
            return table == null || table.isEncrypted()
                    ? TypeName.builtin("record")
                    : new TypeName(
                            List.of(
                                    requireNonNull(table.name().schema()),
                                    table.name().name()),
                            List.of(),
                            false);
        }
    }
}
