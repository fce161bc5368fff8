package dev.blindfold.server.lookup;

import dev.blindfold.server.catalog.Labelled;
import dev.blindfold.server.catalog.Ledger;
import dev.blindfold.server.catalog.SealedViews;
import dev.blindfold.server.catalog.Vouchers;
import dev.blindfold.server.cell.Cells;
import dev.blindfold.server.cell.KeyMaterial;
import dev.blindfold.server.definition.DefinitionSource;
import dev.blindfold.server.definition.Definitions;
import dev.blindfold.server.definition.OperatorPath;
import dev.blindfold.server.policy.Policy;
import dev.blindfold.sql.catalog.Catalog;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.sql.catalog.RowRule;
import dev.blindfold.sql.introspect.Introspection;
import dev.blindfold.sql.plan.Describer;
import dev.blindfold.sql.plan.TableFacts;
import dev.blindfold.sql.plan.WriteFacts;
import dev.blindfold.values.Collation;
import dev.blindfold.values.SqlType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One session's catalog. Look-ups run on the session's own connection, so they see its search path, temporary tables
 * and uncommitted changes. A repeated look-up is a hash probe that returns the same instance; the session repeats a
 * plan's look-ups before each use, and while a label is pending that is where it waits.
 */
public interface SessionCatalog extends Catalog, AutoCloseable {
    Cells cells(EncryptedColumn column);

    /** An editor for one statement. It notes how things stand, so get it before the statement's DDL runs. */
    CatalogEditor edit();

    /** Every entry, as this session sees the catalog. */
    List<EncryptedColumn> encryptedColumns();

    /** A column's own name and its type. */
    record Declared(String name, SqlType type) {}

    /** The column of an entry, as of the last look-up. Does not use the connection. */
    Optional<Declared> lastKnown(int entry);

    /** The texts of one kind that the catalog vouches for, by name. */
    Map<String, String> definitions(String kind);

    /** The users' types, functions and extensions that the trusted side has. This may use the connection. */
    Definitions userDefinitions();

    /** The same, as of the last look-up, for any thread. */
    DefinitionSource definitionSource();

    /** Decides where code runs, against the relations that are encrypted now. */
    Verdicts bodies();

    Vouchers vouchers();

    /** For each lasting relation with encrypted columns, a value that changes whenever their entries do. */
    Map<Name, Object> encryptedRelations();

    Triggers triggers(int table);

    /** See {@link OperatorPath#widened}. */
    Optional<String> operatorPath();

    WriteFacts writeFacts(int relation);

    TableFacts tableFacts(int table);

    /** The checks are in the order in which they are tested. */
    List<RowRule> rowRules(Relation table);

    /** The same, with each check that its children do not share as far as it applies. */
    List<RowRule> rulesOfWrites(Relation table);

    Describer.Randomness randomness(String routine);

    Describer.Tables tables(Describer.Work work);

    /** The key that {@link #cells} uses, for schemes that need a subkey of their own. */
    KeyMaterial material(EncryptedColumn column);

    /** The latest labels, with those of the session's own transaction. */
    List<Labelled> labels();

    ObjectKeys objectKeys();

    Ledger ledger();

    PolicyLookup rowSecurity();

    /** The ids of the policies' conditions that need values before a statement runs. */
    List<String> policiesReached(PolicyLookup.Reach reach);

    HeldSettings settings();

    /** Rewrites the statements that touch no encrypted relation, in case they read the system catalogs. */
    Introspection introspection();

    /** For the rows of a catalog query that shows views. */
    SealedViews sealedViews();

    /** The policy file, as it was when the proxy started. {@link #relation} gives a hazard where it is not met. */
    Policy policy();

    /** Runs the steps of a label. They have to use its table, whose other listed columns may still be plain. */
    void whileLabelling(Runnable steps);

    /** The collation that the database has by default. */
    Collation defaultCollation();

    /** Names may now resolve differently: the search path or role changed, or a savepoint was rolled back. */
    void forgetNames();

    /** A statement has been sent to run, and any code that it reaches may set the search path. */
    void statementRan();

    /** The session may have set the seed of {@code random()}, which nothing undoes and the database does not show. */
    void noteSeed();

    /** The session ran DDL. Its own look-ups start afresh now, and everybody's when its transaction ends. */
    void schemaChanged();

    /** Whether the open transaction has run DDL, or changed the catalog in another way. */
    boolean hasChangedSchema();

    /** No transaction is open, and one may be about to begin. */
    void betweenTransactions();

    /** Equal in two sessions if no DDL has come between them. Null while this one has changes of its own. */
    @Nullable
    Object edition();

    /** The transaction committed or rolled back. The connection may be in any state, so this does not use it. */
    void transactionEnded();

    /** A statement on rows has been planned, so tables and catalog agree, and look-ups can be remembered again. */
    void rowsPlanned();

    /** Every value prepared under earlier look-ups has been sent, so a label that waits for that may go on. */
    void valuesSent();

    @Override
    void close();
}
