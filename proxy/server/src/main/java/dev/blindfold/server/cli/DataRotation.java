package dev.blindfold.server.cli;

import dev.blindfold.server.catalog.CatalogAdmin;
import dev.blindfold.server.catalog.DataKey;
import dev.blindfold.server.relabel.ObjectRotation;
import dev.blindfold.server.relabel.OnlineChange;
import dev.blindfold.server.relabel.OperatorSession;
import dev.blindfold.values.error.SetupException;
import dev.blindfold.values.error.SqlException;
import java.util.ArrayList;
import java.util.List;

/** The rotations that cover more than one column's key. */
final class DataRotation {
    private DataRotation() {}

    static void objects(HomeOption home) {
        Operator.run(home, DataRotation::objects);
    }

    /** A column that fails does not stop the others. */
    static void all(List<DatabaseOption> databases, boolean offline) {
        List<String> left = new ArrayList<>();
        for (DatabaseOption each : databases) {
            String name = each.connector().address().database();
            if (databases.size() > 1) {
                System.out.println("Database " + name + ":");
            }
            all(each, offline).forEach(key -> left.add(databases.size() > 1 ? key + " in " + name : key));
        }
        if (!left.isEmpty()) {
            throw new SetupException("still in use: " + String.join(", ", left) + ". `blindfold key list` names the"
                    + " columns: mend what stopped each, and run `blindfold key rotate TABLE.COLUMN`");
        }
    }

    /** Returns the old keys that are still in use. */
    private static List<String> all(HomeOption home, boolean offline) {
        CatalogAdmin admin = CatalogCommand.admin(home);
        List<String> old = admin.dataKeys().stream().map(DataKey::name).toList();
        Operator.run(home, session -> {
            admin.tableColumns().forEach((column, key) -> {
                // Otherwise it has moved along with a column that shared its key.
                if (key.equals(admin.tableColumns().get(column))) {
                    column(session, column, offline);
                }
            });
            return objects(session);
        });
        return admin.dataKeys().stream()
                .filter(DataKey::inUse)
                .map(DataKey::name)
                .filter(old::contains)
                .toList();
    }

    private static void column(OperatorSession session, String column, boolean offline) {
        try {
            new OnlineChange(session, new ProgressBar()).run(column, null, offline);
            System.out.println(column + " has a new key");
        } catch (SqlException e) {
            System.err.println(
                    column + " keeps its key: " + BlindfoldCommand.reasonOf(e).orElseThrow());
        }
    }

    private static boolean objects(OperatorSession session) {
        boolean rotated = new ObjectRotation(session).run();
        System.out.println(rotated ? "The large objects have a new key" : "No large object is encrypted");
        return rotated;
    }
}
