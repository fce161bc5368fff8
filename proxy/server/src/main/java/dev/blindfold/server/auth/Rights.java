package dev.blindfold.server.auth;

import dev.blindfold.values.error.SetupException;
import org.jspecify.annotations.Nullable;

/**
 * What a user may do.
 *
 * @param replication whether the user may follow changes, which exports them in plaintext
 * @param columns what the user may decrypt and write
 * @param writeOnly what else the user may write
 * @param role the user's own login to the database; null shares the upstream's
 */
public record Rights(
        boolean admin,
        boolean replication,
        ColumnList columns,
        ColumnList writeOnly,
        @Nullable Role role) {
    public static final Rights ORDINARY = new Rights(false, false, ColumnList.ALL, ColumnList.NONE, null);

    public record Role(String name, String password) {
        @Override
        public String toString() {
            return name;
        }
    }

    public Rights {
        if (admin && !columns.isAll()) {
            throw new SetupException("an admin cannot be limited to some columns, since admins can remove labels");
        }
    }
}
