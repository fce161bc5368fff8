package dev.blindfold.sql.plan;

import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowChange;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.parse.Provenance;
import dev.blindfold.sql.print.Printed;
import dev.blindfold.values.Description;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Asks a database about a statement without running it. The planner leaves the typing of plain SQL to PostgreSQL. */
public interface Describer {
    Description inDatabase(Printed statement, List<SqlType> parameters);

    /** That of the statement in hand. */
    Provenance provenance();

    Description inFinisher(Printed statement, List<SqlType> parameters);

    /** Runs a query of one value, with NULL for each parameter. Empty if the value's collation is undecided. */
    Optional<Name> collation(Printed query, List<SqlType> parameters);

    /** Gives 42804 unless a column of the target type can take a value of the other. */
    void requireAssignable(SqlType source, SqlType target);

    /** A trigger in the database that may drop a row that an INSERT proposes, or change one of these columns of it. */
    Optional<String> triggerOnProposed(int table, Set<String> columns);

    /** One of the database's encrypted columns. */
    EncryptedColumn anyColumn();

    /** A plan that asks holds only while the answer does. */
    WriteFacts writeFacts(int relation);

    /** A plan that asks holds only while the answer does. */
    List<RowRule> rowRules(Relation table);

    /** A plan that asks holds only while the answer does. */
    Set<String> primaryKey(int table);

    /** A plan outlives these, so they may decide only how it gets its answer. */
    TableFacts statistics(int table);

    /** Whether a routine that is not built in may make random values, and in what kind of code. */
    enum Randomness {
        NONE,
        COMPILED,
        WRITTEN
    }

    Randomness randomness(String routine);

    /** Some code that a statement sets off. */
    sealed interface Work {}

    record BeforeTriggers(RowChange write) implements Work {}

    /** Those that the database fires. */
    record AfterTriggers(RowChange write) implements Work {}

    /** Those of foreign keys. */
    record Actions(RowChange write) implements Work {}

    record Call(String routine) implements Work {}

    /** By OID. Those that are used include those that are written. */
    record Tables(Set<Integer> used, Set<Integer> written) {}

    /** A plan that asks holds only while the answer does. */
    Tables tables(Work work);

    /** Whether the session's time zone has always had one offset. A plan that asks holds only while the answer does. */
    boolean hasFixedTimeZone();
}
