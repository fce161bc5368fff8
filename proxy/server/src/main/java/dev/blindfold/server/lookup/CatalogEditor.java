package dev.blindfold.server.lookup;

import dev.blindfold.server.catalog.Labelled;
import dev.blindfold.server.catalog.Placement;
import dev.blindfold.server.catalog.Vacancy;
import dev.blindfold.server.catalog.ViewDefinition;
import dev.blindfold.server.cell.Boundaries;
import dev.blindfold.sql.catalog.CellFormat;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.KeyRef;
import dev.blindfold.sql.catalog.Label;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.sql.catalog.Relation;
import dev.blindfold.values.Collation;
import dev.blindfold.values.Family;
import dev.blindfold.values.SqlType;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Edits the catalog on the session's own connection, inside its transaction, so edits commit and roll back with the
 * DDL that they describe. One editor serves one statement: get it before the DDL runs, and call {@link #reconcile}
 * after. That much is cheap and takes no lock unless something changed, so it belongs around any DDL that can create,
 * rename, move or drop a relation, a column or a schema, plain ones included.
 */
public interface CatalogEditor {
    /**
     * Starts to change how these relations are encrypted. Waits for other writers of the catalog, marks the relations
     * (with their partitions, parents and views) pending for every other session until the transaction ends, and
     * waits until values prepared for them have been sent. May be called again with more.
     *
     * <p>The caller then takes ACCESS EXCLUSIVE on each, as ALTER TABLE does, and repeats its earlier look-ups. To
     * lock first and begin later is safe, but may cancel statements that wait for the lock.
     */
    void begin(Collection<Integer> relationOids);

    List<EncryptedColumn> columnsUnder(KeyRef key);

    Optional<EncryptedColumn> column(int id);

    /** Every column that has this entry's domain now, but for those in other sessions' temporary relations. */
    List<Placement> placements(EncryptedColumn column);

    /** Makes a key with the material that the label needs. It takes the name over from any older key. */
    KeyRef createKey(@Nullable String name, CellFormat format, Family family, Collation collation, Label label);

    /** Gives a key that has just been made the buckets of {@code range}. They never change. */
    void placeBuckets(KeyRef key, Boundaries boundaries);

    /** Adds whatever material the label needs and the key lacks. */
    void extendKey(KeyRef key, Label label);

    /**
     * Makes an entry and its domain, and extends the key for the label. {@link SessionCatalog#cells} works for it at
     * once.
     *
     * @param name {@code table.column}; {@link #reconcile} keeps it in step with renames
     */
    EncryptedColumn createColumn(
            String name,
            SqlType type,
            Label label,
            KeyRef key,
            @Nullable String defaultSql,
            List<EncryptedColumn.Check> checks);

    /** Runs steps that add a column of a new entry. Its domains have no constraints meanwhile, so they rewrite nothing. */
    void whileUnconstrained(EncryptedColumn column, Runnable steps);

    /** Replaces the entry of the same id, and extends the key for its label. The key itself cannot change. */
    void updateColumn(EncryptedColumn column);

    /** Notes the name of the column's collation, of which its key knows only what it does. */
    void declareCollation(EncryptedColumn column, Name collation);

    /** Records that an existing view or materialized view was made through the proxy. It follows renames. */
    void defineView(int viewOid, ViewDefinition definition);

    Optional<ViewDefinition> view(int viewOid);

    /** Vouches for these texts, by name. A null removes one. It takes the catalog's lock only if something differs. */
    void define(String kind, Map<String, ? extends @Nullable String> texts);

    Map<String, String> definitions(String kind);

    /** The encrypted columns of permanent tables, as of the last {@link #reconcile}. */
    List<Labelled> labels();

    /** Sets entries of {@link Vouchers}; null removes one. */
    void vouch(Map<String, ? extends @Nullable String> entries);

    /** As {@link SessionCatalog#relation}, by OID. */
    Optional<Relation> relation(int oid);

    /**
     * Records what DDL has done since this editor was made or last reconciled: where each domain now is, and which
     * plain relations share a name with an encrypted one. Drops the entries, domains and view definitions that
     * nothing uses any more, except those made by this editor. Keys stay. Call it before looking up a changed relation; it may be
     * called many times.
     *
     * <p>Gives XX001 if the DDL touched something on which the database and the catalog already disagreed.
     */
    void reconcile();

    /** Records that an encrypted column has just been dropped from a table, for whichever takes its name. */
    void vacate(Relation table, String column, Label label);

    /** For a column of large objects, which has a label and no placement to end its vacancy with. */
    void endVacancy(Relation table, String column);

    /** The vacancies that a plain column has filled, in the tables that this transaction has altered. */
    List<Vacancy> filledVacancies();

    /** Whether the database has the C extension, which {@code sum}, {@code product} and {@code splice} need. */
    boolean hasExtension();
}
