package dev.blindfold.client.space;

import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What keeps a {@link TupleSpace}'s tuples: one database, or replicas. Applications have no need of it. */
public interface Store extends AutoCloseable {
    /** How many of the matches an operation is about. */
    enum Extent {
        OLDEST,
        ALL
    }

    /** Opens the addresses that start with {@code replicated:}. It is found on the class path, as a service. */
    interface Connector {
        Store connect(String rest) throws SQLException;
    }

    /** News of the tuples that are added to one type. */
    interface Watch extends AutoCloseable {
        /** Returns once a tuple may have been added since the store last looked for one, or after this long. */
        void await(long milliseconds) throws SQLException, InterruptedException;

        @Override
        default void close() {}
    }

    /** Defines a type unless its name is in use, and returns the type that has the name now. */
    TupleType define(TupleType type) throws SQLException;

    Optional<TupleType> type(String name) throws SQLException;

    void add(TupleType type, Tuple tuple) throws SQLException;

    /** The matches, oldest first. */
    List<Tuple> read(TupleType type, Template template, Extent extent) throws SQLException;

    /** Removes the matches. They go to the recipient first, if there is one, and stay in the space if it throws. */
    List<Tuple> take(TupleType type, Template template, Extent extent, @Nullable Consumer<List<Tuple>> recipient)
            throws SQLException;

    /** The {@link Operation#SUM} or the {@link Operation#PRODUCT} of the matches. */
    Tuple total(TupleType type, Template template, Operation operation) throws SQLException;

    Watch watch(TupleType type) throws SQLException;

    @Override
    void close() throws SQLException;
}
