package dev.blindfold.replicas.state;

import com.google.protobuf.ByteString;
import dev.blindfold.replicas.protocol.SpaceAnswer;
import java.util.List;
import java.util.Optional;

/** Whose requests take effect. */
record Clients(LedgerSql sql) {
    static final String OWNER = "owner";

    Optional<String> nameOf(ByteString key) {
        return sql.first("SELECT name FROM replica.clients WHERE key = ?", row -> row.getString(1), key);
    }

    List<ByteString> names() {
        return sql.list(
                "SELECT name FROM replica.clients ORDER BY name", row -> ByteString.copyFromUtf8(row.getString(1)));
    }

    void admit(String name, ByteString key) {
        if (sql.update("INSERT INTO replica.clients VALUES (?, ?) ON CONFLICT DO NOTHING", name, key) == 0) {
            throw new Refusal(SpaceAnswer.Reason.CLIENT_EXISTS);
        }
    }

    void revoke(String name) {
        if (name.equals(OWNER)) {
            throw new Refusal(SpaceAnswer.Reason.OWNER_STAYS);
        }
        if (sql.update("DELETE FROM replica.clients WHERE name = ?", name) == 0) {
            throw new Refusal(SpaceAnswer.Reason.NO_CLIENT);
        }
    }
}
