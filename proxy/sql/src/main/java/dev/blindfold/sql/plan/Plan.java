package dev.blindfold.sql.plan;

import dev.blindfold.sql.batch.Batchable;
import dev.blindfold.sql.print.Printed;
import dev.blindfold.sql.tree.Lists;
import dev.blindfold.sql.tree.Statement;
import dev.blindfold.sql.tree.Trees;
import dev.blindfold.sql.tree.Write;
import dev.blindfold.values.BuiltinTypes;
import dev.blindfold.values.Description;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How one statement over encrypted tables runs. */
public sealed interface Plan {
    /** Users' other types vary in length. */
    int ENUM_LENGTH = 4;

    /** Whether it has SKIP LOCKED, and locks all its rows before it returns one. */
    default boolean skipsLocked() {
        return false;
    }

    /**
     * One rewritten statement. The database's first columns stand for the outputs, in order; more may follow.
     *
     * @param outputs a formula for each output, or none where the database's column passes through
     * @param width how many columns the database returns
     */
    record Direct(Statement tree, Printed text, List<Slot> slots, List<Optional<Formula<Integer>>> outputs, int width)
            implements Plan {
        public boolean decrypts() {
            return Lists.any(outputs, Optional::isPresent);
        }

        /** What the client is told of the outputs, given what the database says of its columns. */
        public List<Description.Field> fields(List<Description.Field> returned) {
            return Lists.generate(outputs.size(), i -> {
                Description.Field field = returned.get(i);
                return outputs.get(i)
                        .map(formula -> {
                            boolean stored = formula.operation() instanceof Formula.Decrypt;
                            return new Description.Field(
                                    field.name(),
                                    stored ? field.table() : 0,
                                    stored ? field.number() : 0,
                                    formula.type(),
                                    formula.operation() instanceof Formula.Decrypt it
                                                    && it.column().key().family() == Family.ENUM
                                            ? ENUM_LENGTH
                                            : BuiltinTypes.length(formula.type()));
                        })
                        .orElse(field);
            });
        }

        /** Whether all that it decrypts is cells that it has just written itself. */
        public boolean returnsOnlyItsOwnCells() {
            return tree instanceof Write.Insert insert
                    && insert.rows().isPresent()
                    && (insert.onConflict() == null
                            || insert.onConflict().assignments().isEmpty())
                    && outputs.stream()
                            .flatMap(Optional::stream)
                            .allMatch(formula -> formula.operation() instanceof Formula.Decrypt);
        }

        public boolean readsPages() {
            return Lists.any(
                    outputs, output -> output.isPresent() && output.get().readsPages());
        }
    }

    /**
     * One statement fetches every piece, so that they share a snapshot, and a query on the trusted side finishes.
     *
     * @param flow null if there is no piece
     * @param arguments the client's parameters that the finishing query takes; the pieces' columns follow, as arrays
     * @param tag the command tag without its count
     * @param eager if the fetch computes something for rows that the query may skip, why the query is finished
     * @param simple the same query, if the proxy can compute it alone
     */
    record Finished(
            @Nullable Direct fetch,
            List<Piece> pieces,
            @Nullable Flow flow,
            Batchable query,
            Printed text,
            List<Integer> arguments,
            List<Description.Field> fields,
            String tag,
            @Nullable String eager,
            @Nullable SimpleRows simple)
            implements Plan {
        @Override
        public boolean skipsLocked() {
            return fetch != null
                    && Trees.inventory(fetch.tree()).queries().stream()
                            .flatMap(query -> query.locks().stream())
                            .anyMatch(lock -> lock.waiting().contains("SKIP"));
        }

        public List<Carrier> carriers() {
            List<Carrier> all = new ArrayList<>();
            pieces.forEach(piece -> all.addAll(piece.carriers()));
            return all;
        }
    }

    /**
     * Some outputs of a fetch, side by side.
     *
     * @param first the first of them, which is NULL in the rows of other pieces
     * @param carriers for each, the element type of the array that takes it to the finishing query
     */
    record Piece(int first, List<Carrier> carriers, boolean hasRows) {}

    /** The piece whose rows come after all the others', and so can be finished as they arrive. */
    record Flow(int piece, Batchable.Need need) {}

    /** A value travels in binary as itself, or, where an array cannot hold that, as text. */
    record Carrier(SqlType element, boolean asText, int output) {
        /**
         * A value that the trusted side cannot read, as bytes in the format that the client wants for this output, if it
         * is one.
         */
        public static Carrier opaque(int output) {
            return new Carrier(SqlType.BYTEA, false, output);
        }

        public boolean isOpaqueOutput() {
            return output >= 0;
        }

        public static Carrier of(SqlType type) {
            boolean fits = BuiltinTypes.isBuiltin(type)
                    && BuiltinTypes.elementOf(type).isEmpty()
                    && BuiltinTypes.arrayOf(type).isPresent();
            return fits ? new Carrier(type.unmodified(), false, -1) : new Carrier(SqlType.TEXT, true, -1);
        }

        public SqlType array() {
            return BuiltinTypes.arrayOf(element).orElseThrow();
        }
    }

    /**
     * Rows pass through the proxy, and the write, or the rest of a statement, takes them as arrays.
     *
     * @param forOneRow another text for a direct write, which holds if there is exactly one row
     */
    record Staged(Pipeline pipeline, Plan write, @Nullable Printed forOneRow) implements Plan {
        public Staged(Pipeline pipeline, Plan write) {
            this(pipeline, write, null);
        }

        /** The write, if it is one statement after which the proxy has only to pass on what it returns. */
        public @Nullable Direct lastStatement() {
            return write instanceof Direct direct
                            && pipeline.triggers() == null
                            && pipeline.conflicts() == null
                            && pipeline.unlocked() == null
                    ? direct
                    : null;
        }

        /** Whether the proxy needs nothing of the write's answer but its tag. */
        public boolean canBePosted() {
            return lastStatement() != null && pipeline.returned() == 0;
        }
    }

    /** A query judges rows without locking them. Those that pass are locked, and judged again if they have changed. */
    record Locked(Plan judge, Locks locks) implements Plan {
        @Override
        public boolean skipsLocked() {
            return locks.tables().stream().anyMatch(table -> table.lock().contains("SKIP"));
        }
    }

    /** A change to a spliced value. */
    record Edit(Kind kind, List<Source> arguments) {
        public enum Kind {
            OVERLAY,
            APPEND,
            PREPEND,
            KEEP
        }
    }
}
