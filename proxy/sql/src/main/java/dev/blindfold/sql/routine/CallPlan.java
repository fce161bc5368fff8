package dev.blindfold.sql.routine;

import dev.blindfold.sql.bind.Callee;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.parse.Concealed;
import dev.blindfold.sql.print.Printed;
import dev.blindfold.sql.print.Printer;
import dev.blindfold.sql.tree.Expr;
import dev.blindfold.sql.tree.From;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Query;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.TreeMapper;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How a statement runs that calls routines of the trusted side: the calls first, and then what is left, with their
 * results as parameters. Values are kept in numbered slots, which start with the statement's own parameters.
 *
 * @param types of the slots; those of the statement's parameters may still be open
 * @param parameters how many of the slots those are
 * @param rowTypes the types of the outputs that are a call's whole row, which what is left gives as a mere record
 * @param displaced the routines that the database calls on the wrong side of a trusted one
 */
public record CallPlan(
        List<SqlType> types,
        int parameters,
        List<Stage> stages,
        Ending ending,
        Map<Integer, SqlType> rowTypes,
        CallSecrets secrets,
        Set<Name> displaced) {
    /** In the error of a look-up that finds nothing, because a row came or changed after the calls were made. */
    public static final String CHANGED = "a row changed while its routine ran";

    public static final SqlType JSONB = SqlType.of(3802);

    /**
     * A statement whose parameters are these slots, in rising order.
     *
     * @param blank the same without its constants, for the database to describe
     * @param origins for the byte offset of each literal and call, that in the whole statement
     */
    public record Piece(String sql, String blank, List<Integer> slots, Map<Integer, Integer> origins, boolean writes) {
        static Piece of(Statement statement) {
            List<Integer> slots =
                    Trees.inventory(statement).parameters().stream().sorted().toList();
            Printed printed = print(statement, slots, false);
            return new Piece(
                    printed.sql(),
                    print(statement, slots, true).sql(),
                    slots,
                    printed.originsInBytes(),
                    !Trees.inventory(statement).writes().isEmpty());
        }

        /** Its share of the whole statement's. */
        public Concealed concealed(Concealed whole) {
            Map<Integer, Integer> places =
                    IntStream.range(0, slots.size()).boxed().collect(Collectors.toMap(i -> i, slots::get));
            return new Concealed(
                    picked(places, whole.parameters()),
                    picked(origins, whole.literals()),
                    picked(places, whole.documents()));
        }

        private static <T> Map<Integer, T> picked(Map<Integer, Integer> origins, Map<Integer, T> all) {
            Map<Integer, T> own = new HashMap<>();
            origins.forEach(
                    (place, origin) -> Optional.ofNullable(all.get(origin)).ifPresent(it -> own.put(place, it)));
            return own;
        }

        private static Printed print(Statement statement, List<Integer> slots, boolean blank) {
            TreeMapper numbering = new TreeMapper() {
                @Override
                public Expr expr(Expr expr) {
                    return switch (expr) {
                        case Expr.Param it -> new Expr.Param(Collections.binarySearch(slots, it.index()), it.at());
                        case Expr.Literal it when blank -> it.blank();
                        default -> super.expr(expr);
                    };
                }
            };
            return Printer.print(numbering.statement(statement));
        }

        @Override
        public String toString() {
            return "Piece";
        }
    }

    /** The calls of a statement are made before it writes any row. */
    public static SqlException seesEarlierRows(Callee callee) {
        return SqlException.refusal(
                "volatile routine " + callee.code().name().name()
                        + " runs on the trusted side, where it cannot see the rows that the calling statement has written so far",
                "Declare it STABLE if it need not see them, or write one row in each statement.");
    }

    /** Where a value comes from. */
    public sealed interface Operand {}

    public record Slot(int index) implements Operand {}

    /** A quoted literal, or NULL. */
    public record Text(@Nullable String text) implements Operand {
        @Override
        public String toString() {
            return "Text";
        }
    }

    /** An output of the computation's query. */
    public record Computed(int index) implements Operand {}

    /** An output of the query that gives a stage its rows. */
    public record Varying(int index) implements Operand {}

    public record Fields(List<Operand> fields) implements Operand {}

    /** Some values, and a query of one row for those that need one. */
    public record Computation(
            List<Operand> values, @Nullable Piece query) {}

    /** What a stage leaves in its slots. */
    public enum Form {
        /** The value, whether it is not NULL, and its fields. */
        VALUE,
        /** An array for each column. With rows to go over, also the number of each key, and that of each row's key. */
        TABLE,
        /** The number of each key, and a JSON array of the values' texts. */
        LOOKUP
    }

    /**
     * One call in the statement.
     *
     * @param guard if present, the call is made only where this holds
     * @param rows if present, the call is made for each key in its first column
     * @param once whether no two rows may have one key, since the routine would have run for each
     * @param alone whether there may be only one row, since the routine would see what the statement wrote for the others
     * @param columns those that the slots after the first three hold; with ordinality, the last numbers the rows
     */
    public record Stage(
            Callee callee,
            @Nullable Computation guard,
            Computation arguments,
            @Nullable Piece rows,
            boolean once,
            boolean alone,
            Form form,
            int first,
            List<Callee.Column> columns,
            boolean ordinality) {
        public int whole() {
            return first;
        }

        /** Whether the value is not NULL, or the numbers of the keys. */
        public int keys() {
            return first + 1;
        }

        /** The number of each row's key, or the values' texts. */
        public int answers() {
            return first + 2;
        }

        public int column(int index) {
            return first + 3 + index;
        }
    }

    /** What gives the statement's result. */
    public sealed interface Ending {}

    /** One row. */
    public record Single(List<String> names, Computation values) implements Ending {}

    /** Some columns of the last stage's rows. */
    public record Listing(List<String> names, List<Integer> columns, String tag) implements Ending {}

    /** What is left of the statement. */
    public record Rest(Piece statement) implements Ending {}

    /** A statement, and a query for each of its rows, whose values take the next slots. It passes on all but the computed outputs. */
    public record RowByRow(Piece source, Piece each, List<Integer> computed) implements Ending {}

    /** A statement, and what reads its rows as the table {@code held}. */
    public record Holding(Piece source, From.Table held, Statement rest) implements Ending {
        /** The rest, for rows of these types whose columns are arrays in the slots from this one on. */
        public Piece rest(List<SqlType> types, int first, Catalog catalog) {
            Query rows = Carriers.query(
                    Lists.generate(types.size(), i -> new Callee.Column(Splitting.column(i), types.get(i))),
                    first,
                    catalog);
            return Piece.of(
                    new TreeMapper() {
                        @Override
                        public From from(From from) {
                            return from.equals(held) ? new From.Derived(rows, false, held.alias()) : super.from(from);
                        }
                    }.statement(rest));
        }
    }
}
