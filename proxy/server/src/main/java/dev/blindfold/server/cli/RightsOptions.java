package dev.blindfold.server.cli;

import dev.blindfold.server.auth.ColumnList;
import dev.blindfold.server.auth.Rights;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code user add} and {@code user change}. One that is not given changes nothing. */
final class RightsOptions {
    @Option(names = "--admin", negatable = true, description = "May set labels.")
    private @Nullable Boolean admin;

    @Option(
            names = "--replication",
            negatable = true,
            description = "May follow changes by logical replication, in plaintext.")
    private @Nullable Boolean replication;

    @Option(
            names = "--columns",
            paramLabel = "LIST",
            description =
                    "What the user may decrypt and write: [SCHEMA.]TABLE.COLUMN or [SCHEMA.]TABLE.*, with commas between. "
                            + "'*' is everything, and '' nothing.")
    private @Nullable String columns;

    @Option(names = "--write-only", paramLabel = "LIST", description = "What else the user may write, but not decrypt.")
    private @Nullable String writeOnly;

    @Option(
            names = "--role",
            paramLabel = "ROLE",
            description = "Log in to the database as this role, whose password is asked for. '' is the upstream's.")
    private @Nullable String role;

    boolean isEmpty() {
        return admin == null && replication == null && columns == null && writeOnly == null && role == null;
    }

    UnaryOperator<Rights> change(Passwords passwords) {
        Rights.Role login = role == null || role.isEmpty()
                ? null
                : new Rights.Role(role, passwords.read("password of the database role " + role));
        return old -> new Rights(
                Objects.requireNonNullElse(admin, old.admin()),
                Objects.requireNonNullElse(replication, old.replication()),
                columns == null ? old.columns() : ColumnList.parse(columns),
                writeOnly == null ? old.writeOnly() : ColumnList.parse(writeOnly),
                role == null ? old.role() : login);
    }
}
