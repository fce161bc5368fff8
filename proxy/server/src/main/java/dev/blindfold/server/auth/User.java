package dev.blindfold.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.blindfold.pgwire.backend.Backend;
import dev.blindfold.pgwire.scram.Verifier;
import dev.blindfold.pgwire.upstream.Connector;
import dev.blindfold.sql.catalog.EncryptedColumn;
import dev.blindfold.sql.catalog.Name;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import dev.blindfold.values.error.SqlState;
import java.util.Map;
import java.util.function.Function;

/** An entry of the user list. */
public record User(String name, Verifier verifier, Rights rights) {
    public User {
        if (name.isEmpty()
                || name.getBytes(UTF_8).length > Name.MOST_BYTES
                || name.chars().anyMatch(Character::isISOControl)) {
            throw new SetupException("a user's name has 1 to " + Name.MOST_BYTES + " bytes, and no control characters");
        }
    }

    /** Opens a connection to the database, as the user's own role if there is one. */
    public Backend connect(Connector connector, Map<String, String> settings) {
        return rights.role() instanceof Rights.Role(String role, String password)
                ? connector.connectAs(role, password, settings)
                : connector.connect(settings);
    }

    public boolean isAdmin() {
        return rights.admin();
    }

    public Identity identity(Function<EncryptedColumn, ColumnPlace> places) {
        return new Identity() {
            @Override
            public String name() {
                return name;
            }

            @Override
            public boolean isAdmin() {
                return rights.admin();
            }

            @Override
            public boolean isLimited() {
                return !rights.columns().isAll();
            }

            @Override
            public boolean mayDecrypt(EncryptedColumn column) {
                return !isLimited() || rights.columns().covers(places.apply(column));
            }

            @Override
            public void requireWrite(EncryptedColumn column) {
                if (!mayDecrypt(column) && !rights.writeOnly().covers(places.apply(column))) {
                    throw new SqlException(
                            SqlState.INSUFFICIENT_PRIVILEGE,
                            "permission denied to write encrypted column " + column.name());
                }
            }
        };
    }
}
