package dev.blindfold.sql.secrecy;

import static java.util.Objects.requireNonNull;

import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.sql.tree.Write;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;

/** Which expressions give each column of a derived table, a CTE, a function or {@code excluded} its values. */
public final class Lineage {
    private final Map<Expr.Column, List<Expr>> definitions = new LinkedHashMap<>();
    private final Set<String> proposedRows = new HashSet<>();
    private final Set<String> renamed = new HashSet<>();

    public Lineage(Trees.Inventory inventory) {
        Map<String, With.Cte> ctes = new HashMap<>();
        inventory.ctes().forEach(cte -> ctes.put(cte.name(), cte));
        for (From.Leaf leaf : inventory.leaves()) {
            List<String> columns = requireNonNull(leaf.alias()).columns();
            switch (leaf) {
                case From.Derived it -> define(it);
                case From.Functions it -> {
                    List<String> values = columns.subList(0, columns.size() - (it.ordinality() ? 1 : 0));
                    define(leaf, columns, _ -> List.of());
                    if (!values.equals(Lists.map(it.definitions(), From.Definition::name))) {
                        renamed.add(it.name());
                    }
                    define(
                            leaf,
                            values,
                            i -> it.calls().size() == values.size()
                                    ? List.of(it.calls().get(i))
                                    : it.calls());
                }
                case From.Table it
                when it.isCte() -> {
                    With.Cte cte = requireNonNull(ctes.get(it.relation().name()));
                    define(leaf, cte.columns(), i -> outputs(cte.body(), i));
                }
                case From.Table _ -> {}
            }
        }
        for (Write write : inventory.writes()) {
            if (write instanceof Write.Insert insert && insert.onConflict() != null) {
                proposedRows.add(insert.onConflict().excluded());
                for (int i = 0; i < insert.columns().size(); i++) {
                    definitions.put(
                            Expr.Column.of(
                                    insert.onConflict().excluded(),
                                    insert.columns().get(i)),
                            outputs(requireNonNull(insert.source()), i));
                }
            }
        }
    }

    /** Every expression that can be a statement's output at this position. */
    public static List<Expr> outputs(Statement statement, int index) {
        if (statement instanceof Write write) {
            return List.of(write.returning().get(index).value());
        }
        return switch (((Query) statement).body()) {
            case Query.Select it -> List.of(it.targets().get(index).value());
            case Query.Rows it -> Lists.map(it.rows(), row -> row.get(index));
            case Query.SetOperation it -> Lists.concat(outputs(it.left(), index), outputs(it.right(), index));
        };
    }

    public Map<Expr.Column, List<Expr>> definitions() {
        return definitions;
    }

    public List<Expr> of(Expr.Column column) {
        return definitions.getOrDefault(column, List.of());
    }

    /** Whether it is a column of {@code excluded}, whose values are its definitions' only after a cast and any triggers. */
    public boolean isProposed(Expr.Column column) {
        return proposedRows.contains(column.alias());
    }

    /** Whether it is a function's column, and may have another name than the function gives it. */
    boolean mayBeRenamed(Expr.Column column) {
        return renamed.contains(column.alias());
    }

    /** The definitions of all the columns of a whole row. */
    public List<Expr> of(Expr.Star row) {
        return definitions.entrySet().stream()
                .filter(column -> row.qualifier().contains(column.getKey().alias()))
                .flatMap(column -> column.getValue().stream())
                .toList();
    }

    /** For a derived table that the planner adds. */
    public void define(Expr.Column column, Expr definition) {
        definitions.put(column, List.of(definition));
    }

    public void define(From.Derived table) {
        define(table, requireNonNull(table.alias()).columns(), i -> outputs(table.query(), i));
    }

    private void define(From.Leaf leaf, List<String> columns, IntFunction<List<Expr>> definition) {
        for (int i = 0; i < columns.size(); i++) {
            definitions.put(Expr.Column.of(leaf.name(), columns.get(i)), definition.apply(i));
        }
    }
}
