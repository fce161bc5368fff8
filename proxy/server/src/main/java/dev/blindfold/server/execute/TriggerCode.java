package dev.blindfold.server.execute;

import dev.blindfold.sql.catalog.Code;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.SessionCall;
import dev.blindfold.values.Datum;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs the code of triggers on the trusted side. */
public interface TriggerCode {
    /** Returns the row that the function returns, with the table's columns, or null. */
    Value.@Nullable Row fire(Code function, Firing firing);

    /** Its query may call routines of the trusted side. */
    Value.Scalar evaluate(SessionCall call);

    /** A column's value as a variable holds it. */
    Value valueOf(@Nullable Datum value, SqlType type);

    @Nullable
    Datum datumOf(Value value, SqlType type);

    /** Converts a value as an assignment does. */
    Value assign(Value value, SqlType type);

    /** Runs the statement that takes a foreign key's action. */
    void cascade(String sql, List<Value> values);

    /** Does the work of an action, which {@code pg_trigger_depth} counts as a trigger. */
    <T extends @Nullable Object> T deeper(Supplier<T> work);

    /** Runs code, and notes what it does. */
    <T extends @Nullable Object> T observed(Doings doings, Supplier<T> code);

    /** Fires some AFTER triggers: now, or if their write is a part of a larger statement, at the end of that. */
    void afterStatement(Runnable triggers);

    /** Those whose triggers are running. */
    List<Relation> tablesInUse();

    /** Tests a WHEN condition, which may use OLD and NEW. */
    boolean holds(String condition, Firing firing);
}
