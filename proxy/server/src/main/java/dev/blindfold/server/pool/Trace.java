package dev.blindfold.server.pool;

/** Something that a statement may do to its connection, or need of it, beyond its transaction. */
enum Trace {
    /** It may leave state that the database can show: a setting, a temporary object, a lock, a channel or a cursor. */
    LEAVES_STATE,
    /** It may leave state that nothing shows, such as the seed of {@code random()}. */
    PINS,
    /** It runs code that cannot be read, and so may leave anything. */
    UNREADABLE,
    /** It sets, until its transaction ends, settings whose names cannot be read. Custom ones go on existing. */
    COMPUTES_NAMES,
    /** It may end such state as keeps a connection pinned. */
    CLOSES,
    /** For the rest of the transaction, names and literals may mean something else. */
    UNSETTLES,
    /** It may make or change routines and tables. */
    DEFINES,
    DRAWS,
    /** A parameter may name the sequence. */
    DRAWS_BY_PARAMETER,
    /** It has a literal such as {@code 'now'}, which is read when it is parsed. */
    READS_CLOCK,
    /** It calls {@code currval} or {@code lastval}. */
    READS_DRAWN,
    FORGETS_DRAWN,
    /** It drops prepared statements. */
    DEALLOCATES,
    /** It runs a prepared statement by its name, or in a routine, a text that was put together. */
    EXECUTES,
    /** It reads {@code pg_prepared_statements}. */
    LISTS_STATEMENTS
}
