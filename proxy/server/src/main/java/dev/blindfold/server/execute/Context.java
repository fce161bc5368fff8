package dev.blindfold.server.execute;

import dev.blindfold.pgwire.backend.SqlChannel;
import dev.blindfold.pgwire.observe.Observer;
import dev.blindfold.server.auth.Identity;
import dev.blindfold.server.finisher.Finisher;
import dev.blindfold.server.lookup.SessionCatalog;
import dev.blindfold.server.splice.Splices;
import dev.blindfold.server.spool.Spools;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.values.Settings;
import dev.blindfold.values.Values;
import dev.blindfold.values.error.SqlException;

/** What a statement runs with. */
public interface Context {
    Identity identity();

    /** The client's connection to the database. */
    SqlChannel database();

    SessionCatalog catalog();

    Finisher finisher();

    /** The client's settings. This may ask the database, so it is not for use inside a row sink. */
    Settings settings();

    /** May ask the database, like {@link #settings}. */
    FinishSettings finishSettings();

    /** Sends the client a NOTICE or a WARNING. */
    void notice(String severity, SqlException notice);

    /** Runs a statement that tolerates no other in its transaction, such as VACUUM, and returns its tag. */
    String runAlone(String sql);

    /** Whether the client has asked to cancel the statement in hand. */
    default boolean isCancelled() {
        return false;
    }

    /** Only a client's session runs code. */
    default TriggerCode routines() {
        throw SqlException.refusal(
                "a trigger that runs on the trusted side cannot fire here", "Send the write through the proxy.");
    }

    /** Where rows wait between the steps of a statement. */
    default Spools spools() {
        return new Spools();
    }

    /** The triggers that one write to the table fires on the trusted side. */
    default RowHooks hooks(Relation table) {
        throw SqlException.refusal(
                "the triggers of " + table.name().name() + " use encrypted columns, and cannot be fired here",
                "Write to the table from a client's session.");
    }

    default Observer observer() {
        return Observer.NONE;
    }

    default PlanObserver planObserver() {
        return observer() instanceof PlanObserver it ? it : PlanObserver.DEAF;
    }

    default Values values() {
        return finisher().values(settings());
    }

    default Splices splices(EncryptedColumn column) {
        return Splices.of(database(), catalog(), column);
    }
}
