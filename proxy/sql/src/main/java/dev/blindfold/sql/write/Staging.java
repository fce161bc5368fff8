package dev.blindfold.sql.write;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.plan.Pipeline;
import dev.blindfold.sql.rel.Finishing;
import dev.blindfold.sql.rewrite.Analysis;
import dev.blindfold.sql.rewrite.StagedTable;
import dev.blindfold.sql.secrecy.Lineage;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Target;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Lays out the columns of staged rows, and collects the outputs of the query that is to fill the latest of them. */
final class Staging {
    /** The system columns that single out a version of a row. */
    static final List<String> ADDRESS = List.of("tableoid", "ctid");

    /** An output that fills a column. Unless the column's type is fixed, it takes the output's. */
    private record Filling(int output, int column, boolean fixed) {}

    private final Analysis analysis;
    private final int number;
    private final List<Pipeline.Column> columns = new ArrayList<>(List.of(Pipeline.Column.plain(SqlType.INTEGER)));
    private final List<Target> outputs = new ArrayList<>();
    private final List<Filling> fillings = new ArrayList<>();
    private final Map<Integer, Relation.Column> destinations = new LinkedHashMap<>();

    Staging(Analysis analysis) {
        this.analysis = analysis;
        this.number = analysis.staged().size();
        analysis.stage(table());
    }

    /** Later columns show in it too. */
    StagedTable table() {
        return new StagedTable(number, Collections.unmodifiableList(columns));
    }

    Expr.Column column(int index) {
        return table().column(index);
    }

    List<Target> outputs() {
        return List.copyOf(outputs);
    }

    /** For each output that is stored, the column of the table that takes it. */
    Map<Integer, Relation.Column> destinations() {
        return destinations;
    }

    /** A column that no output fills. */
    int blank(Pipeline.Column column) {
        columns.add(column);
        return columns.size() - 1;
    }

    /** The same, for a new value of a table's column. */
    int blank(Relation.Column destination, int guard) {
        return blank(new Pipeline.Column(destination.type(), destination.encrypted(), true, List.of(), null, guard));
    }

    /** An output that fills no column. */
    int select(Expr value) {
        outputs.add(new Target(value, "c" + outputs.size()));
        return outputs.size() - 1;
    }

    /** A value that is no secret, and is not stored. */
    int plain(Expr value) {
        return fill(blank(Pipeline.Column.plain(SqlType.TEXT)), select(value), false);
    }

    /** The cells of an encrypted column, to be returned by the write or edited. */
    int cells(Expr cell, Pipeline.Column column) {
        return fill(blank(column), select(cell), true);
    }

    /** A value that a table has already. */
    int stored(Expr value, Relation.Column column) {
        int index = blank(new Pipeline.Column(column.type(), column.encrypted(), false, List.of(), null, -1));
        return fill(index, select(value), true);
    }

    /** A new value for a table's column. Unless the proxy needs it as that column's type, the database converts it. */
    int assigned(Expr value, Relation.Column destination, boolean converted, int guard) {
        destinations.put(outputs.size(), destination);
        return fill(blank(destination, guard), select(value), converted || destination.encrypted() != null);
    }

    /** A new value that starts as a stored one. */
    int copy(int stored, Relation.Column destination, int guard) {
        Filling original = fillings.stream()
                .filter(it -> it.column() == stored)
                .findFirst()
                .orElseThrow();
        return fill(blank(destination, guard), original.output(), true);
    }

    /** A new value is to be bound to the row that these columns identify. */
    void bind(int column, List<Integer> identity) {
        columns.set(column, columns.get(column).boundTo(identity));
    }

    int fill(int column, int output, boolean fixed) {
        fillings.add(new Filling(output, column, fixed));
        return column;
    }

    /** Takes the plan of the statement that has the outputs, and starts on the next. */
    Pipeline.Load load(Statement statement, Finishing.Typed typed) {
        List<Pipeline.Output> filled = Lists.map(fillings, it -> {
            SqlType type = typed.types().get(it.output());
            Pipeline.Column column = columns.get(it.column());
            if (!it.fixed()) {
                columns.set(it.column(), column.withType(type));
            } else if (Lineage.outputs(statement, it.output()).stream().allMatch(this::isUntyped)) {
                type = SqlType.UNKNOWN;
            } else if (!type.is(column.type())) {
                // The wrong type is an error even if no row has a value.
                analysis.describer().requireAssignable(type, column.type());
            }
            return new Pipeline.Output(it.output(), type, it.column());
        });
        outputs.clear();
        fillings.clear();
        destinations.clear();
        return new Pipeline.Load(typed.plan(), typed.types().size(), filled);
    }

    /** The pipeline that only keeps the rows, for the rest of a statement. */
    Pipeline holding(Pipeline.Load source) {
        return new Pipeline(
                number, columns, source, List.of(), List.of(), null, List.of(), null, null, -1, -1, Map.of());
    }

    /**
     * The rows as a derived table, under the alias and column names that a statement's expressions use.
     *
     * @param named the staged columns for some of the table's, or -1 for NULL
     * @param own more columns, which keep their names
     */
    From image(String alias, Relation table, Map<String, Integer> named, List<Integer> own, int guard) {
        List<Target> targets = new ArrayList<>(Lists.map(own, i -> new Target(column(i), ownName(i))));
        named.forEach((name, index) -> {
            Relation.Column column = table.column(name).orElseThrow();
            Expr value = index < 0 ? new Expr.Cast(Expr.Literal.NULL, analysis.nameOf(column.type())) : column(index);
            Name collation = column.collation();
            if (collation != null && column.encrypted() == null) {
                value = new Expr.Collate(
                        value, List.of(Objects.requireNonNullElse(collation.schema(), "pg_catalog"), collation.name()));
            }
            targets.add(new Target(value, name));
        });
        Query rows = Query.of(Query.Select.of(targets, List.of(table().table()), guard < 0 ? null : column(guard)));
        return new From.Derived(rows, false, new From.Alias(alias, rows.names()));
    }

    /** The table's column that a value is, directly or through derived tables. */
    static Optional<Relation.Column> columnBehind(Analysis analysis, Expr value) {
        if (!(value instanceof Expr.Column it)) {
            return Optional.empty();
        }
        List<Expr> definitions = analysis.lineage().of(it);
        return analysis.bound()
                .column(it)
                .or(() -> definitions.size() == 1 ? columnBehind(analysis, definitions.getFirst()) : Optional.empty());
    }

    /** What an {@link #image} calls one of its own columns. */
    static String ownName(int column) {
        return Facet.HIDDEN_PREFIX + "own" + column;
    }

    private boolean isUntyped(Expr value) {
        return value instanceof Expr.Literal && analysis.constants().isOpen(value);
    }
}
