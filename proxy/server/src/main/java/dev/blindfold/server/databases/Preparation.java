package dev.blindfold.server.databases;

import dev.blindfold.server.policy.Policy;
import dev.blindfold.server.relabel.LoggedProgress;
import dev.blindfold.server.relabel.OperatorSession;
import dev.blindfold.server.relabel.PolicyEnforcer;
import dev.blindfold.server.table.SchemaWork;
import dev.blindfold.server.view.ViewMigration;
import dev.blindfold.values.SqlType;
import dev.blindfold.values.error.SqlException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What is done to a database before its first client is served. */
final class Preparation {
    private static final Logger VIEWS = LoggerFactory.getLogger(ViewMigration.class);
    private static final Logger POLICY = LoggerFactory.getLogger(Policy.class);

    private Preparation() {}

    static void run(ServedDatabase database) {
        if (database.catalog().hasExpandedViews()) {
            migrateViews(database);
        }
        if (database.catalog().policy().entries().isEmpty()) {
            return;
        }
        if (database.connector().isMain()) {
            applyPolicy(database);
        } else if (database.catalog().hasEncryptedColumns()) {
            // Any other may belong to an application that connects directly, and only shares a table's name.
            offerPolicy(database);
        }
    }

    /** A view that cannot be made again still works for every role that may read its tables. */
    private static void migrateViews(ServedDatabase database) {
        try (OperatorSession session = database.operator(VIEWS::info)) {
            for (int view : session.transact(() -> ViewMigration.pending(new SchemaWork(session)))) {
                try {
                    session.transact(() -> ViewMigration.run(new SchemaWork(session), view));
                } catch (SqlException e) {
                    VIEWS.warn(
                            "the view with OID {} keeps its old form (SQLSTATE {}): drop it, and make it again",
                            SchemaWork.oid(view),
                            e.state());
                }
            }
        }
    }

    private static void applyPolicy(ServedDatabase database) {
        try (OperatorSession session = database.operator(POLICY::info)) {
            session.transact(() -> new PolicyEnforcer(session).applyEverywhere(new LoggedProgress(POLICY)))
                    .forEach(column -> POLICY.info("encrypted {}, as the policy file asks", column));
            session.transact(() -> new PolicyEnforcer(session).discrepancies()).forEach(POLICY::warn);
            session.catalog().encryptedColumns().stream()
                    .filter(column -> column.type().is(SqlType.OID))
                    .forEach(column -> POLICY.warn(
                            "{} holds encrypted numbers, so vacuumlo would delete its large objects: give it its label again",
                            column.name()));
        }
    }

    /** If this fails, only the tables with a listed column that is still plain are refused. */
    private static void offerPolicy(ServedDatabase database) {
        String name = database.connector().address().database();
        try (OperatorSession session = database.operator(POLICY::info)) {
            session.transact(() -> new PolicyEnforcer(session).applyEverywhere(new LoggedProgress(POLICY)))
                    .forEach(column ->
                            POLICY.info("encrypted {} in database {}, as the policy file asks", column, name));
        } catch (SqlException e) {
            POLICY.warn(
                    "cannot apply the policy file to database {} (SQLSTATE {}): `blindfold policy apply --database` says why",
                    name,
                    e.state());
        }
    }
}
