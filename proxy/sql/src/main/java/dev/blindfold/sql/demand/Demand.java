package dev.blindfold.sql.demand;

import dev.blindfold.sql.catalog.Capability;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Relation;

/** Something that a statement asks of an encrypted column. It holds nothing of the statement's values. */
public sealed interface Demand {
    EncryptedColumn column();

    /** With this word, the database does the operation, or narrows the rows for it. */
    record Word(EncryptedColumn column, Capability word, String operation) implements Demand {}

    record SharedKey(EncryptedColumn column, EncryptedColumn other) implements Demand {}

    /** No label would save a row from being fetched. */
    record Finished(EncryptedColumn column, String operation) implements Demand {}

    /** A plain column has the same values: it is given them, or is joined with them. */
    record Spread(EncryptedColumn column, Relation table, String plain, boolean written) implements Demand {}
}
