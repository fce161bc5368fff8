package dev.blindfold.sql.plan;

import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.Lists;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The row that a bound cell is read from. The database returns the cell with a proof, which is a record of its MAC and of
 * the columns that identify the row. A genuine proof may still be of another row than the one that was asked for, so this
 * has what the statement says of those columns.
 */
public record BoundRow(List<Part> parts) {
    /**
     * One identifying column.
     *
     * @param equal the database's expressions that have its value
     * @param shown the positions at which the database returns one of those
     */
    public record Part(Relation.Column column, List<Expected> expected, Set<Expr> equal, List<Integer> shown) {}

    /** A condition that the column is one of these constants, or an element of these arrays. */
    public record Expected(List<Source> values, boolean arrays) {}

    /** For a statement with these outputs. */
    public BoundRow among(List<Expr> outputs) {
        return new BoundRow(Lists.map(
                parts,
                part -> new Part(
                        part.column(),
                        part.expected(),
                        part.equal(),
                        IntStream.range(0, outputs.size())
                                .filter(i -> part.equal().contains(outputs.get(i)))
                                .boxed()
                                .toList())));
    }
}
