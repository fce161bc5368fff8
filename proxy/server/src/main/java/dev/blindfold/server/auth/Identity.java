package dev.blindfold.server.auth;

import dev.blindfold.sql.catalog.EncryptedColumn;

/** A client that has logged in. */
public interface Identity {
    String name();

    /** Only admins may set labels. */
    boolean isAdmin();

    /** Whether the client may read the column, or test it against values of its choice. */
    boolean mayDecrypt(EncryptedColumn column);

    /** Whether there is any column that the client may not read. */
    default boolean isLimited() {
        return false;
    }

    /** Gives 42501 unless the client may give the column a value. */
    default void requireWrite(EncryptedColumn column) {}
}
