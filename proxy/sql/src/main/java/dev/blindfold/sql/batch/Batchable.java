package dev.blindfold.sql.batch;

import dev.blindfold.sql.catalog.Facet;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.With;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A query of the trusted side, over tables that arrive as arrays. Most can take one of those in batches. */
public final class Batchable {
    /** How much of a table a query needs before it has rows to give. */
    public enum Need {
        /** Each row gives its own. */
        ROW,
        /** A LIMIT may be reached before the table's end. */
        PREFIX,
        ALL
    }

    /** Asks the finishing database for the types of a query's outputs. */
    public interface Typer {
        List<SqlType> outputs(String sql, List<SqlType> parameters);
    }

    private final Query query;
    private final List<With.Cte> tables;
    private final List<SqlType> types;
    private final CallKinds kinds;

    private Batchable(Query query, List<With.Cte> tables, List<SqlType> types, CallKinds kinds) {
        this.query = query;
        this.tables = tables;
        this.types = types;
        this.kinds = kinds;
    }

    /** The first CTEs of the query, this many, turn its array parameters into the tables. */
    public static Batchable of(Query whole, int tables, CallKinds kinds) {
        List<With.Cte> ctes = whole.with().ctes();
        Query query = whole.withWith(new With(whole.with().recursive(), ctes.subList(tables, ctes.size())));
        return new Batchable(query, ctes.subList(0, tables), List.of(), kinds);
    }

    public Batchable withParameters(List<SqlType> parameters) {
        return new Batchable(query, tables, parameters, kinds);
    }

    public List<SqlType> parameters() {
        return types;
    }

    /** For one table, once it has all of the others. */
    public Need need(int table) {
        Nesting nesting = new Nesting(query, kinds);
        return nesting.cut(tables.get(table).name(), false)
                .filter(cut -> cut.apart() && cut.block().query().order().isEmpty())
                .map(cut ->
                        cut.block().isLimited() ? Need.PREFIX : nesting.isRoot(cut.original()) ? Need.ROW : Need.ALL)
                .orElse(Need.ALL);
    }

    /**
     * How to take a table in batches, if there is a way.
     *
     * @param wholeGroups whether the batches are parts that a {@link Step.Reduce#split} has made
     */
    public Optional<Step> step(int table, boolean wholeGroups, Typer typer) {
        Nesting nesting = new Nesting(query, kinds);
        try {
            return nesting.cut(tables.get(table).name(), wholeGroups)
                    .flatMap(cut -> new StepPlanner(this, nesting, cut, typer).plan());
        } catch (SqlException e) {
            // A value's type can have no array, or have depended on where it stood.
            if (e.state().startsWith("42")) {
                return Optional.empty();
            }
            throw e;
        }
    }

    public Step.Sql whole() {
        return sql(query);
    }

    Step.Sql sql(Query part) {
        Query whole = part.withWith(new With(false, tables).and(part.with()));
        Set<Integer> reads = new HashSet<>();
        Set<String> names = Trees.inventory(part).leaves().stream()
                .flatMap(leaf ->
                        leaf instanceof From.Table it ? Stream.of(it.relation().name()) : Stream.empty())
                .collect(Collectors.toSet());
        for (int i = 0; i < tables.size(); i++) {
            if (names.contains(tables.get(i).name())) {
                reads.add(i);
            }
        }
        return new Step.Sql(Printer.print(whole), reads);
    }

    String nextName() {
        return Facet.HIDDEN_PREFIX + "step" + tables.size();
    }

    Batchable followedBy(Query rest, With.Cte table, List<SqlType> arrays) {
        return new Batchable(rest, Lists.concat(tables, List.of(table)), Lists.concat(types, arrays), kinds);
    }

    boolean namesCollation() {
        return Trees.inventory(query.withWith(new With(false, tables).and(query.with()))).expressions().stream()
                .anyMatch(Expr.Collate.class::isInstance);
    }
}
